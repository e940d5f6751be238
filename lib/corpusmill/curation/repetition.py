"""Gopher's measures of repetition within a text: of its lines, paragraphs and n-grams."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.curation.tables import DUPLICATE_ORDERS, TOP_ORDERS
from corpusmill.kernels.jit import Int32s, Int64s, inline, kernel

_MIX = 0x2545F4914F6CDD1D
_LAST_TOP_ORDER, _LAST_ORDER = TOP_ORDERS[-1], DUPLICATE_ORDERS[-1]


def is_duplicate(owners: Array, codes: Array) -> Array:
    """Whether each code has come before with the same owner. The owners are in order."""
    return _has_come_before(owners.astype(np.int64, copy=False), codes.astype(np.int64))


@kernel
def _has_come_before(owners: Int64s, codes: Int64s) -> Array:
    last_owner = np.full(codes.max() + 1 if len(codes) else 0, -1, np.int64)
    duplicate = np.empty(len(codes), np.bool_)
    for at, code in enumerate(codes):
        duplicate[at], last_owner[code] = last_owner[code] == owners[at], owners[at]
    return duplicate


@kernel
def repeated_ngram_characters(codes: Int32s, offsets: Int64s, lengths: Int32s) -> Array:
    """A row for each text, with a column for each of TOP_ORDERS and then of DUPLICATE_ORDERS.

    An n-gram repeats only where the one before its last word does, so each order has fewer places.
    """
    characters = np.zeros((len(offsets) - 1, _LAST_ORDER - 1), np.int64)
    for text in range(len(characters)):
        words = codes[offsets[text] : offsets[text + 1]]
        starts = np.zeros(len(words) + 1, np.int64)
        for at, word in enumerate(words):
            starts[at + 1] = starts[at] + lengths[word]
        places, ngrams = np.arange(len(words)).astype(np.int32), words.copy()
        for n in range(2, min(_LAST_ORDER, len(words)) + 1):
            places, ngrams, counts = _repeated_longer(words, n, places, ngrams)
            if n > _LAST_TOP_ORDER:
                characters[text, n - 2] = _in_duplicates(n, places, ngrams, len(counts), starts)
            else:
                characters[text, n - 2] = _in_commonest(n, places, ngrams, counts, starts)
    return characters


@inline
def _repeated_longer(words: Array, n: int, places: Array, shorter: Array) -> tuple[Array, ...]:
    """From the places and numbers of (n-1)-grams to those of repeated n-grams, and their counts."""
    size = np.searchsorted(places, len(words) - n, "right")
    slots = np.full(4 << int(np.log2(size + 1)), -1, np.int32)
    keys, mask = np.empty(size, np.int64), len(slots) - 1
    ngrams, counts = np.empty(size, np.int32), np.zeros(size, np.int32)
    for at in range(size):
        key = keys[at] = np.int64(shorter[at]) << 32 | words[places[at] + n - 1]
        slot = ((key ^ key >> 29) * _MIX >> 32) & mask
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = at
        ngrams[at] = slots[slot]
        counts[ngrams[at]] += 1
    kept = 0
    for at in range(size):
        places[kept], ngrams[kept] = places[at], ngrams[at]
        kept += counts[ngrams[at]] > 1
    return places[:kept], ngrams[:kept], counts


@inline
def _in_commonest(n: int, places: Array, ngrams: Array, counts: Array, starts: Array) -> int:
    """Its length with spaces, times its count. Of equally common ones, the first counts."""
    best, most = 0, 1
    for at in range(len(places)):
        if counts[ngrams[at]] > most:
            best, most = places[at], counts[ngrams[at]]
    return (starts[best + n] - starts[best] + n - 1) * most


@inline
def _in_duplicates(n: int, places: Array, ngrams: Array, numbers: int, starts: Array) -> int:
    """The scan jumps over each duplicate, so that no character counts twice."""
    is_seen = np.zeros(numbers, np.bool_)
    total = resume = 0
    for at, place in enumerate(places):
        if place < resume:
            continue
        if is_seen[ngrams[at]]:
            total += starts[place + n] - starts[place]
            resume = place + n
        is_seen[ngrams[at]] = True
    return total
