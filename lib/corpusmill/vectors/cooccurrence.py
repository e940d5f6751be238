"""Counting the word pairs of some segments, a word at a time, with no sorting of pairs.

All positions of a word are visited together, and their neighbours summed in a dense row. A bitmap
of the touched cells gives the row back in order: `touched` has a bit for each cell, and its upper
level `summary` a bit for each 64 of those.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from corpusmill.arrays import Array, offsets_of
from corpusmill.corpus.batching import shared_codes
from corpusmill.kernels.branchless import mask_if
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import (
    Int32s,
    Int32sOut,
    Int64s,
    Matrix,
    MatrixOut,
    inline,
    kernel,
    prefetch,
    subroutine,
)
from corpusmill.kernels.keys import KeyLayout

TOTAL = 0
"""In keys, this context holds the word's total, and the id of every real one is shifted by 1."""
Text = tuple[Array, Array, Array]
"""Codes, the lengths of their sentences, and each code's word id, or -1 if it forms no pairs."""

_POSITIONS_AHEAD = 28
_NEAR = 8
"""So many neighbours are fetched ahead, and are read even beyond the end of a sentence."""
_BITS_AT_ONCE = 4


def count_pairs(
    texts: Iterable[Text], weights: list[int], layout: KeyLayout, size_bytes: int
) -> Iterator[Counts]:
    """Yield the counts of pairs and word totals, in ascending blocks of about `size_bytes`."""
    paired_ids, stream = _as_symbols(list(texts))
    positions = np.empty(len(stream), np.int32)  # NumPy asks for huge pages, and a kernel does not
    firsts = _locate(stream, len(paired_ids), positions)
    positions = positions[: firsts[-1]]
    capacity = len(paired_ids) + 1 + size_bytes // (8 * (layout.width + 1))
    symbol = 0
    while symbol < len(paired_ids):
        rows = np.empty((capacity, layout.width + 1), np.int64)
        symbol, size = _count_rows(
            stream, firsts, positions, paired_ids, np.array(weights), layout.fields, symbol, rows
        )
        yield Counts(rows[:size])


def _as_symbols(texts: list[Text]) -> tuple[Array, Array]:
    """Return the ids that form pairs, and the text as indices into them, with -1 around sentences.

    The symbol after the last of them stands for every word that forms no pairs.
    """
    paired_ids, symbols_of_each = shared_codes([ids for *_, ids in texts])
    ends = offsets_of(np.array([len(codes) + len(lengths) for codes, lengths, _ in texts]))
    stream = np.full(_NEAR + ends[-1] + _NEAR, -1, np.int32)
    for (codes, lengths, _), symbols, start in zip(texts, symbols_of_each, ends, strict=False):
        _write_symbols(codes, lengths, symbols, stream[_NEAR + start :])
    return paired_ids, stream


@kernel
def _write_symbols(
    codes: Int32s, lengths: Int32s, symbol_of_code: Int32s, stream: Int32sOut
) -> None:
    read = 0
    for sentence in range(len(lengths)):
        for at in range(read, read + lengths[sentence]):
            stream[np.uint64(at + sentence)] = symbol_of_code[np.uint32(codes[np.uint64(at)])]
        read += lengths[sentence]


@kernel
def _locate(stream: Int32s, symbols: int, positions: Int32sOut) -> Array:
    """Fill in the positions of each symbol, and return where they start."""
    firsts = np.zeros(symbols + 2, np.int32)
    for symbol in stream:
        firsts[np.uint32(symbol + 1)] += symbol >= 0
    for symbol in range(1, len(firsts)):
        firsts[symbol] += firsts[symbol - 1]
    free = firsts.copy()
    for at, symbol in enumerate(stream):
        if symbol >= 0:
            positions[np.uint32(free[np.uint32(symbol)])] = at
            free[np.uint32(symbol)] += 1
    return firsts


@inline
def _add_neighbours(
    stream: Array,
    positions: Array,
    span: tuple[int, int],
    weights: Array,
    sums: Array,
    touched: Array,
    summary: Array,
    levels: int,
    unpaired: int,
) -> None:
    """Sum the neighbours of a span of the positions, updating `levels` levels of the bitmap.

    What lies outside the sentence counts as `unpaired`, which spares a mispredicted branch.
    """
    reach = min(len(weights), _NEAR)
    for at in range(span[0], span[1]):
        ahead = positions[np.uint64(min(at + _POSITIONS_AHEAD, len(positions) - 1))]
        prefetch(stream, ahead - reach)
        prefetch(stream, ahead + reach)
        for step in (-1, 1):
            position = np.int64(positions[np.uint64(at)])
            outside = 0
            for distance in range(len(weights)):
                if distance >= _NEAR and outside:
                    break
                position += step
                other = np.int64(stream[np.uint64(position)])
                outside |= mask_if(other < 0)
                other = other & ~outside | unpaired & outside
                sums[np.uint64(other)] += weights[distance]
                if levels > 0:
                    touched[np.uint64(other >> 6)] |= 1 << (other & 63)
                if levels > 1:
                    summary[np.uint64(other >> 12)] |= 1 << ((other >> 6) & 63)


@inline
def _mark(cells: Array, bitmap: Array) -> None:
    """Make the bitmap of the cells that are not 0."""
    for word in range(len(bitmap)):
        bits = np.int64(0)
        for bit in range(64):
            bits |= np.int64(cells[np.uint64(64 * word + bit)] != 0) << bit
        bitmap[word] = bits


@subroutine
def _take_bits(bitmap: Array, words: Array, count: int, places: Array) -> int:
    """Clear the first `count` of these words of a bitmap, and list the places of their set bits.

    Returns their number. A few are written whether set or not, since a branch for each would be
    mispredicted.
    """
    found = 0
    for at in range(count):
        word = words[at]
        bits, bitmap[word] = bitmap[word], 0
        while bits:
            for _ in range(_BITS_AT_ONCE):
                places[np.uint64(found)] = 64 * word + trailing_zeros(bits)
                found += bits != 0
                bits &= bits - 1
    return found


@kernel
def _count_rows(
    stream: Int32s,
    firsts: Int32s,
    positions: Int32s,
    ids: Int64s,
    weights: Int64s,
    layout: Matrix,
    first_symbol: int,
    rows: MatrixOut,
) -> tuple[int, int]:
    """Fill `rows` while another word is sure to fit. Returns the next symbol, and the rows used."""
    width = rows.shape[1] - 1
    summary = np.zeros(len(ids) // 64**2 + 1, np.int64)
    touched = np.zeros(64 * len(summary), np.int64)
    sums = np.zeros(64 * len(touched), np.int64)
    whole_summary = np.arange(len(summary), dtype=np.uint32)
    words, others = np.empty(len(touched) + 1, np.uint32), np.empty(len(sums) + 1, np.uint32)
    context_word, count_word = np.uint64(width - 1), np.uint64(width)
    size = 0
    for symbol in range(first_symbol, len(ids)):
        if size + len(ids) + 1 > len(rows):
            return symbol, size
        # Where a word touches much of a level of the bitmap, that level is quicker made afterwards.
        span = firsts[symbol], firsts[symbol + 1]
        if span[1] - span[0] > len(touched) // 2:
            _add_neighbours(stream, positions, span, weights, sums, touched, summary, 0, len(ids))
            _mark(sums, touched)
            _mark(touched, summary)
        elif span[1] - span[0] > len(summary) * 2:
            _add_neighbours(stream, positions, span, weights, sums, touched, summary, 1, len(ids))
            _mark(touched, summary)
        else:
            _add_neighbours(stream, positions, span, weights, sums, touched, summary, 2, len(ids))

        found = _take_bits(summary, whole_summary, len(whole_summary), words)
        found = _take_bits(touched, words, found, others)
        found -= sums[len(ids)] != 0  # the words that form no pairs come last
        sums[len(ids)] = 0
        if found:
            head, total = ids[symbol] << layout[0, 1], 0
            shared = head if width == 1 else 0
            for at in range(found):
                other, row = others[at], np.uint64(size + 1 + at)
                count, sums[other] = sums[other], 0
                rows[row, 0] = head
                rows[row, context_word], rows[row, count_word] = shared | (ids[other] + 1), count
                total += count
            rows[size, 0] = head
            rows[size, context_word], rows[size, count_word] = shared | TOTAL, total
            size += 1 + found
    return len(ids), size


def pairs_and_totals(rows: Array, layout: KeyLayout) -> tuple[Array, Array]:
    """Unpack keys into the columns (word, context, count) and the columns (word, total)."""
    pairs, totals = np.empty((3, len(rows)), np.int64), np.empty((len(rows), 2), np.int64)
    size = _unpack(rows, layout.fields, pairs, totals)
    return pairs[:, :size], totals[: len(rows) - size].T.copy()


@kernel
def _unpack(rows: Matrix, layout: Matrix, pairs: MatrixOut, totals: MatrixOut) -> int:
    """Returns the number of pairs."""
    context_word, count_word = np.uint64(rows.shape[1] - 2), np.uint64(rows.shape[1] - 1)
    word_shift, context_mask = layout[0, 1], layout[1, 2]
    size = 0
    for at in range(len(rows)):
        word, context = rows[at, 0] >> word_shift, rows[at, context_word] & context_mask
        if context == TOTAL:
            totals[at - size, 0], totals[at - size, 1] = word, rows[at, count_word]
        else:
            to, size = np.uint64(size), size + 1
            pairs[0, to], pairs[1, to], pairs[2, to] = word, context - 1, rows[at, count_word]
    return size
