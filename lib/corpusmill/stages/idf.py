"""Merge the segments' terms into df and idf over live documents, and the directory of postings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from corpusmill.blocks.radix import sort_order
from corpusmill.blocks.rows import Rows
from corpusmill.blocks.strings import take
from corpusmill.config import Settings
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import LIVE
from corpusmill.index.invert import term_frequencies
from corpusmill.index.tables import DIRECTORY, IDF, LENGTHS, POSTINGS, TERMS
from corpusmill.spark.context import StageContext
from corpusmill.spark.shuffle import KeyRange, Note, choose_boundaries, shuffle_blocks
from corpusmill.stages.stage import Stage
from corpusmill.store.arrays import offsets_of, run_starts, to_numpy
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter


def run(context: StageContext, settings: Settings) -> Output:
    cluster, segments = context.cluster, segments_with(context.inputs, LENGTHS)
    documents = context.stats["ingest"]["records"]["kept"]
    boundaries = choose_boundaries(cluster, _sample, segments, 90 * context.inputs[TERMS].rows)
    write = partial(_write, context.storage, documents)
    parts = shuffle_blocks(cluster, Rows, _entries, list(enumerate(segments)), boundaries, write)
    field_lengths = parts[0].stats["field_lengths"]
    stats = {"documents": documents, "length": sum(field_lengths), "field_lengths": field_lengths}
    return Output(files_of(parts), stats)


def _sample(segment: Segment) -> Rows:
    return Rows.presorted(segment[TERMS].read(["term"])[0])


def _entries(item: tuple[int, Segment]) -> Iterator[Rows | Note]:
    number, segment = item
    terms, live = segment[TERMS].read(), segment.live()
    stop, postings, df, cf = map(to_numpy, terms.columns[1:])
    first_position = offsets_of(cf)[:-1].astype(np.int32)
    if not live.all():
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        df, cf = term_frequencies(postings, rows, tf, live)
    entries = Rows.presorted(
        terms["term"],
        stop=stop,
        segment_number=np.full(len(terms), number, np.int32),
        first_posting=offsets_of(postings)[:-1].astype(np.int32),
        postings=postings,
        first_position=first_position,
        df=df,
        cf=cf,
    )
    yield entries if df.all() else entries.take(np.flatnonzero(df))
    by_field = segment[LENGTHS].read(["field_lengths"])[0].combine_chunks().flatten()
    yield Note(0, to_numpy(by_field).reshape(len(live), -1)[live].sum(axis=0, dtype=np.int64))


def _write(storage: Storage, documents: int, arrived: KeyRange[Rows]) -> Output:
    with TableWriter(storage, DIRECTORY) as directory, TableWriter(storage, IDF) as idf:
        for chunk in arrived.chunks:
            term = 2 * np.cumsum(chunk.key_starts()) + chunk["stop"]
            order = sort_order(term << 32 | chunk["segment_number"])
            rows, firsts = chunk.take(order), np.flatnonzero(run_starts(term[order]))
            directory.append(term=rows.keys, **{n: rows[n] for n in DIRECTORY.schema.names[1:]})
            df, cf = (np.add.reduceat(rows[name], firsts, dtype=np.int64) for name in ("df", "cf"))
            terms, stop = take(rows.keys, firsts), rows["stop"][firsts]
            idf.append(term=terms, stop=stop, df=df, cf=cf, idf=np.log(documents / df))
    field_lengths = np.sum(arrived.notes, axis=0).tolist() if arrived.notes else []
    return Output([*directory.files, *idf.files], {"field_lengths": field_lengths})


STAGE = Stage(
    name="idf",
    version=1,
    settings=(),
    reads=(LIVE, TERMS, POSTINGS, LENGTHS),
    writes=(DIRECTORY, IDF),
    run=run,
)
