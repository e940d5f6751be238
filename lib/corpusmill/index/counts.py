"""Postings as counts of terms in documents, whatever their fields."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.index.tables import POSTINGS, TERMS


class TermCounts(NamedTuple):
    """An entry for each term and row that holds it, in that order."""

    terms: Array
    rows: Array
    tf: Array

    def where(self, kept: Array) -> "TermCounts":
        return TermCounts(self.terms[kept], self.rows[kept], self.tf[kept])


def term_counts(postings: pa.Table, terms: Array, sizes: Array) -> TermCounts:
    """Of consecutive posting lists, given the number and the size of each."""
    terms = np.repeat(terms.astype(np.int32), sizes)
    rows, tf = to_numpy(postings["row"]), to_numpy(postings["tf"])
    firsts = np.flatnonzero(run_starts(rows) | run_starts(terms))
    return TermCounts(terms[firsts], rows[firsts], np.add.reduceat(tf, firsts, dtype=np.int32))


def live_counts(segment: Segment) -> TermCounts:
    """Of a segment's live rows, without stop words. Terms go by their row number in `terms`."""
    stop, sizes = map(to_numpy, segment[TERMS].read(["stop", "postings"]).columns)
    counts = term_counts(segment[POSTINGS].read(["row", "tf"]), np.arange(len(stop)), sizes)
    return counts.where(~stop[counts.terms] & segment.live()[counts.rows])
