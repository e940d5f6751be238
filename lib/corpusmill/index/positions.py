"""Reading a term's positions in a few of its documents, and not those of its whole list."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts
from corpusmill.index.postings import (
    NO_DOCUMENTS,
    NO_POSTINGS,
    ROW_MASK,
    SEGMENT_SHIFT,
    Postings,
)
from corpusmill.index.reader import IndexReader
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import POSITIONS


class PostingList(NamedTuple):
    """Postings in the order of documents, live or not, each with the place of its positions."""

    documents: Array
    fields: Array
    tf: Array
    starts: Array
    """The segment's number, shifted as in a document's, and the first row in its `positions`."""

    @classmethod
    def merged(cls, lists: list["PostingList"]) -> "PostingList":
        lists = [each for each in lists if len(each.tf)]
        if len(lists) <= 1:
            return lists[0] if lists else cls(*NO_POSTINGS, NO_DOCUMENTS)
        every = cls(*map(np.concatenate, zip(*lists, strict=True)))
        return every.take(every.documents.argsort(kind="stable"))

    def take(self, which: Array) -> "PostingList":
        return PostingList(*(column[which] for column in self))

    def of(self, documents: Array) -> "PostingList":
        """The postings of some sorted documents."""
        firsts = self.documents.searchsorted(documents)
        return self.take(_spread(firsts, self.documents.searchsorted(documents, "right") - firsts))


def posting_list(index: IndexReader, term: Term) -> PostingList:
    infos = index.term_infos(term)
    if not infos:
        return PostingList.merged([])
    rows, fields, tf = Postings.concat([c for info in infos for c in index.posting_chunks(info)])
    segments, _, counts, first_positions = np.array(infos).T
    bases, before = segments << SEGMENT_SHIFT, offsets_of(tf)[:-1]
    shifts = bases + first_positions - before[offsets_of(counts)[:-1]]
    return PostingList(bases.repeat(counts) + rows, fields, tf, before + shifts.repeat(counts))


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
