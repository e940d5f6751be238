"""MaxScore for many queries in one call, over `WeighedLists` and a `LanguageFilter`.

A clause has one or more lists in a row, and a document counts in the first of them that has it.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import (
    Bytes,
    Floats,
    FloatsOut,
    Int32s,
    Int32sOut,
    Int64s,
    Matrix,
    kernel,
    subroutine,
)
from corpusmill.search.batch.lists import FIRST_BIT, SHIFT, START, STOP
from corpusmill.search.kernels import gallop, push
from corpusmill.search.top_k import ROUNDING

LANGUAGES, CLAUSE, OVERRIDES = range(4, 7)
"""The columns after those of a list's layout: its start in `accepted`, the number of its clause,
and whether it may share documents with the next list."""

_BLOCK = 256


@kernel
def measure_lists(
    documents: Int32s, weights: Floats, codes: Int32s, accepted: Bytes, lists: Matrix, k: int
) -> tuple[Array, Array, Array]:
    """Return what each list adds to df, its best weight, and one that k documents reach, or 0.

    The best weight is negative if no document counts in the list.
    """
    df, best, kth = np.empty(len(lists), np.int64), np.empty(len(lists)), np.empty(len(lists))
    overridden = 0
    for n in range(len(lists)):
        own, start, stop = lists[n, LANGUAGES], lists[n, START], lists[n, STOP]
        heap = np.zeros(min(k + overridden, stop - start + 1))
        count, most, least = 0, -1.0, 0.0
        for at in range(start, stop):
            if accepted[np.uint64(own + codes[np.uint64(documents[np.uint64(at)])])]:
                count, weight = count + 1, weights[np.uint64(at)]
                if weight > least or most < 0:
                    push(heap, weight)
                    most, least = max(most, weight), heap[0]
        overridden = 0
        if lists[n, OVERRIDES]:
            place, end = lists[n + 1, START], lists[n + 1, STOP]
            for at in range(start, stop):
                place = gallop(documents[:end], place, documents[at])
                if place < end and documents[place] == documents[at]:
                    overridden += accepted[own + codes[documents[at]]]
        df[n], best[n], kth[n] = count - overridden, most, least
    return df, best, kth


@kernel
def best_documents(
    documents: Int32s,
    weights: Floats,
    bits: Int64s,
    first_places: Int32s,
    codes: Int32s,
    accepted: Bytes,
    lists: Matrix,
    idf: Floats,
    boosts: Floats,
    max_scores: Floats,
    kth_scores: Floats,
    first_lists: Int64s,
    k: int,
    enough: int,
    found: Int32sOut,
    scores: FloatsOut,
) -> Array:
    """Write the best k of each query and all that tie with them, and return their offsets.

    A query has the lists from one of `first_lists` to the next, in the order in which scores are
    summed. It stops after the query with which it has found `enough`.

    Each list leads in turn. A block of its documents is thinned by the bits of the later lists,
    and only those that can still reach the k-th best score are looked up in them.
    """
    offsets, size, heap = np.zeros(len(first_lists), np.int64), 0, np.empty(k)
    bounds, block, ceilings = np.empty(len(lists) + 1), np.empty(_BLOCK, np.int64), np.empty(_BLOCK)
    for query in range(len(first_lists) - 1):
        first, end = first_lists[query], first_lists[query + 1]
        threshold = _set_bounds(lists, max_scores, kth_scores, first, end, bounds)
        for at in range(k):
            heap[at] = threshold

        for lead in range(first, end):
            after = lead + 1
            while after < end and lists[after, CLAUSE] == lists[lead, CLAUSE]:
                after += 1
            boost, factor = boosts[lead], idf[lead]
            for start in range(lists[lead, START], lists[lead, STOP], _BLOCK):
                min_score = heap[0] * (1 - ROUNDING)
                if max_scores[lead] + bounds[after] < min_score:
                    break
                # Whether a document stays cannot be predicted: it is written, and counted or not.
                count, needed = 0, min_score - bounds[after]
                for at in range(start, min(start + _BLOCK, lists[lead, STOP])):
                    ceiling = boost * factor * weights[np.uint64(at)]
                    block[np.uint64(count)], ceilings[np.uint64(count)] = at, ceiling
                    count += ceiling >= needed
                for n in range(after, end):
                    before, count, needed = count, 0, min_score - bounds[n + 1]
                    first_bit, shift, gain = lists[n, FIRST_BIT], lists[n, SHIFT], max_scores[n]
                    for i in range(before):
                        at = block[np.uint64(i)]
                        bit = first_bit + (documents[np.uint64(at)] >> shift)
                        ceiling = ceilings[np.uint64(i)]
                        ceiling += gain * (bits[np.uint64(bit >> 6)] >> (bit & 63) & 1)
                        block[np.uint64(count)], ceilings[np.uint64(count)] = at, ceiling
                        count += ceiling >= needed

                for i in range(count):
                    document = documents[block[i]]
                    code = codes[document]
                    if not accepted[lists[lead, LANGUAGES] + code]:
                        continue
                    score, clause = boost * (factor * weights[block[i]]), -1
                    for n in range(after, end):
                        if lists[n, CLAUSE] != clause and accepted[lists[n, LANGUAGES] + code]:
                            at = _place_in(lists, n, documents, bits, first_places, document)
                            if at >= 0:
                                score += boosts[n] * (idf[n] * weights[at])
                                clause = lists[n, CLAUSE]
                    is_new = score >= heap[0]
                    for n in range(first, lead):
                        if is_new and accepted[lists[n, LANGUAGES] + code]:
                            is_new = (
                                _place_in(lists, n, documents, bits, first_places, document) < 0
                            )
                    if is_new:
                        found[size], scores[size] = document, score
                        size += 1
                        push(heap, score)

        kept = offsets[query]
        for at in range(offsets[query], size):
            found[kept], scores[kept] = found[at], scores[at]
            kept += scores[at] >= heap[0]
        offsets[query + 1] = size = kept
        if size >= enough:
            return offsets[: query + 2]
    return offsets


@subroutine
def _set_bounds(
    lists: Array, max_scores: Array, kth_scores: Array, first: int, end: int, bounds: Array
) -> float:
    """Fill `bounds` with the most that the lists from each on add.

    Return a score that k documents reach.
    """
    threshold, later_clauses, bounds[end] = 0.0, 0.0, 0.0
    for n in range(end - 1, first - 1, -1):
        if n + 1 < end and lists[n, CLAUSE] != lists[n + 1, CLAUSE]:
            later_clauses = bounds[n + 1]
        bounds[n] = max(bounds[n + 1], later_clauses + max_scores[n])
        threshold = max(threshold, kth_scores[n])
    return threshold


@subroutine
def _place_in(
    lists: Array, n: int, documents: Array, bits: Array, first_places: Array, document: int
) -> int:
    """Return the place of a document in a list, or -1."""
    bit = lists[n, FIRST_BIT] + (document >> lists[n, SHIFT])
    word = bits[np.uint64(bit >> 6)]
    if not word >> (bit & 63) & 1:
        return -1
    # Each earlier bit of the word stands for a document, or for several.
    at = lists[n, START] + first_places[np.uint64(bit >> 6)] + _ones(word & ~(-1 << (bit & 63)))
    while documents[np.uint64(at)] < document and at + 1 < lists[n, STOP]:
        at += 1
    return at if documents[np.uint64(at)] == document else -1


@subroutine
def _ones(word: int) -> int:
    """Count the bits that are set. The compiler makes one instruction of this loop."""
    count = 0
    while word:
        word, count = word & (word - 1), count + 1
    return count
