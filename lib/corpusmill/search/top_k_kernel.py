"""The step of top-k search, compiled. Only a searcher that has answered many queries loads it."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Floats, Int64s, inline, kernel
from corpusmill.search.top_k import ROUNDING


@inline
def _gallop(documents: Array, at: int, target: int) -> int:
    """The first place from `at` on that holds `target` or more."""
    if at == len(documents) or documents[np.uint64(at)] >= target:
        return at
    step, last = 8, len(documents) - 1
    while at + step <= last and documents[np.uint64(at + step)] < target:
        at, step = at + step, 2 * step
    while step > 1:
        step >>= 1
        at += step * (documents[np.uint64(min(at + step, last))] < target)
    return min(at, last) + 1


@inline
def _push(heap: Array, score: float) -> None:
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
    """As `top_k.add_list`, for candidates in order. The threshold rises as it goes."""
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
                _push(heap, score)
                min_score = heap[0] * (1 - ROUNDING) - rest
        if candidate == len(documents):
            break
        score = scores[candidate]
        at = _gallop(listed, at, document)
        if at < len(listed) and listed[np.uint64(at)] == document:
            score, at = score + boost * gains[np.uint64(at)], at + 1
        kept[np.uint64(size)], sums[np.uint64(size)] = document, score
        size += score >= min_score
        if score > heap[0]:
            _push(heap, score)
            min_score = heap[0] * (1 - ROUNDING) - rest
    count = 0
    for at in range(size):
        kept[np.uint64(count)], sums[np.uint64(count)] = kept[at], sums[at]
        count += sums[at] >= min_score
    return kept[:count], sums[:count], heap[0]
