"""Postings across segments. A document's number is its segment's number above its row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array

SEGMENT_SHIFT = 32
ROW_MASK = (1 << SEGMENT_SHIFT) - 1
NO_DOCUMENTS = np.empty(0, np.int64)


class Place(NamedTuple):
    """Where a term's postings, or a run of them, lie in one segment."""

    segment: int
    first_posting: int
    postings: int
    first_position: int = 0


class Postings(NamedTuple):
    """A row for each live document and field that holds something, in the order of documents."""

    documents: Array
    fields: Array
    tf: Array

    @classmethod
    def joined(cls, pieces: Sequence[Sequence[Array]]) -> "Postings":
        if not pieces:
            return cls(NO_DOCUMENTS, np.empty(0, np.int8), np.empty(0, np.int32))
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def take(self, which: Array) -> "Postings":
        return Postings(*(column[which] for column in self))
