"""Each word and sentence end of some sentences with its context, as sorted keys."""

import numpy as np

from corpusmill.blocks.counts import Counts
from corpusmill.blocks.jit import Int32s, Matrix, kernel, prefetch
from corpusmill.lm.symbols import END, START, Shape
from corpusmill.store.arrays import Array

_AHEAD = 24


def count_windows(shape: Shape, words: Array, lengths: Array) -> Counts:
    """`words` are symbols, and `lengths` those of the sentences."""
    no_tags = np.empty(0, np.int32)
    return Counts.of_sorted(_windows(words, lengths, no_tags, shape.symbols, shape.layout.fields))


def tagged_windows(shape: Shape, words: Array, lengths: Array, tags: Array) -> Array:
    """A row for each window: its key, then the tag of its sentence."""
    return _windows(words, lengths, tags.astype(np.int32), shape.symbols, shape.layout.fields)


def window_bytes(shape: Shape) -> int:
    """The memory that sorting takes for each token."""
    return 48 + 16 * shape.layout.width


@kernel
def _windows(words: Int32s, lengths: Int32s, tags: Int32s, kinds: int, layout: Matrix) -> Array:
    order, width, tagged = len(layout), layout[-1, 0] + 1, len(tags) > 0
    lead = max(order - 1, 1)
    symbols = np.zeros(len(words) + (lead + 1) * len(lengths), np.int32)
    tag_at = np.empty(len(symbols) * tagged, np.int32)
    places = np.empty(len(words) + len(lengths), np.int32)
    at = read = 0
    for sentence, length in enumerate(lengths):
        at += lead
        symbols[at - 1], symbols[at + length] = START, END
        for step in range(length):
            symbols[at + step] = words[read + step]
        for step in range(length + 1):
            places[read + sentence + step] = at + step
        if tagged:
            tag_at[at : at + length + 1] = tags[sentence]
        at, read = at + length + 1, read + length

    # A counting sort for each field, from the last to the first.
    dealt, heads = np.empty_like(places), np.empty_like(places)
    for field in range(order - 1, -1, -1):
        back = (field + 1) % order
        for at in range(len(places)):  # loads in a loop of their own do not wait for each other
            heads[at] = symbols[np.uint32(places[at] - back)]
        free = np.zeros(kinds + 1, np.int32)
        for at in range(len(places)):
            free[np.uint32(heads[at] + 1)] += 1
        for at in range(1, kinds):
            free[at] += free[at - 1]
        for at in range(len(places)):
            prefetch(dealt, free[np.uint32(heads[min(at + _AHEAD, len(places) - 1)])])
            head = np.uint32(heads[at])
            dealt[np.uint32(free[head])] = places[at]
            free[head] += 1
        places, dealt = dealt, places

    rows = np.zeros((len(places), width + tagged), np.int64)
    for at in range(len(places)):
        place, coming = np.int64(places[at]), places[min(at + _AHEAD, len(places) - 1)]
        prefetch(symbols, coming)
        prefetch(tag_at, coming * tagged)
        for field in range(order - 1):
            symbol = np.int64(symbols[np.uint64(place - field - 1)])
            rows[at, layout[field, 0]] |= symbol << layout[field, 1]
        rows[at, width - 1] |= symbols[np.uint64(place)]
        if tagged:
            rows[at, width] = tag_at[np.uint64(place)]
    return rows
