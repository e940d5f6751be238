"""Counting the word pairs of one segment, a word at a time, with no sorting of pairs.

All places of a word are visited together, and their neighbours summed in a dense row. A bitmap of
the touched cells gives the row back in order.
"""

from collections.abc import Iterator

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corpusmill.blocks.counts import Counts
from corpusmill.blocks.jit import Int32s, Int64s, Matrix, MatrixOut, kernel, prefetch
from corpusmill.blocks.keys import KeyLayout
from corpusmill.store.arrays import Array

TOTAL = 0
"""In keys, this context holds the word's total, and the id of every real one is shifted by 1."""


def count_pairs(
    codes: Array, lengths: Array, ids: Array, weights: list[int], layout: KeyLayout, size_bytes: int
) -> Iterator[Counts]:
    """Blocks in ascending order. `ids` gives each code's word id, or -1 if it forms no pairs."""
    paired = ids >= 0
    paired_ids = ids[paired]
    symbol_of_code = np.where(paired, np.cumsum(paired) - 1, len(paired_ids)).astype(np.int32)
    stream, firsts, places = _locate(codes, lengths, symbol_of_code, len(paired_ids))
    capacity = len(paired_ids) + 1 + size_bytes // (8 * (layout.width + 1))
    symbol = 0
    while symbol < len(paired_ids):
        rows = np.empty((capacity, layout.width + 1), np.int64)
        symbol, size = _count_rows(
            stream, firsts, places, paired_ids, np.array(weights), layout.fields, symbol, rows
        )
        yield Counts(rows[:size])


@kernel
def _locate(
    codes: Int32s, lengths: Int32s, symbol_of_code: Int32s, symbols: int
) -> tuple[Array, Array, Array]:
    """The symbols with -1 around each sentence, and the places of each symbol.

    The symbol numbered `symbols` stands for every word that forms no pairs.
    """
    stream = np.full(len(codes) + len(lengths) + 1, -1, np.int32)
    firsts = np.zeros(symbols + 2, np.int32)
    read = 0
    for sentence in range(len(lengths)):
        for at in range(read, read + lengths[sentence]):
            symbol = symbol_of_code[np.uint32(codes[at])]
            stream[at + sentence + 1] = symbol
            firsts[symbol + 1] += 1
        read += lengths[sentence]
    for symbol in range(1, len(firsts)):
        firsts[symbol] += firsts[symbol - 1]
    places, free = np.empty(len(codes), np.int32), firsts.copy()
    for at in range(len(stream)):
        if stream[at] >= 0:
            places[free[stream[at]]] = at
            free[stream[at]] += 1
    return stream, firsts, places


@kernel
def _count_rows(
    stream: Int32s,
    firsts: Int32s,
    places: Int32s,
    ids: Int64s,
    weights: Int64s,
    layout: Matrix,
    first_symbol: int,
    rows: MatrixOut,
) -> tuple[int, int]:
    """Fill `rows` while another word is sure to fit. Returns the next word, and the rows used."""
    width = rows.shape[1] - 1
    sums = np.zeros(len(ids) + 1, np.int64)
    touched = np.zeros(len(sums) // 64 + 1, np.int64)
    touched_words = np.zeros(len(touched) // 64 + 1, np.int64)
    size = 0
    for symbol in range(first_symbol, len(ids)):
        if size + len(ids) + 1 > len(rows):
            return symbol, size
        for at in range(firsts[symbol], firsts[symbol + 1]):
            prefetch(stream, places[min(at + 8, len(places) - 1)])
            for step in (-1, 1):
                place = np.int64(places[at])
                for weight in weights:
                    place += step
                    other = np.int64(stream[np.uint64(place)])
                    if other < 0:
                        break
                    sums[np.uint64(other)] += weight
                    touched[np.uint64(other >> 6)] |= 1 << (other & 63)
                    touched_words[np.uint64(other >> 12)] |= 1 << ((other >> 6) & 63)

        head = ids[symbol] << layout[0, 1]
        shared = head if width == 1 else 0
        first, total = size, 0
        size += 1
        for top in range(len(touched_words)):
            words, touched_words[top] = touched_words[top], 0
            while words:
                word = top * 64 + trailing_zeros(words)
                words &= words - 1
                bits, touched[word] = touched[word], 0
                while bits:
                    other = word * 64 + trailing_zeros(bits)
                    bits &= bits - 1
                    if other < len(ids):
                        rows[size, 0] = head
                        rows[size, width - 1] = shared | (ids[other] + 1)
                        rows[size, width] = sums[other]
                        total += sums[other]
                        size += 1
                    sums[other] = 0
        rows[first, 0] = head
        rows[first, width - 1], rows[first, width] = shared | TOTAL, total
        if total == 0:
            size = first
    return len(ids), size
