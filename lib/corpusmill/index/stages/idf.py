"""Merge the segments' terms into df and idf over live documents, and the directory of postings.

A refresh adds to the last counts what has changed in each segment. It keeps the directory's base
layer, and lists the segments that are not in it in a small second layer.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.engine.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks
from corpusmill.index.checks import check_idf
from corpusmill.index.invert import term_frequencies
from corpusmill.index.tables import (
    BASE_LAYER,
    DIRECTORY,
    IDF,
    LENGTHS,
    POSTINGS,
    RECENT_LAYER,
    TERMS,
)
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import PreviousBuild, StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, content_fingerprint, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

_TERM_BYTES = 90
_MOST_OUTSIDE_BASE = 0.3
"""The directory is made anew once it has this share of recent entries."""


@dataclass(frozen=True)
class _Difference:
    """A segment as it is now and as it was counted before; either may be missing."""

    now: Segment | None
    before: Segment | None
    number: int | None
    """Its number in the directory, if its terms are to be listed."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, documents = context.executor, context.stats["ingest"]["records"]["kept"]
    now = {segment.name: segment for segment in segments_with(context.inputs, LENGTHS)}
    earlier = context.previous if context.previous and _can_extend(context.previous, now) else None
    base: dict[str, int] = earlier.stats["base"] if earlier else {}
    before = {s.name: s for s in segments_with(earlier.tables, LENGTHS)} if earlier else {}
    listed = [name for name in now if name not in base]
    numbers = {name: number for number, name in enumerate(listed, len(base))}
    differences = [
        _Difference(now.get(name), before.get(name), numbers.get(name)) for name in now | before
    ]
    items: list[_Difference | StoredTable] = [
        d for d in differences if d.number is not None or _differs(d)
    ]
    sampled = [now[name][TERMS] for name in listed]
    size_bytes = _TERM_BYTES * sum(table.rows for table in sampled)
    if earlier:
        counted = [earlier.tables[IDF].only([file]) for file in earlier.tables[IDF].files]
        items, sampled = items + counted, sampled + counted
        size_bytes += _TERM_BYTES * earlier.tables[IDF].rows

    boundaries = choose_boundaries(
        executor, _sample, sampled, size_bytes, same_distribution=not earlier
    )
    write = partial(_write, context.storage, RECENT_LAYER if earlier else BASE_LAYER, documents)
    parts = shuffle_blocks(executor, Rows, _entries, items, boundaries, write)
    lengths = parts[0].stats["lengths"] + ([earlier.stats["field_lengths"]] if earlier else [])
    field_lengths = (
        np.sum([each for each in lengths if each], axis=0, dtype=np.int64).reshape(-1).tolist()
    )
    stats = {
        "documents": documents,
        "length": sum(field_lengths),
        "field_lengths": field_lengths,
        "base": base if earlier else {name: now[name][TERMS].rows for name in listed},
        "segments": [*base, *listed],
    }
    kept = earlier.tables[DIRECTORY].part(BASE_LAYER).files if earlier else ()
    return Output([*kept, *files_of(parts)], stats)


def _can_extend(earlier: PreviousBuild, now: dict[str, Segment]) -> bool:
    """Not once a segment of the base has gone, as that would keep the terms of deleted rows."""
    base = earlier.stats["base"]
    if base.keys() - now.keys():
        return False
    outside = sum(segment[TERMS].rows for name, segment in now.items() if name not in base)

    def index_of(segment: Segment) -> str:
        return content_fingerprint(
            f for table in (TERMS, POSTINGS, LENGTHS) for f in segment[table].files
        )

    before = {segment.name: index_of(segment) for segment in segments_with(earlier.tables, LENGTHS)}
    same = all(
        before.get(name) == index_of(now[name]) for name in now if name in base or name in before
    )
    return (
        same
        and bool(before.keys() & now.keys())
        and outside <= _MOST_OUTSIDE_BASE * sum(base.values())
    )


def _differs(difference: _Difference) -> bool:
    sides = (difference.now, difference.before)
    return len({side and content_fingerprint(side[LIVE].files) for side in sides}) > 1


def _sample(terms: StoredTable) -> Rows:
    return Rows.presorted(terms.read(["term"])[0])


def _rows(terms: object, stop: Array, df: Array, cf: Array, *place: Array | int) -> Rows:
    """Counts to add. A row that has a place, and so postings, also enters the directory."""
    values = zip(DIRECTORY.schema.names[2:], place or (0, 0, 0, 0), strict=True)
    columns = {name: np.full(len(stop), value, np.int32) for name, value in values}
    return Rows.presorted(
        terms, stop=stop, df=df.astype(np.int64), cf=cf.astype(np.int64), **columns
    )


def _entries(item: _Difference | StoredTable) -> Iterator[Rows | Note]:
    if isinstance(item, StoredTable):
        for rows in item.batches(groups_at_once=64):
            yield _rows(rows["term"], *(to_numpy(rows[name]) for name in ("stop", "df", "cf")))
        return
    segment = item.now or item.before
    assert segment is not None
    signs = np.zeros(segment[LENGTHS].rows, np.int32)
    signs += item.now.live() if item.now else 0
    signs -= item.before.live() if item.before else 0
    terms = segment[TERMS].read()
    stop, postings, df, all_cf = map(to_numpy, terms.columns[1:])
    cf = all_cf
    if (signs != 1).any():
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        df, cf = term_frequencies(postings, rows, tf, signs)
    if item.number is None:
        changed = np.flatnonzero(df | cf)
        yield _rows(take(terms["term"], changed), stop[changed], df[changed], cf[changed])
    else:
        place = item.number, offsets_of(postings)[:-1], postings, offsets_of(all_cf)[:-1]
        yield _rows(terms["term"], stop, df, cf, *place)
    by_field = segment[LENGTHS].read(["field_lengths"])[0].combine_chunks().flatten()
    yield Note(0, (signs.astype(np.int64) @ to_numpy(by_field).reshape(len(signs), -1)).tolist())


def _write(storage: Storage, layer: str, documents: int, arrived: KeyRange[Rows]) -> Output:
    with TableWriter(storage, DIRECTORY, layer) as directory, TableWriter(storage, IDF) as idf:
        for chunk in arrived.chunks:
            term = 2 * np.cumsum(chunk.key_starts()) + chunk["stop"]
            order = sort_order(term << 32 | chunk["segment_number"])
            placed = chunk.take(order[chunk["postings"][order] > 0])
            directory.append(term=placed.keys, **{n: placed[n] for n in DIRECTORY.schema.names[1:]})
            firsts = np.flatnonzero(run_starts(term[order]))
            df, cf = (np.add.reduceat(chunk[name][order], firsts) for name in ("df", "cf"))
            df, cf, at = df[df > 0], cf[df > 0], order[firsts[df > 0]]
            idf.append(
                term=take(chunk.keys, at),
                stop=chunk["stop"][at],
                df=df,
                cf=cf,
                idf=np.log(documents / df),
            )
    lengths = [np.sum(arrived.notes, axis=0).tolist()] if arrived.notes else []
    return Output([*directory.files, *idf.files], {"lengths": lengths})


STAGE = Stage(
    name="idf",
    version=2,
    reads=(LIVE, TERMS, POSTINGS, LENGTHS),
    writes=(DIRECTORY, IDF),
    run=run,
    runs="by default",
    checks=check_idf,
)
