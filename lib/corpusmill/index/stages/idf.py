"""Merge the segments into search units, and count the df and idf of terms over live documents.

A first build sums the terms of the units, less their hidden rows. A refresh adds to the last counts
what has changed in each segment.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.corpus.kept import kept_tables, record_counts
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.index.posting_sums import term_frequencies
from corpusmill.index.search_keys import KEY_MARK
from corpusmill.index.tables import (
    IDF,
    LENGTHS,
    POSITIONS,
    POSTINGS,
    SEARCH_KEYS,
    TERMS,
    UNIT_HIDDEN,
    UNIT_LENGTHS,
    UNIT_POSITIONS,
    UNIT_POSTINGS,
    UNIT_TABLES,
    UNIT_TERMS,
)
from corpusmill.index.units.tiers import index_fingerprint
from corpusmill.index.units.update import UpdatedUnits, update_units
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

_TERM_BYTES = 90
_HAS_REMOVED, _LAST_COMPACTION = "has_removed_segments", "last_compaction"


class _Summand(NamedTuple):
    terms: StoredTable
    """Its terms, by which key ranges are cut. None are given for a few rows of a segment."""
    counts: Callable[[], Iterator[Rows]]
    """Gives terms, each with what it adds to df and cf."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, previous = context.executor, context.previous
    units = update_units(context, _must_erase(context))
    if previous:
        summands = _since(previous.tables, context.inputs)
    else:
        summands = _from_units(units, context.inputs)
    sampled = [each.terms for each in summands if each.terms.rows]
    size_bytes = _TERM_BYTES * sum(terms.rows for terms in sampled)
    boundaries = choose_boundaries(executor, _sample, sampled, size_bytes)
    documents = record_counts(context.stats)["kept"]
    write = partial(_write, context.storage, documents)
    parts = shuffle_blocks(executor, Rows, _produce, summands, boundaries, write)
    compaction = context.stats["ingest"].get(_LAST_COMPACTION)
    stats = {"documents": documents, **units.stats, _LAST_COMPACTION: compaction}
    return Output(units.files + files_of(parts), stats)


def _must_erase(context: StageContext) -> bool:
    """No unit keeps a segment that is gone after `--compact`, or in a root that has started over.

    Both facts are in the cache key, so no earlier build that keeps one is taken for current.
    """
    ingest, last = context.stats["ingest"], context.previous.stats if context.previous else {}
    was_compacted = ingest["compact"] or ingest.get(_LAST_COMPACTION) != last.get(_LAST_COMPACTION)
    return was_compacted or not ingest.get(_HAS_REMOVED)


def _from_units(units: UpdatedUnits, inputs: Tables) -> list[_Summand]:
    """Without a last build every unit is new, and none has a segment that is gone."""
    summands = _as_stored(Tables(inputs.storage, tuple(units.files))[UNIT_TERMS])
    for segment in segments_with(inputs, LENGTHS):
        if segment.name in units.partly_hidden:
            summands.append(_Summand(segment[TERMS].only(()), partial(_less_hidden, segment)))
    return summands


def _since(last: Tables, inputs: Tables) -> list[_Summand]:
    before, now = (
        {(each.name, index_fingerprint(each)): each for each in segments_with(tables, LENGTHS)}
        for tables in (last, inputs)
    )
    summands = _as_stored(last[IDF]) + _as_stored(last[SEARCH_KEYS])
    for key, segment in (before | now).items():
        old, new = before.get(key), now.get(key)
        if not old or not new:
            summands.append(_Summand(segment[TERMS], partial(_change, old, new)))
        elif old.status_fingerprint() != new.status_fingerprint():
            summands.append(_Summand(segment[TERMS].only(()), partial(_change, old, new)))
    return summands


def _as_stored(stored: StoredTable) -> list[_Summand]:
    return [_Summand(file, partial(_stored_counts, file)) for file in stored.each_file()]


def _produce(summand: _Summand) -> Iterator[Rows]:
    return summand.counts()


def _sample(terms: StoredTable) -> Rows:
    return Rows.presorted(terms.read(["term"])[0])


def _rows(terms: object, stop: Array, df: Array, cf: Array) -> Rows:
    return Rows.presorted(terms, stop=stop, df=df.astype(np.int64), cf=cf.astype(np.int64))


def _stored_counts(stored: StoredTable) -> Iterator[Rows]:
    for rows in stored.batches(["term", "stop", "df", "cf"], groups_at_once=64):
        yield _rows(rows["term"], *map(to_numpy, rows.columns[1:]))


def _less_hidden(segment: Segment) -> Iterator[Rows]:
    yield _signed_counts(segment, segment.live().astype(np.int32) - 1)


def _change(before: Segment | None, now: Segment | None) -> Iterator[Rows]:
    """From a segment as it was counted to as it is. Either may be missing."""
    segment = now or before
    assert segment is not None
    signs = np.zeros(segment[LENGTHS].rows, np.int32)
    signs += now.live() if now else 0
    signs -= before.live() if before else 0
    if signs.any():
        yield _signed_counts(segment, signs)


def _signed_counts(segment: Segment, signs: Array) -> Rows:
    """Each row counts as its sign says: 1, 0 or -1."""
    terms = segment[TERMS].read()
    stop, postings, df, cf = map(to_numpy, terms.columns[1:])
    if (signs != 1).any():
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        df, cf = term_frequencies(postings, rows, tf, signs)
    changed = np.flatnonzero(df | cf)
    return _rows(take(terms["term"], changed), stop[changed], df[changed], cf[changed])


def _write(storage: Storage, documents: int, arrived: KeyRange[Rows]) -> Output:
    with TableWriter(storage, IDF) as idf, TableWriter(storage, SEARCH_KEYS) as keys:
        for chunk in arrived.chunks:
            term = 2 * np.cumsum(chunk.key_starts()) + chunk["stop"]
            order = sort_order(term)
            firsts = np.flatnonzero(run_starts(term[order]))
            df, cf = (np.add.reduceat(chunk[name][order], firsts) for name in ("df", "cf"))
            is_key = to_numpy(pc.starts_with(chunk.keys, KEY_MARK))[order[firsts]]
            for writer, own in ((idf, (df > 0) & ~is_key), (keys, (df > 0) & is_key)):
                at = order[firsts[own]]
                terms, stop = take(chunk.keys, at), chunk["stop"][at]
                counts = {"df": df[own], "cf": cf[own], "idf": np.log(documents / df[own])}
                writer.append(term=terms, stop=stop, **counts)
    return Output([*idf.files, *keys.files])


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = kept_tables(snapshot, "idf", "index", "ingest")
    occurrences = 0
    for segment in segments_with(tables, POSTINGS):
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        occurrences += int(tf[segment.live()[rows]].sum(dtype=np.int64))
    cf = tables[IDF].sum("cf") + tables[SEARCH_KEYS].sum("cf")
    yield Invariant("cf and the tf of live documents", cf, occurrences)
    merged = tables[UNIT_POSTINGS]
    yield Invariant(
        "postings of units and their terms", merged.rows, tables[UNIT_TERMS].sum("postings")
    )
    yield Invariant("tf and positions of units", merged.sum("tf"), tables[UNIT_POSITIONS].rows)
    shown = tables[UNIT_LENGTHS].rows - tables[UNIT_HIDDEN].rows
    documents = snapshot.manifest("idf").output.stats["documents"]
    yield Invariant("rows that units show and documents", shown, documents)


STAGE = Stage(
    name="idf",
    version=3,
    reads=(LIVE, TERMS, POSTINGS, POSITIONS, LENGTHS),
    reads_stats=(("ingest", _HAS_REMOVED), ("ingest", _LAST_COMPACTION)),
    writes=(IDF, SEARCH_KEYS, *UNIT_TABLES),
    run=run,
    runs="by default",
    shares_slots=True,
    checks=_check,
)
