"""Postings in memory: of one term by document and field, or of many terms by document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.corpus.segments import Segment
from corpusmill.index.tables import POSTINGS, TERMS

UNIT_SHIFT = 32
"""A document's number is its unit's number, shifted by this, and its row there.

An address is made likewise, of a term range's number and a row of its postings or positions.
"""
ROW_MASK = (1 << UNIT_SHIFT) - 1
FIELD_BITS = 7
NO_DOCUMENTS = np.empty(0, np.int64)


class TermInfo(NamedTuple):
    """Where a term's postings, or a run of them, lie in one unit. Both firsts are addresses."""

    unit: int
    first_posting: int
    postings: int
    first_position: int = 0


class Postings(NamedTuple):
    """A row for each live document and field that holds the term, in the order of documents."""

    documents: Array
    fields: Array
    tf: Array

    @classmethod
    def concat(cls, chunks: Sequence[Sequence[Array]]) -> "Postings":
        if not chunks:
            return NO_POSTINGS
        return cls(*map(np.concatenate, zip(*chunks, strict=True)))

    @classmethod
    def merged(cls, lists: Sequence["Postings"]) -> "Postings":
        """Merge several lists into one, and sum the tf within each field of a document."""
        lists = [each for each in lists if len(each.documents)]
        if len(lists) <= 1:
            return lists[0] if lists else NO_POSTINGS
        documents, fields, tf = cls.concat(lists)
        texts = documents << FIELD_BITS | fields
        order = texts.argsort(kind="stable")  # it merges sorted runs
        new = run_starts(texts[order])
        if new.all():
            return cls(documents[order], fields[order], tf[order])
        firsts = order[new]
        return cls(
            documents[firsts], fields[firsts], np.add.reduceat(tf[order], np.flatnonzero(new))
        )

    def take(self, which: Array) -> "Postings":
        return Postings(*(column[which] for column in self))


NO_POSTINGS = Postings(NO_DOCUMENTS, np.empty(0, np.int8), np.empty(0, np.int32))


class TermCounts(NamedTuple):
    """An entry for each term and row that holds it, in that order."""

    terms: Array
    rows: Array
    tf: Array

    def take(self, which: Array) -> "TermCounts":
        return TermCounts(self.terms[which], self.rows[which], self.tf[which])


def term_counts(postings: pa.Table, terms: Array, sizes: Array) -> TermCounts:
    """Sum tf over the fields of consecutive posting lists, given each list's term and size."""
    terms = np.repeat(terms.astype(np.int32), sizes)
    rows, tf = to_numpy(postings["row"]), to_numpy(postings["tf"])
    firsts = np.flatnonzero(run_starts(rows) | run_starts(terms))
    return TermCounts(terms[firsts], rows[firsts], np.add.reduceat(tf, firsts, dtype=np.int32))


def live_counts(segment: Segment) -> TermCounts:
    """Read the counts in a segment's live rows, but for stop words.

    A term is its row in `terms`.
    """
    stop, sizes = map(to_numpy, segment[TERMS].read(["stop", "postings"]).columns)
    counts = term_counts(segment[POSTINGS].read(["row", "tf"]), np.arange(len(stop)), sizes)
    return counts.take(~stop[counts.terms] & segment.live()[counts.rows])
