"""Counting the n-grams of one run of sentences.

Only the highest order is counted: one n-gram starts at every token and marker, and is padded after
the end of its sentence. Each lower order follows by summing over the last word.
"""

import numpy as np

from corpusmill.blocks.jit import Int32s, Int64s, Matrix, kernel
from corpusmill.lm.symbols import END, FIRST_WORD, START
from corpusmill.store.arrays import Array


@kernel
def count_ngrams(codes: Int32s, lengths: Int32s, ids: Int64s, layout: Matrix) -> Array:
    """Sorted rows of packed key and count. Ids must ascend with the codes that they are for."""
    order, width = len(layout), layout[-1, 0] + 1
    symbols = np.empty(len(codes) + 2 * len(lengths), np.int32)
    at = read = 0
    for length in lengths:
        symbols[at] = START
        for step in range(length):
            symbols[at + 1 + step] = codes[read + step] + FIRST_WORD
        symbols[at + 1 + length] = END
        at, read = at + length + 2, read + length

    firsts = np.zeros(len(ids) + FIRST_WORD + 1, np.int32)
    for symbol in symbols:
        firsts[np.uint32(symbol + 1)] += 1
    for at in range(1, len(firsts)):
        firsts[at] += firsts[at - 1]

    # Places sorted by their next k symbols, each moved one back and dealt out by the symbol
    # there, are sorted by their next k + 1. So a pass per word sorts keys of any width.
    places, dealt = np.arange(len(symbols)).astype(np.int32), np.empty(len(symbols), np.int32)
    heads = np.empty(len(symbols), np.int32)
    for _ in range(order):
        # Loads in a loop of their own do not wait for each other.
        for at in range(len(places)):
            places[at] = places[at] - 1 if places[at] else len(symbols) - 1
            heads[at] = symbols[np.uint32(places[at])]
        free = firsts.copy()
        for at in range(len(places)):
            head = np.uint32(heads[at])
            dealt[np.uint32(free[head])] = places[at]
            free[head] += 1
        places, dealt = dealt, places

    values = np.concatenate((np.arange(FIRST_WORD), ids + FIRST_WORD))
    rows = np.zeros((len(symbols), width + 1), np.int64)
    for at in range(len(places)):
        place, inside = np.int64(places[at]), np.int64(1)
        for field in range(order):
            symbol = symbols[np.uint64(place)]
            rows[at, layout[field, 0]] |= values[np.uint32(symbol * inside)] << layout[field, 1]
            inside &= np.int64(symbol != END)
            place += inside

    last, count = -1, 0
    for at in range(len(rows)):
        new = int(at == 0)
        for word in range(width):
            new |= int(rows[at, word] != rows[max(last, 0), word])
        last, count = last + new, count * (1 - new) + 1
        for word in range(width):
            rows[last, word] = rows[at, word]
        rows[last, width] = count
    return rows[: last + 1]
