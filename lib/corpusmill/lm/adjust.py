"""From the sorted counts of the highest order to the adjusted counts of every order.

A row is a key, the count that smoothing uses, and the occurrences. The counts come in pieces,
cut anywhere, which is how a hot context is shared among tasks. So a piece may hold only some of
its first and last context of each order. Those are its rims, and are summed over pieces later.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Int64s, Matrix, inline, kernel
from corpusmill.lm.symbols import PAD, Shape

Context = tuple[int, ...]
"""The order of its n-grams, then the words of a key in which all other fields are padding."""

HIGHEST_COUNT = 4
"""Modified Kneser-Ney asks how many n-grams have each count up to this."""
_SHORT_LIST = 24


@dataclass(frozen=True)
class Layer:
    """The rows of one order of a piece."""

    order: int
    rims: dict[Context, Array]
    """The first context, and the last if it is another."""
    inner: Array


@dataclass(frozen=True)
class Adjuster:
    shape: Shape
    by_continuation: bool
    """Whether a lower order counts the distinct words before it, as Kneser-Ney does."""

    def layers(self, counts: Array) -> Iterator[Layer]:
        """From the highest order down. What the rims add to lower orders is left out."""
        rows, ends = np.column_stack([counts, counts[:, -1]]), counts[[0, -1], :-1]
        for order in range(self.shape.order, 0, -1):
            masks = self.shape.layout.masks(order - 1)
            first, last = ends & masks
            start = _extent(rows, masks, first)
            stop = len(rows) - _extent_back(rows[start:], masks, last)
            rims = {(order, *first.tolist()): rows[:start]}
            rims.setdefault((order, *last.tolist()), rows[stop:])
            yield Layer(order, rims, rows[start:stop])
            if order > 1:
                rows = self.shortened(order, rows[start:stop])

    def shorter(self, context: Context) -> Context:
        order, *words = context
        return (order - 1, *(self.shape.layout.masks(order - 2) & words).tolist())

    def shortened(self, order: int, rows: Array) -> Array:
        """What whole contexts add to the order below."""
        word, shift, mask = self.shape.layout.fields[order - 2].tolist()
        return self._summed(order - 1, rows, word, (mask << shift) * self.by_continuation)

    def summed(self, order: int, first: Array, second: Array) -> Array:
        """Two shares of one context."""
        return self._summed(order, np.concatenate([first, second]), 0, 0)

    def counts_of_counts(self, order: int, rows: Array) -> Array:
        """How many n-grams have the count 1, 2 and so on."""
        word, shift, mask = self.shape.layout.fields[order - 2 if order > 1 else -1].tolist()
        return _tally(rows, word, mask << shift)

    def _summed(self, order: int, rows: Array, word: int, bits: int) -> Array:
        shape = self.shape
        masks = shape.layout.masks(order - 1)
        return _sum_by_context(rows, masks, shape.word_mask, shape.symbols, word, bits)


@inline
def holds(rows: Array, at: int, masks: Array, others: Array, other: int) -> bool:
    """Whether two rows have the same context."""
    difference = 0
    for word in range(len(masks)):
        difference |= (rows[at, word] ^ others[other, word]) & masks[word]
    return difference == 0


@kernel
def _extent(rows: Matrix, masks: Int64s, context: Int64s) -> int:
    count, wanted = 0, context.reshape(1, -1)
    while count < len(rows) and holds(rows, count, masks, wanted, 0):
        count += 1
    return count


@kernel
def _extent_back(rows: Matrix, masks: Int64s, context: Int64s) -> int:
    count, wanted = 0, context.reshape(1, -1)
    while count < len(rows) and holds(rows, len(rows) - 1 - count, masks, wanted, 0):
        count += 1
    return count


@kernel
def _sum_by_context(
    rows: Matrix, masks: Int64s, word_mask: int, symbols: int, once_word: int, once_bits: int
) -> Array:
    """Sorted rows, one for each word of each masked context.

    A row that has any of `once_bits` adds 1 to the adjusted count. One that has none is padded
    there, so it starts its sentence and keeps its count.
    """
    width = len(masks)
    summed = np.empty((len(rows), width + 2), np.int64)
    sums, met = np.zeros((symbols, 2), np.int64), np.empty(symbols, np.int32)
    size = start = 0
    while start < len(rows):
        stop = start + 1
        while stop < len(rows) and holds(rows, stop, masks, rows, start):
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
            met[distinct] = symbol
            distinct += sums[symbol, 1] == 0
            sums[symbol, 0] += 1 if rows[at, once_word] & once_bits != PAD else rows[at, width]
            sums[symbol, 1] += rows[at, width + 1]
        _sort_met(met, distinct, sums)
        for at in range(distinct):
            symbol = np.uint64(met[at])
            for word in range(width):
                summed[size, word] = rows[start, word] & masks[word]
            summed[size, width - 1] |= met[at]
            summed[size, width], summed[size, width + 1] = sums[symbol, 0], sums[symbol, 1]
            sums[symbol, 0] = sums[symbol, 1] = 0
            size += 1
        start = stop
    return summed[:size]


@inline
def _sort_met(met: Array, count: int, sums: Array) -> None:
    if count <= _SHORT_LIST:
        for at in range(1, count):
            symbol, place = met[at], at
            while place > 0 and met[place - 1] > symbol:
                met[place] = met[place - 1]
                place -= 1
            met[place] = symbol
    elif 32 * count < len(sums):
        met[:count].sort()
    else:
        place = 0
        for symbol in range(len(sums)):
            met[place] = symbol
            place += sums[symbol, 1] > 0


@kernel
def _tally(rows: Matrix, word: int, bits: int) -> Array:
    """Padded rows belong to a lower order."""
    tally = np.zeros(HIGHEST_COUNT + 2, np.int64)
    for at in range(len(rows)):
        tally[min(rows[at, -2], HIGHEST_COUNT + 1)] += rows[at, word] & bits != PAD
    return tally[1:-1]
