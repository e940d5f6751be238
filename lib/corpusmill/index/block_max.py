"""The skip data of a posting list: what bounds the scores of each block, without reading it."""

from functools import partial
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.index.postings import ROW_MASK, UNIT_SHIFT, TermInfo
from corpusmill.index.reader import IndexReader
from corpusmill.store.concurrency import read_each

_ANY_TF = 1 << 31


class Blocks(NamedTuple):
    last_documents: Array
    starts: Array
    stops: Array
    """The addresses of postings."""
    max_tf: Array
    min_field_lengths: Array
    """These two have a column for each field."""
    min_lengths: Array

    def holding(self, documents: Array) -> Array:
        """Tell whether each block may hold one of these documents."""
        chosen = np.zeros(len(self.starts) + 1, bool)
        chosen[self.last_documents.searchsorted(documents)] = True
        return chosen[:-1]

    def ranges(self, chosen: Array) -> list[TermInfo]:
        """Return the postings of the chosen blocks, with adjacent blocks as one range."""
        units = self.last_documents[chosen] >> UNIT_SHIFT
        starts, stops = self.starts[chosen], self.stops[chosen]
        new = run_starts(units)
        new[1:] |= starts[1:] != stops[:-1]
        counts = stops[np.roll(new, -1)] - starts[new]
        return list(map(TermInfo, units[new].tolist(), starts[new].tolist(), counts.tolist()))


def read_blocks(index: IndexReader, infos: list[TermInfo]) -> Blocks:
    chunks = read_each(index.storage, partial(_of_unit, index), infos)
    return Blocks(*map(np.concatenate, zip(*chunks, strict=True)))


def _of_unit(index: IndexReader, info: TermInfo) -> Blocks:
    number, first = divmod(info.first_posting, 1 << UNIT_SHIFT)
    stop, base = first + info.postings, number << UNIT_SHIFT
    fields = len(index.fields)
    chunks = index.units.ranges[number].blocks.scan((first,), (stop - 1,))
    stored = [np.stack(list(map(to_numpy, rows.columns)), dtype=np.int64) for rows in chunks]
    if not stored:  # a list of one block has no stored bounds, and may hold anything
        stored = [np.array([[first, field, ROW_MASK, _ANY_TF, 0, 0] for field in range(fields)]).T]
    start, field, last_row, tf, field_length, length = np.concatenate(stored, axis=1)
    new = run_starts(start)
    max_tf, field_lengths = np.zeros((2, int(new.sum()), fields), np.int64)
    cell = np.cumsum(new) - 1, field
    max_tf[cell], field_lengths[cell] = tf, field_length
    last_documents = last_row[new] | info.unit << UNIT_SHIFT
    stops = np.append(start[new][1:], stop)
    min_lengths = np.minimum.reduceat(length, np.flatnonzero(new))
    return Blocks(
        last_documents, base | start[new], base | stops, max_tf, field_lengths, min_lengths
    )
