"""The inner loops of a search, compiled. Only a ranking that has had many queries loads them."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.index.postings import UNIT_SHIFT
from corpusmill.kernels.jit import Floats, Int32s, Int64s, Matrix, kernel, subroutine
from corpusmill.search.top_k import ROUNDING
from corpusmill.search.web.passages import (
    DOCUMENT_SHIFT,
    LEAD_POSITIONS,
    MOST_TERMS,
    PAIR_DISTANCE,
    PASSAGE_POSITIONS,
    POSITION_MASK,
    TERM_BITS,
    TERM_MASK,
)


@subroutine
def gallop(documents: Array, at: int, target: int) -> int:
    """Return the first place from `at` on that holds `target` or more."""
    if at == len(documents) or documents[np.uint64(at)] >= target:
        return at
    step, last = 8, len(documents) - 1
    while at + step <= last and documents[np.uint64(at + step)] < target:
        at, step = at + step, 2 * step
    while step > 1:
        step >>= 1
        at += step * (documents[np.uint64(min(at + step, last))] < target)
    return min(at, last) + 1


@subroutine
def push(heap: Array, score: float) -> None:
    """Replace the smallest score of a min-heap."""
    at = 0
    for _ in range(len(heap)):
        child = 2 * at + 1
        if child + 1 < len(heap) and heap[child + 1] < heap[child]:
            child += 1
        if child >= len(heap) or heap[child] >= score:
            break
        heap[at], at = heap[child], child
    heap[at] = score


@kernel
def add_list(
    documents: Int64s,
    scores: Floats,
    listed: Int64s,
    gains: Floats,
    boost: float,
    max_score: float,
    rest: float,
    threshold: float,
    k: int,
) -> tuple[Array, Array, float]:
    """Add a list as `top_k.add_list` does, to candidates in order.

    The threshold rises as it goes.
    """
    min_score = threshold * (1 - ROUNDING) - rest
    capacity = len(documents) + (len(listed) if max_score >= min_score else 0)
    kept, sums, size = np.empty(capacity + 1, np.int64), np.empty(capacity + 1), 0
    heap, at = np.full(min(k, capacity + 1), threshold), 0
    # Whether a document stays cannot be predicted, so each is written and then counted or not.
    for candidate in range(len(documents) + 1):
        document = documents[candidate] if candidate < len(documents) else np.iinfo(np.int64).max
        while max_score >= min_score and at < len(listed) and listed[np.uint64(at)] < document:
            score = boost * gains[np.uint64(at)]
            kept[np.uint64(size)], sums[np.uint64(size)] = listed[np.uint64(at)], score
            size, at = size + (score >= min_score), at + 1
            if score > heap[0]:
                push(heap, score)
                min_score = heap[0] * (1 - ROUNDING) - rest
        if candidate == len(documents):
            break
        score = scores[candidate]
        at = gallop(listed, at, document)
        if at < len(listed) and listed[np.uint64(at)] == document:
            score, at = score + boost * gains[np.uint64(at)], at + 1
        kept[np.uint64(size)], sums[np.uint64(size)] = document, score
        size += score >= min_score
        if score > heap[0]:
            push(heap, score)
            min_score = heap[0] * (1 - ROUNDING) - rest
    count = 0
    for at in range(size):
        kept[np.uint64(count)], sums[np.uint64(count)] = kept[at], sums[at]
        count += sums[at] >= min_score
    return kept[:count], sums[:count], heap[0]


@kernel
def select_postings(
    rows: Int32s, tf: Int32s, lists: Matrix, documents: Int64s
) -> tuple[Array, Array, Array, Array]:
    """This is the compiled twin of `positions.select_postings`."""
    found, size, first = np.empty((4, len(rows)), np.int64), 0, 0
    for number in range(len(lists)):
        base, count = lists[number, 0] << UNIT_SHIFT, lists[number, 2]
        start, owner = lists[number, 3], np.searchsorted(documents, base)
        for at in range(first, first + count):
            document = base + rows[np.uint64(at)]
            while owner < len(documents) and documents[np.uint64(owner)] < document:
                owner += 1
            if owner < len(documents) and documents[np.uint64(owner)] == document:
                found[0, size], found[1, size], found[2, size], found[3, size] = (
                    at,
                    number,
                    owner,
                    start,
                )
                size += 1
            start += tf[np.uint64(at)]
        first += count
    return found[0, :size], found[1, :size], found[2, :size], found[3, :size]


@kernel
def best_passages(keys: Int64s, term_bits: Int64s, worth: Floats, documents: int) -> Array:
    """This is the compiled twin of `passages.best_passages`."""
    best = np.zeros(documents)
    for first in range(len(keys) - 1):
        start, mask = keys[first] >> TERM_BITS, 0
        for at in range(first, len(keys)):
            place, term = keys[at] >> TERM_BITS, keys[at] & TERM_MASK
            if place - start >= PASSAGE_POSITIONS:
                break
            mask |= term_bits[term]
            following = keys[min(at + 1, len(keys) - 1)]
            is_close = (following >> TERM_BITS) - place <= PAIR_DISTANCE
            if is_close and following & TERM_MASK == term + 1:
                mask |= 1 << (term + MOST_TERMS)
        mask, total = mask & (mask - 1), 0.0
        if mask:
            for byte in range(4):
                total += worth[256 * byte + (mask >> 8 * byte & 255)]
            lead = 1 + LEAD_POSITIONS / (LEAD_POSITIONS + (start & POSITION_MASK))
            best[start >> DOCUMENT_SHIFT] = max(best[start >> DOCUMENT_SHIFT], total * lead)
    return best
