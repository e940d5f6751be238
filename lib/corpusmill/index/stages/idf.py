"""Merge the segments' terms into df and idf over live documents, and the directory of postings.

A refresh adds to the last counts what has changed in each segment. It keeps the directory's base
layer, and lists the segments that are not in it in a small second layer.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import Array, offsets_of, run_starts, to_numpy
from corpusmill.corpus.kept import kept_tables, record_counts
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.engine.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks
from corpusmill.index.document_languages import language_name
from corpusmill.index.invert import term_frequencies
from corpusmill.index.search_keys import KEY_MARK
from corpusmill.index.tables import (
    BASE_LAYER,
    DIRECTORY,
    IDF,
    LENGTHS,
    POSTINGS,
    RECENT_LAYER,
    SEARCH_KEYS,
    TERMS,
)
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import PreviousBuild, StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, content_fingerprint, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

_TERM_BYTES = 90
_MAX_RECENT_FRACTION = 0.3
"""The directory is made anew once it has this fraction of recent entries."""


@dataclass(frozen=True)
class _SegmentChange:
    """A segment as it is now and as it was counted before; either may be missing."""

    now: Segment | None
    before: Segment | None
    number: int | None
    """Its number in the directory, if its terms are to be listed."""


def run(context: StageContext, settings: Settings) -> Output:
    executor = context.executor
    documents = record_counts(context.stats)["kept"]
    now = {segment.name: segment for segment in segments_with(context.inputs, LENGTHS)}
    previous = context.previous if context.previous and _can_extend(context.previous, now) else None
    base: dict[str, int] = previous.stats["base"] if previous else {}
    before = {s.name: s for s in segments_with(previous.tables, LENGTHS)} if previous else {}
    listed = [name for name in now if name not in base]
    numbers = {name: number for number, name in enumerate(listed, len(base))}
    changes = [
        _SegmentChange(now.get(name), before.get(name), numbers.get(name)) for name in now | before
    ]
    items: list[_SegmentChange | StoredTable] = [c for c in changes if _needs_counting(c)]
    sampled = [now[name][TERMS] for name in listed]
    size_bytes = _TERM_BYTES * sum(table.rows for table in sampled)
    if previous:
        tables = [previous.tables[IDF], previous.tables[SEARCH_KEYS]]
        counted = [stored.only([file]) for stored in tables for file in stored.files]
        items, sampled = items + counted, sampled + counted
        size_bytes += _TERM_BYTES * sum(stored.rows for stored in tables)

    boundaries = choose_boundaries(
        executor, _sample, sampled, size_bytes, same_distribution=not previous
    )
    write = partial(_write, context.storage, RECENT_LAYER if previous else BASE_LAYER, documents)
    parts = shuffle_blocks(executor, Rows, _entries, items, boundaries, write)
    lengths = parts[0].stats["lengths"] + ([previous.stats["field_lengths"]] if previous else [])
    totals = np.sum([each for each in lengths if each], axis=0, dtype=np.int64)
    field_lengths = totals.reshape(-1).tolist()
    stats = {
        "documents": documents,
        "length": sum(field_lengths),
        "field_lengths": field_lengths,
        "base": base if previous else {name: now[name][TERMS].rows for name in listed},
        "segments": [*base, *listed],
    }
    if languages := _languages([parts[0].stats, *([previous.stats] if previous else [])]):
        stats["languages"] = languages
    kept = previous.tables[DIRECTORY].part(BASE_LAYER).files if previous else ()
    return Output([*kept, *files_of(parts)], stats)


def _languages(counted: list[Json]) -> dict[str, int]:
    """The sum of documents by language. A count of what has changed may be negative."""
    documents = Counter[str]()
    for stats in counted:
        documents.update(stats.get("languages", {}))
    return {language: count for language, count in sorted(documents.items()) if count}


def _can_extend(previous: PreviousBuild, now: dict[str, Segment]) -> bool:
    """Whether the last build's counts and base layer can be added to."""
    base = previous.stats["base"]
    if base.keys() - now.keys():  # the base would keep the terms of deleted rows
        return False
    recent = sum(segment[TERMS].rows for name, segment in now.items() if name not in base)
    before = {s.name: _fingerprint(s) for s in segments_with(previous.tables, LENGTHS)}
    counted = [name for name in now if name in base or name in before]
    if not counted or any(before.get(name) != _fingerprint(now[name]) for name in counted):
        return False
    return recent <= _MAX_RECENT_FRACTION * sum(base.values())


def _fingerprint(segment: Segment) -> str:
    return content_fingerprint(f for t in (TERMS, POSTINGS, LENGTHS) for f in segment[t].files)


def _needs_counting(change: _SegmentChange) -> bool:
    """Whether its terms are to be listed, or its live rows differ from those counted before."""
    if change.number is not None or change.now is None or change.before is None:
        return True
    return change.now.status_fingerprint() != change.before.status_fingerprint()


def _sample(terms: StoredTable) -> Rows:
    return Rows.presorted(terms.read(["term"])[0])


def _rows(terms: object, stop: Array, df: Array, cf: Array, *term_info: Array | int) -> Rows:
    """Make rows of counts to add. A row with `term_info`, and so postings, enters the directory."""
    values = zip(DIRECTORY.schema.names[2:], term_info or (0, 0, 0, 0), strict=True)
    columns = {name: np.full(len(stop), value, np.int32) for name, value in values}
    df, cf = df.astype(np.int64), cf.astype(np.int64)
    return Rows.presorted(terms, stop=stop, df=df, cf=cf, **columns)


def _entries(item: _SegmentChange | StoredTable) -> Iterator[Rows | Note]:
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
        term_info = item.number, offsets_of(postings)[:-1], postings, offsets_of(all_cf)[:-1]
        yield _rows(terms["term"], stop, df, cf, *term_info)
    yield Note(0, _totals(segment, signs))


def _totals(segment: Segment, signs: Array) -> Json:
    """Tokens by field and documents by language, where each row counts as its sign says."""
    lists, languages = segment[LENGTHS].read(["field_lengths", "language"]).columns
    by_field = to_numpy(lists.combine_chunks().flatten()).reshape(len(signs), -1)
    totals: Json = {"lengths": (signs.astype(np.int64) @ by_field).tolist()}
    if not languages.null_count:
        counts = np.bincount(to_numpy(languages), signs)
        changed = np.flatnonzero(counts).tolist()
        totals["languages"] = {language_name(number): int(counts[number]) for number in changed}
    return totals


def _write(storage: Storage, layer: str, documents: int, arrived: KeyRange[Rows]) -> Output:
    with (
        TableWriter(storage, DIRECTORY, layer) as directory,
        TableWriter(storage, IDF) as idf,
        TableWriter(storage, SEARCH_KEYS) as keys,
    ):
        for chunk in arrived.chunks:
            term = 2 * np.cumsum(chunk.key_starts()) + chunk["stop"]
            order = sort_order(term << 32 | chunk["segment_number"])
            listed = chunk.take(order[chunk["postings"][order] > 0])
            directory.append(term=listed.keys, **{n: listed[n] for n in DIRECTORY.schema.names[1:]})
            firsts = np.flatnonzero(run_starts(term[order]))
            df, cf = (np.add.reduceat(chunk[name][order], firsts) for name in ("df", "cf"))
            is_key = to_numpy(pc.starts_with(chunk.keys, KEY_MARK))[order[firsts]]
            for writer, own in ((idf, (df > 0) & ~is_key), (keys, (df > 0) & is_key)):
                at = order[firsts[own]]
                terms, stop = take(chunk.keys, at), chunk["stop"][at]
                counts = {"df": df[own], "cf": cf[own], "idf": np.log(documents / df[own])}
                writer.append(term=terms, stop=stop, **counts)
    notes = arrived.notes
    lengths = [np.sum([note["lengths"] for note in notes], axis=0).tolist()] if notes else []
    stats = {"lengths": lengths, "languages": _languages(notes)}
    return Output([*directory.files, *idf.files, *keys.files], stats)


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = kept_tables(snapshot, "idf", "index", "ingest")
    occurrences = 0
    for segment in segments_with(tables, POSTINGS):
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        occurrences += int(tf[segment.live()[rows]].sum(dtype=np.int64))
    cf = tables[IDF].sum("cf") + tables[SEARCH_KEYS].sum("cf")
    yield Invariant("cf and the tf of live documents", cf, occurrences)


STAGE = Stage(
    name="idf",
    version=2,
    reads=(LIVE, TERMS, POSTINGS, LENGTHS),
    writes=(DIRECTORY, IDF, SEARCH_KEYS),
    run=run,
    runs="by default",
    checks=_check,
)
