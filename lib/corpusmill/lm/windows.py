"""Text as windows: each word or sentence end with its context, as a key. `words` are symbols."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import Int32s, Matrix, MatrixOut, kernel, prefetch
from corpusmill.lm.symbols import END, START, Shape

_BATCH = 256


def windows_of(shape: Shape, words: Array, lengths: Array) -> Array:
    """Return the windows in the order of the text."""
    return _keys(shape, *_padded(words, lengths, shape.order))


def count_windows(shape: Shape, words: Array, lengths: Array) -> Counts:
    symbols, places = _padded(words, lengths, shape.order)
    places = _sorted(symbols, places, shape.order, shape.symbols)
    return Counts.of_sorted(_keys(shape, symbols, places))


def window_bytes(shape: Shape) -> int:
    """The memory that counting takes for each token."""
    return 48 + 16 * shape.layout.width


def _keys(shape: Shape, symbols: Array, places: Array) -> Array:
    keys = np.zeros((len(places), shape.layout.width), np.int64)
    _pack(symbols, places, shape.layout.fields, keys)
    return keys


@kernel
def _padded(words: Int32s, lengths: Int32s, order: int) -> tuple[Array, Array]:
    """Return the symbols with markers and padding, and the places of those that are predicted."""
    lead = max(order - 1, 1)
    symbols = np.zeros(len(words) + (lead + 1) * len(lengths), np.int32)
    places = np.empty(len(words) + len(lengths), np.int32)
    at = read = 0
    for sentence, length in enumerate(lengths):
        at += lead
        symbols[at - 1], symbols[at + length] = START, END
        for step in range(length):
            symbols[np.uint64(at + step)] = words[np.uint64(read + step)]
        for step in range(length + 1):
            places[np.uint64(read + sentence + step)] = at + step
        at, read = at + length + 1, read + length
    return symbols, places


@kernel
def _sorted(symbols: Int32s, unsorted: Int32s, order: int, symbol_count: int) -> Array:
    """Order the places by their keys, with a counting sort for each field from the last."""
    places = unsorted.copy()
    resorted, heads = np.empty_like(places), np.empty_like(places)
    for field in range(order - 1, -1, -1):
        back = (field + 1) % order
        for at in range(len(places)):  # loads in a loop of their own do not wait for each other
            heads[at] = symbols[np.uint32(places[at] - back)]
        free = np.zeros(symbol_count + 1, np.int32)
        for at in range(len(places)):
            free[np.uint32(heads[at] + 1)] += 1
        for at in range(1, symbol_count):
            free[at] += free[at - 1]
        for at in range(len(places)):
            head = np.uint32(heads[at])
            resorted[np.uint32(free[head])] = places[at]
            free[head] += 1
        places, resorted = resorted, places
    return places


@kernel
def _pack(symbols: Int32s, places: Int32s, layout: Matrix, keys: MatrixOut) -> None:
    """Fill a field of a few keys at a time, which keeps the inner loop plain."""
    for start in range(0, len(places), _BATCH):
        some, flat = places[start : start + _BATCH], keys[start:].reshape(-1)
        for place in some:
            prefetch(symbols, place)
        for field in range(len(layout)):
            back, word, shift = (field + 1) % len(layout), layout[field, 0], layout[field, 1]
            for at, place in enumerate(some):
                symbol = np.int64(symbols[np.uint64(place - back)])
                flat[np.uint64(at * keys.shape[1] + word)] |= symbol << shift
