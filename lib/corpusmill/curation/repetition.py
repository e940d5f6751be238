"""Gopher's measures of repetition within a text: of its lines, paragraphs and n-grams.

N-grams are compared by 64-bit hashes, and only with those of the same text.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.curation.tables import DUPLICATE_ORDERS, TOP_ORDERS
from corpusmill.curation.words import Words
from corpusmill.kernels.jit import Int32s, Int64s, inline, kernel
from corpusmill.kernels.polynomial import BASES, polynomial_hashes

_MIX = BASES[1]
_LAST_TOP_ORDER, _LAST_ORDER = TOP_ORDERS[-1], DUPLICATE_ORDERS[-1]


def is_duplicate(owners: Array, codes: Array) -> Array:
    """Whether each code has come before with the same owner."""
    _, firsts = np.unique(owners.astype(np.int64) << 32 | codes, return_index=True)
    duplicate = np.ones(len(codes), bool)
    duplicate[firsts] = False
    return duplicate


def repeated_ngram_characters(words: Words, text_offsets: Array) -> Array:
    """A row for each text, with a column for each of TOP_ORDERS and then of DUPLICATE_ORDERS."""
    hashes, powers = polynomial_hashes(words.spellings)
    return _repeated_characters(words.codes, text_offsets, words.lengths, hashes, powers)


@kernel
def _repeated_characters(
    codes: Int32s, offsets: Int64s, lengths: Int32s, hashes: Int64s, powers: Int64s
) -> Array:
    characters = np.zeros((len(offsets) - 1, _LAST_ORDER - 1), np.int64)
    for text in range(len(characters)):
        words = codes[offsets[text] : offsets[text + 1]]
        starts = np.zeros(len(words) + 1, np.int64)
        starts[1:] = np.cumsum(lengths[words])
        slots = np.empty(4 << int(np.log2(len(words) + 1)), np.int32)
        # The hash of the n-gram at each place: of its words, and of its characters alone.
        by_words, joined = hashes[words] * _MIX + words, hashes[words]
        for n in range(2, min(_LAST_ORDER, len(words)) + 1):
            count = len(words) - n + 1
            for at in range(count):
                last = np.uint32(words[at + n - 1])
                joined[at] = joined[at] * powers[last] + hashes[last]
            slots[:] = -1
            if n > _LAST_TOP_ORDER:
                characters[text, n - 2] = _in_duplicates(joined[:count], n, starts, slots)
                continue
            for at in range(count):
                by_words[at] = (by_words[at] ^ (by_words[at] >> 29)) * _MIX + words[at + n - 1]
            characters[text, n - 2] = _in_commonest(by_words[:count], n, starts, slots)
    return characters


@inline
def _first_place(ngrams: Array, at: int, slots: Array) -> int:
    """Where this n-gram was first entered into the table. If it is new, that is here."""
    mask = len(slots) - 1
    slot = np.uint64(((ngrams[at] ^ (ngrams[at] >> 29)) * _MIX >> 32) & mask)
    while slots[slot] >= 0:
        if ngrams[np.uint32(slots[slot])] == ngrams[at]:
            return slots[slot]
        slot = np.uint64((np.int64(slot) + 1) & mask)
    slots[slot] = at
    return at


@inline
def _in_commonest(ngrams: Array, n: int, starts: Array, slots: Array) -> int:
    """Its length with spaces, times its count. Of equally common ones, the first counts."""
    counts = np.zeros(len(ngrams), np.int32)
    for at in range(len(ngrams)):
        counts[_first_place(ngrams, at, slots)] += 1
    best = counts.argmax()
    return (starts[best + n] - starts[best] + n - 1) * counts[best]


@inline
def _in_duplicates(ngrams: Array, n: int, starts: Array, slots: Array) -> int:
    """The scan jumps over each duplicate, so that no character counts twice."""
    total = at = 0
    while at < len(ngrams):
        if _first_place(ngrams, at, slots) == at:
            at += 1
        else:
            total += starts[at + n] - starts[at]
            at += n
    return total
