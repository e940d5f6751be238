"""Reading the positions of terms in a few documents, and not those of their whole lists."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of, places_in, run_starts
from corpusmill.index.postings import UNIT_SHIFT, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.tables import UNIT_POSITIONS
from corpusmill.store.concurrency import read_each

Select = Callable[[Array, Array, Array, Array], tuple[Array, Array, Array, Array]]


class PlacedPostings(NamedTuple):
    lists: Array
    """The place of each one's list among those that were asked for."""
    owners: Array
    """Likewise of its document."""
    fields: Array
    tf: Array
    starts: Array
    """The address of its first position."""


def placed_postings(
    index: IndexReader, lists: Array, documents: Array, select: Select
) -> PlacedPostings:
    """Find the postings of sorted documents in one or more lists, each a row of a `TermInfo`."""
    chunks = [chunk for info in lists.tolist() for chunk in index.units.posting_chunks(info)]
    rows, fields, tf = Postings.concat(chunks)
    at, numbers, owners, starts = select(rows, tf, lists, documents)
    return PlacedPostings(numbers, owners, fields[at], tf[at], starts)


def select_postings(
    rows: Array, tf: Array, lists: Array, documents: Array
) -> tuple[Array, Array, Array, Array]:
    """Return the places of the documents' postings, and their `lists`, `owners` and `starts`.

    `rows` and `tf` have the postings of the lists, one after another.
    """
    units, _, counts, first_positions = lists.T
    bases, firsts, before = units << UNIT_SHIFT, offsets_of(counts), offsets_of(tf)
    found, owners = places_in(documents, bases.repeat(counts) + rows)
    at = np.flatnonzero(found)
    numbers = firsts.searchsorted(at, "right") - 1
    starts = before[at] + (first_positions - before[firsts[:-1]])[numbers]
    return at, numbers, owners, starts


def read_positions(index: IndexReader, starts: Array, tf: Array) -> Array:
    """Read the positions of some postings, one after another."""
    offsets = offsets_of(tf)
    places = (starts - offsets[:-1]).repeat(tf) + np.arange(offsets[-1])
    groups = places // UNIT_POSITIONS.group_rows
    within = places - groups * UNIT_POSITIONS.group_rows
    positions = np.empty(len(places), np.int64)
    cuts = np.flatnonzero(run_starts(groups))
    spans = pairwise([*cuts.tolist(), len(places)])
    read = read_each(index.storage, index.units.position_group, places[cuts].tolist())
    for group, (first, end) in zip(read, spans, strict=True):
        positions[first:end] = group.take(within[first:end])
    return positions
