"""Reading a term's positions in a few of its documents, and not those of its whole list."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of, run_starts
from corpusmill.index.postings import NO_DOCUMENTS, NO_POSTINGS, ROW_MASK, SEGMENT_SHIFT, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import POSITIONS


class PlacedPostings(NamedTuple):
    """Postings in the order of documents, live or not, each with the place of its positions."""

    documents: Array
    fields: Array
    tf: Array
    starts: Array
    """The segment's number, shifted as in a document's, and the first row in its `positions`."""

    @classmethod
    def merged(cls, lists: Sequence["PlacedPostings"]) -> "PlacedPostings":
        lists = [each for each in lists if len(each.documents)]
        if len(lists) <= 1:
            return lists[0] if lists else cls(*NO_POSTINGS, NO_DOCUMENTS)
        every = cls(*map(np.concatenate, zip(*lists, strict=True)))
        return every.take(every.documents.argsort(kind="stable"))

    def take(self, which: Array) -> "PlacedPostings":
        return PlacedPostings(*(column[which] for column in self))


def placed_postings(index: IndexReader, term: Term) -> PlacedPostings:
    infos = index.term_infos(term)
    if not infos:
        return PlacedPostings.merged([])
    rows, fields, tf = Postings.concat([c for info in infos for c in index.posting_chunks(info)])
    segments, _, counts, first_positions = np.array(infos).T
    bases, before = segments << SEGMENT_SHIFT, offsets_of(tf)[:-1]
    shifts = bases + first_positions - before[offsets_of(counts)[:-1]]
    return PlacedPostings(bases.repeat(counts) + rows, fields, tf, before + shifts.repeat(counts))


def read_positions(index: IndexReader, starts: Array, tf: Array) -> Array:
    """The positions of one or more postings, one after another. `starts` must ascend."""
    places = spread(starts, tf)
    positions = np.empty(len(places), np.int64)
    cuts = np.flatnonzero(run_starts(places // POSITIONS.group_rows))
    within = places % POSITIONS.group_rows
    listed = zip(places[cuts].tolist(), pairwise([*cuts.tolist(), len(places)]), strict=True)
    for place, (first, end) in listed:
        group = index.position_group(place >> SEGMENT_SHIFT, place & ROW_MASK)
        positions[first:end] = group.take(within[first:end])
    return positions


def spread(starts: Array, counts: Array) -> Array:
    """So many numbers in a row from each start."""
    offsets = offsets_of(counts)
    return (starts - offsets[:-1]).repeat(counts) + np.arange(offsets[-1])
