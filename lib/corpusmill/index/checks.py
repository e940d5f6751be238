"""What `verify` holds the index to."""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.corpus.segments import segments_with
from corpusmill.index.tables import (
    ANCHOR_LENGTHS,
    ANCHOR_POSTINGS,
    IDF,
    LENGTHS,
    NORMS,
    POSITIONS,
    POSTINGS,
    TERMS,
)
from corpusmill.pipeline.stage import Invariant
from corpusmill.store.snapshot import Snapshot


def check_index(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("index")
    postings = tables[POSTINGS]
    yield Invariant("postings of terms and postings", tables[TERMS].sum("postings"), postings.rows)
    yield Invariant("tf and positions", postings.sum("tf"), tables[POSITIONS].rows)


def check_idf(snapshot: Snapshot) -> Iterator[Invariant]:
    tables, occurrences = snapshot.tables("idf", "index", "ingest"), 0
    for segment in segments_with(tables, POSTINGS):
        rows, tf = map(to_numpy, segment[POSTINGS].read(["row", "tf"]).columns)
        occurrences += int(tf[segment.live()[rows]].sum(dtype=np.int64))
    yield Invariant("cf and the tf of live documents", tables[IDF].sum("cf"), occurrences)


def check_norms(snapshot: Snapshot) -> Iterator[Invariant]:
    tables = snapshot.tables("norms", "index")
    yield Invariant("rows of norms and lengths", tables[NORMS].rows, tables[LENGTHS].rows)


def check_anchors(snapshot: Snapshot) -> Iterator[Invariant]:
    tables, occurrences = snapshot.tables("anchors"), 0
    length = snapshot.manifest("anchors").output.stats["length"]
    for rows in tables[ANCHOR_POSTINGS].batches(["stop", "tf"], groups_at_once=64):
        occurrences += int(to_numpy(rows["tf"])[~to_numpy(rows["stop"])].sum())
    yield Invariant("the tf and the length of anchor text", occurrences, length)
    yield Invariant("anchor lengths and their total", tables[ANCHOR_LENGTHS].sum("length"), length)
