"""Send each segment the df of its terms, and measure the tf-idf vector of each of its documents."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.corpus.join import known, look_up
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.engine.dense_ids import listed
from corpusmill.engine.relation import Source
from corpusmill.index.postings import live_counts
from corpusmill.index.tables import IDF, LENGTHS, NORMS, POSTINGS, TERMS
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Invariant, Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.writer import write_table


def run(context: StageContext, settings: Settings) -> Output:
    segments, idf = segments_with(context.inputs, LENGTHS), context.inputs[IDF]
    sources = [Source(partial(_known_df, file), file.rows) for file in idf.each_file()]
    sources += [
        Source(partial(_terms, number, segment), rows)
        for number, segment in enumerate(segments)
        if (rows := segment[TERMS].rows)
    ]
    write = partial(_write_norms, context.stats["idf"]["documents"])
    return Output(files_of(look_up(context, sources, segments, TERMS, write)))


def _known_df(idf: StoredTable) -> Iterator[Rows]:
    for rows in idf.batches(["term", "stop", "df"], groups_at_once=64):
        at = np.flatnonzero(~to_numpy(rows["stop"]))
        yield known(take(rows["term"], at), to_numpy(rows["df"])[at])


def _terms(number: int, segment: Segment) -> Iterator[Rows]:
    terms = segment[TERMS].read(["term", "stop"])
    at = np.flatnonzero(~to_numpy(terms["stop"]))
    yield listed(take(terms["term"], at), number, at, 0)


def _write_norms(documents: int, segment: Segment, df: Array) -> Output:
    idf = np.zeros(len(df))
    idf[df > 0] = np.log(documents / df[df > 0])
    terms, rows, tf = live_counts(segment)
    norms = np.sqrt(np.bincount(rows, np.square(tf * idf[terms]), segment[LENGTHS].rows))
    storage = segment.tables.storage
    return Output(write_table(storage, NORMS, segment.name, row=np.arange(len(norms)), norm=norms))


def _check(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("norms", "index")
    yield Invariant("rows of norms and lengths", tables[NORMS].rows, tables[LENGTHS].rows)


STAGE = Stage(
    name="norms",
    version=1,
    reads=(LIVE, TERMS, POSTINGS, LENGTHS, IDF),
    writes=(NORMS,),
    run=run,
    checks=_check,
)
