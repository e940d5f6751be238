"""From the sorted counts of the highest order to the adjusted counts of every order.

A row holds a key, its adjusted count and its raw count. Key ranges are cut anywhere, so that tasks
can divide a hot context. A range may thus have only partial counts for its first and last context
of each order. These are its boundary contexts, which are summed over all ranges later.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Int64s, Matrix, inline, kernel
from corpusmill.lm.symbols import PAD, Shape

Context = tuple[int, ...]
"""The order of its n-grams, then the words of a key in which all other fields are padding."""

HIGHEST_COUNT = 4
"""Modified Kneser-Ney asks how many n-grams have each count up to this."""
_SHORT_LIST = 24


class OrderCounts(NamedTuple):
    """The rows of one order in one key range."""

    order: int
    boundary_contexts: dict[Context, Array]
    """The first context, and the last if it is another."""
    inner: Array


@dataclass(frozen=True)
class Adjuster:
    shape: Shape
    by_continuation: bool
    """Whether a lower order counts the distinct words before it, as Kneser-Ney does."""

    def orders(self, counts: Array) -> Iterator[OrderCounts]:
        """Yield each order from the highest down. Boundary contexts add nothing to lower ones."""
        rows = np.column_stack([counts, counts[:, -1]])
        for order in range(self.shape.order, 0, -1):
            masks = self.shape.layout.masks(order - 1)
            first, last = counts[[0, -1], :-1] & masks
            start = _rows_in_context(rows, masks, first, False)
            stop = len(rows) - _rows_in_context(rows[start:], masks, last, True)
            boundary_contexts = {(order, *first.tolist()): rows[:start]}
            boundary_contexts.setdefault((order, *last.tolist()), rows[stop:])
            yield OrderCounts(order, boundary_contexts, rows[start:stop])
            if order > 1:
                rows = self.lower_order(order, rows[start:stop])

    def shorter_context(self, context: Context) -> Context:
        order, *words = context
        return (order - 1, *(self.shape.layout.masks(order - 2) & words).tolist())

    def lower_order(self, order: int, rows: Array) -> Array:
        """Return what the rows of whole contexts add to the order below."""
        word, shift, mask = self.shape.layout.fields[order - 2].tolist()
        return self._sum(order - 1, rows, word, mask << shift if self.by_continuation else 0)

    def add_partial_counts(self, order: int, first: Array, second: Array) -> Array:
        return self._sum(order, np.concatenate([first, second]), 0, 0)

    def counts_of_counts(self, order: int, rows: Array) -> Array:
        """Return how many n-grams have the adjusted count 1, 2 and so on."""
        word, shift, mask = self.shape.layout.fields[order - 2 if order > 1 else -1].tolist()
        return _counts_of_counts(rows, word, mask << shift)

    def _sum(self, order: int, rows: Array, word: int, bits: int) -> Array:
        masks = self.shape.layout.masks(order - 1)
        return _sum_by_context(rows, masks, self.shape.word_mask, self.shape.symbols, word, bits)


@inline
def same_context(rows: Array, at: int, masks: Array, others: Array, other: int) -> bool:
    difference = 0
    for word in range(len(masks)):
        difference |= (rows[at, word] ^ others[other, word]) & masks[word]
    return difference == 0


@kernel
def _rows_in_context(rows: Matrix, masks: Int64s, context: Int64s, from_end: bool) -> int:
    """Count the rows at the start, or at the end, that have the context."""
    first, step = (len(rows) - 1, -1) if from_end else (0, 1)
    count, key = 0, context.reshape(1, -1)
    while count < len(rows) and same_context(rows, first + step * count, masks, key, 0):
        count += 1
    return count


@kernel
def _sum_by_context(
    rows: Matrix, masks: Int64s, word_mask: int, symbols: int, once_word: int, once_bits: int
) -> Array:
    """Sum sorted rows into one for each word of each masked context, still sorted.

    A row that has any of `once_bits` adds 1 to the adjusted count. One that has none is padded
    there, so it starts its sentence and keeps its count.
    """
    width = len(masks)
    summed = np.empty((len(rows), width + 2), np.int64)
    sums, seen = np.zeros((symbols, 2), np.int64), np.empty(symbols, np.int32)
    size = start = 0
    while start < len(rows):
        stop = start + 1
        while stop < len(rows) and same_context(rows, stop, masks, rows, start):
            stop += 1
        if stop == start + 1:
            for word in range(width):
                summed[size, word] = rows[start, word] & masks[word]
            summed[size, width - 1] |= rows[start, width - 1] & word_mask
            once = rows[start, once_word] & once_bits != PAD
            summed[size, width] = 1 if once else rows[start, width]
            summed[size, width + 1] = rows[start, width + 1]
            size, start = size + 1, stop
            continue
        distinct = 0
        for at in range(start, stop):
            symbol = np.uint64(rows[at, width - 1] & word_mask)
            seen[distinct] = symbol
            distinct += sums[symbol, 1] == 0
            sums[symbol, 0] += 1 if rows[at, once_word] & once_bits != PAD else rows[at, width]
            sums[symbol, 1] += rows[at, width + 1]
        _sort_seen(seen, distinct, sums)
        for at in range(distinct):
            symbol = np.uint64(seen[at])
            for word in range(width):
                summed[size, word] = rows[start, word] & masks[word]
            summed[size, width - 1] |= seen[at]
            summed[size, width], summed[size, width + 1] = sums[symbol, 0], sums[symbol, 1]
            sums[symbol, 0] = sums[symbol, 1] = 0
            size += 1
        start = stop
    return summed[:size]


@inline
def _sort_seen(seen: Array, count: int, sums: Array) -> None:
    if count <= _SHORT_LIST:
        for at in range(1, count):
            symbol, place = seen[at], at
            while place > 0 and seen[place - 1] > symbol:
                seen[place] = seen[place - 1]
                place -= 1
            seen[place] = symbol
    elif 32 * count < len(sums):
        seen[:count].sort()
    else:
        place = 0
        for symbol in range(len(sums)):
            seen[place] = symbol
            place += sums[symbol, 1] > 0


@kernel
def _counts_of_counts(rows: Matrix, word: int, bits: int) -> Array:
    """Rows that are padded in these `bits` belong to a lower order, and are not counted."""
    histogram = np.zeros(HIGHEST_COUNT + 2, np.int64)
    for at in range(len(rows)):
        histogram[min(rows[at, -2], HIGHEST_COUNT + 1)] += rows[at, word] & bits != PAD
    return histogram[1:-1]
