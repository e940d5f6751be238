"""The step of top-k search, compiled. Only a searcher that has answered many queries loads it."""

import numpy as np

from corpusmill.blocks.jit import Floats, Int64s, inline, kernel
from corpusmill.search.top_k import ROUNDING
from corpusmill.store.arrays import Array


@inline
def _gallop(documents: Array, at: int, wanted: int) -> int:
    """The first place from `at` on that holds `wanted` or more."""
    step = 8
    while at + step < len(documents) and documents[at + step] < wanted:
        at, step = at + step, 2 * step
    while step > 8:
        step >>= 1
        if at + step < len(documents) and documents[at + step] < wanted:
            at += step
    while at < len(documents) and documents[at] < wanted:
        at += 1
    return at


@inline
def _push(heap: Array, score: float) -> None:
    """Replace the smallest."""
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
    factor: float,
    bound: float,
    rest: float,
    floor: float,
    k: int,
) -> tuple[Array, Array, float]:
    """As `top_k.add_list`, for candidates in order. The floor rises as it goes."""
    least = floor * (1 - ROUNDING) - rest
    room = len(documents) + (len(listed) if bound >= least else 0)
    kept, sums, size = np.empty(room, np.int64), np.empty(room), 0
    heap, at, candidate = np.full(min(k, room + 1), floor), 0, 0
    while True:
        waiting = documents[candidate] if candidate < len(documents) else np.iinfo(np.int64).max
        if bound < least:
            at = _gallop(listed, at, waiting)
        while at < len(listed) and listed[at] < waiting and factor * gains[at] < least:
            at += 1
        if at < len(listed) and listed[at] < waiting:
            document, score = listed[at], factor * gains[at]
        elif candidate < len(documents):
            document, score = waiting, scores[candidate]
            candidate += 1
            if at < len(listed) and listed[at] == document:
                score += factor * gains[at]
        else:
            break
        if at < len(listed) and listed[at] == document:
            at += 1
        if score >= least:
            kept[size], sums[size], size = document, score, size + 1
            if score > heap[0]:
                _push(heap, score)
                least = heap[0] * (1 - ROUNDING) - rest
    reaching = sums[:size] >= least
    return kept[:size][reaching], sums[:size][reaching], heap[0]
