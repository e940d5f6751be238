"""Reading a term's positions in a few of its documents, and not those of its whole list."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts
from corpusmill.index.postings import ROW_MASK, SEGMENT_SHIFT, Postings, TermInfo
from corpusmill.index.reader import IndexReader
from corpusmill.index.tables import POSITIONS


class PlacedPostings(NamedTuple):
    """Some postings of a term, each with the place of its positions."""

    documents: Array
    fields: Array
    tf: Array
    starts: Array
    """The segment's number, shifted as in a document's, and the first row in its `positions`."""


class PostingList:
    """A term's postings as they are stored, in one or more segments."""

    def __init__(self, index: IndexReader, infos: list[TermInfo]) -> None:
        chunks = [chunk for info in infos for chunk in index.posting_chunks(info)]
        rows, self._fields, self._tf = Postings.concat(chunks)
        segments, _, counts, first_positions = np.array(infos).T
        bases, self._firsts = segments << SEGMENT_SHIFT, offsets_of(counts)[:-1]
        self._documents = bases.repeat(counts)
        self._documents += rows
        self._before = offsets_of(self._tf)
        self._shifts = bases + first_positions - self._before[self._firsts]

    def of(self, documents: Array) -> PlacedPostings:
        firsts = self._documents.searchsorted(documents)
        at = _spread(firsts, self._documents.searchsorted(documents, "right") - firsts)
        starts = self._before[at] + self._shifts[self._firsts.searchsorted(at, "right") - 1]
        return PlacedPostings(self._documents[at], self._fields[at], self._tf[at], starts)


def read_positions(index: IndexReader, starts: Array, tf: Array) -> Array:
    """The positions of some postings, one after another. Each row group is asked once in a row."""
    groups, within = np.divmod(_spread(starts, tf), POSITIONS.group_rows)
    positions = np.empty(len(groups), np.int64)
    cuts = np.flatnonzero(run_starts(groups))
    places = (groups[cuts] * POSITIONS.group_rows).tolist()
    for place, (first, end) in zip(places, pairwise([*cuts.tolist(), len(groups)]), strict=True):
        group = index.position_group(place >> SEGMENT_SHIFT, place & ROW_MASK)
        positions[first:end] = group.take(within[first:end])
    return positions


def _spread(starts: Array, counts: Array) -> Array:
    """So many numbers in a row from each start."""
    offsets = offsets_of(counts)
    return (starts - offsets[:-1]).repeat(counts) + np.arange(offsets[-1])
