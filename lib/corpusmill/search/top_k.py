"""Summing scored lists: for every document, or only for those that can be among the best.

Both add a document's scores in the order of the lists, so they agree to the last bit.
"""

from collections.abc import Callable, Sequence

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.postings import NO_DOCUMENTS
from corpusmill.search.lists import BlockList, ScoredList

Weighted = tuple[ScoredList, float]
"""A list, and the positive factor that the query gives it."""
Step = Callable[..., tuple[Array, Array, float]]

ROUNDING = 1e-9
_MOST_LISTS_TO_SKIP = 64
"""Skipping costs a pass over the candidates for each list, and long queries shed few of them."""


def kth_best(scores: Array, k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if len(scores) >= k else 0.0


def score_all(lists: Sequence[Weighted]) -> tuple[Array, Array]:
    """Every document of the lists, in order, with its score."""
    pieces, waiting = [(NO_DOCUMENTS, np.empty(0))], 0
    for scored, factor in lists:
        documents, scores = scored.reaching(0)
        pieces.append((documents, factor * scores))
        if (waiting := waiting + len(documents)) > 4 * len(pieces[0][0]):
            pieces, waiting = [_summed(pieces)], 0
    return _summed(pieces)


def _summed(pieces: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(pieces) == 1:
        return pieces[0]
    documents, scores = map(np.concatenate, zip(*pieces, strict=True))
    order = documents.argsort(kind="stable")
    new = run_starts(documents := documents[order])
    return documents[new], np.bincount(np.cumsum(new) - 1, scores[order]).astype(float)


def score_best(lists: Sequence[Weighted], k: int, bonus: float, step: Step) -> tuple[Array, Array]:
    """Documents in order, among them all that can be in the best k if any may gain `bonus` more.

    This is MaxScore a term at a time, with block maxima. `floor` is a score that k documents are
    known to reach. A document that cannot reach it is dropped or never read; if a later list brings
    it back, its sum is too low, and so still below the floor.
    """
    if len(lists) > _MOST_LISTS_TO_SKIP:
        return score_all(lists)
    documents, scores, floor = NO_DOCUMENTS, np.empty(0), 0.0
    bounds = [scored.bound * factor for scored, factor in lists]
    for number, (scored, factor) in enumerate(lists):
        rest = bonus + sum(bounds[number + 1 :])
        if not floor and isinstance(scored, BlockList):
            floor = factor * kth_best(scored.promising(k), k)
        listed, gains = scored.reaching((floor * (1 - ROUNDING) - rest) / factor, documents)
        documents, scores, floor = step(
            documents, scores, listed, gains, factor, bounds[number], rest, floor, k
        )
    return documents, scores


def add_list(
    documents: Array,
    scores: Array,
    listed: Array,
    gains: Array,
    factor: float,
    bound: float,
    rest: float,
    floor: float,
    k: int,
) -> tuple[Array, Array, float]:
    """The candidates and the floor after one more list, when later lists can add `rest`."""
    least = floor * (1 - ROUNDING) - rest
    found, at = places_in(listed, documents)
    scores[found] += factor * gains[at]
    if bound >= least:
        new = (gains := factor * gains) >= least
        new[at] = False
        documents = np.concatenate((documents, listed[new]))
        scores = np.concatenate((scores, gains[new]))
    floor = max(floor, kth_best(scores[scores >= floor], k))
    kept = np.flatnonzero(scores >= floor * (1 - ROUNDING) - rest)
    kept = kept[documents[kept].argsort(kind="stable")]
    return documents[kept], scores[kept], floor
