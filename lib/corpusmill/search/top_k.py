"""Summing the scores of clauses: for every document, or only for those that can be among the best.

Both add a document's scores in the order of the clauses, so they agree to the last bit.
"""

from collections.abc import Callable, Sequence

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.postings import NO_DOCUMENTS
from corpusmill.search.scorers import BlockMaxScorer, Scorer

Boosted = tuple[Scorer, float]
"""A scorer, and the positive factor that the query gives it."""
Accept = Callable[[Array], Array]
"""Whether each of some sorted documents may be a hit."""
Step = Callable[..., tuple[Array, Array, float]]

ROUNDING = 1e-9
_MAX_LISTS_TO_SKIP = 64
"""Skipping costs a pass over the candidates for each list, and long queries shed few of them."""


def kth_best(scores: Array, k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if len(scores) >= k else 0.0


def keep_best(documents: Array, scores: Array, k: int | None) -> tuple[Array, Array]:
    """Keep the k best documents and all that tie with them, in the order given."""
    if k is None or len(scores) <= k:
        return documents, scores
    kept = scores >= kth_best(scores, k)
    return documents[kept], scores[kept]


def score_all(scorers: Sequence[Boosted], accept: Accept | None = None) -> tuple[Array, Array]:
    """Return every document that matches a clause, in order, with its score."""
    runs = [(NO_DOCUMENTS, np.empty(0))]
    unmerged = 0
    for scorer, boost in scorers:
        documents, scores = scorer.competitive(0)
        runs.append((documents, boost * scores))
        unmerged += len(documents)
        if unmerged > 4 * len(runs[0][0]):
            runs, unmerged = [_merge(runs)], 0
    return _accepted(accept, *_merge(runs))


def scores_at(scorers: Sequence[Boosted], documents: Array) -> Array:
    """Score some sorted documents, whether they match or not."""
    scores = np.zeros(len(documents))
    for scorer, boost in scorers:
        listed, gains = scorer.competitive(np.inf, documents)
        if len(listed) < len(documents):
            found, at = places_in(documents, listed)
            scores[at] += boost * gains[found]
        else:
            found, at = places_in(listed, documents)
            scores[found] += boost * gains[at]
    return scores


def _accepted(accept: Accept | None, documents: Array, scores: Array) -> tuple[Array, Array]:
    if accept is None:
        return documents, scores
    kept = accept(documents)
    return documents[kept], scores[kept]


def _merge(runs: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    if len(runs) == 1:
        return runs[0]
    documents, scores = map(np.concatenate, zip(*runs, strict=True))
    order = documents.argsort(kind="stable")
    documents = documents[order]
    new = run_starts(documents)
    return documents[new], np.bincount(np.cumsum(new) - 1, scores[order]).astype(float)


def score_best(
    scorers: Sequence[Boosted],
    k: int,
    bonus: float,
    step: Step,
    accept: Accept | None,
    threshold: float,
) -> tuple[Array, Array]:
    """Return sorted candidates for the best k, if a prior may add up to `bonus` to any score.

    This is MaxScore a term at a time, with block maxima. `threshold` is a score that k documents
    are known to reach. A document that cannot reach it is dropped or never read; if a later list
    brings it back, its sum is too low, and so still below the threshold.
    """
    if len(scorers) > _MAX_LISTS_TO_SKIP:
        return score_all(scorers, accept)
    documents, scores = NO_DOCUMENTS, np.empty(0)
    max_scores = [scorer.max_score * boost for scorer, boost in scorers]
    for number, (scorer, boost) in enumerate(scorers):
        rest = bonus + sum(max_scores[number + 1 :])
        if not threshold and isinstance(scorer, BlockMaxScorer):
            threshold = boost * kth_best(_accepted(accept, *scorer.best_blocks(k))[1], k)
        min_score = (threshold * (1 - ROUNDING) - rest) / boost
        listed, gains = _accepted(accept, *scorer.competitive(min_score, documents))
        documents, scores, threshold = step(
            documents, scores, listed, gains, boost, max_scores[number], rest, threshold, k
        )
    return documents, scores


def add_list(
    documents: Array,
    scores: Array,
    listed: Array,
    gains: Array,
    boost: float,
    max_score: float,
    rest: float,
    threshold: float,
    k: int,
) -> tuple[Array, Array, float]:
    """Return the candidates and the threshold after one more list, if later ones can add `rest`."""
    min_score, are_sorted = threshold * (1 - ROUNDING) - rest, True
    if not len(documents):
        documents, scores = listed, boost * gains
    else:
        found, at = places_in(listed, documents)
        scores[found] += boost * gains[at]
        if max_score >= min_score:
            gains = boost * gains
            is_new = gains >= min_score
            is_new[at] = False
            new, are_sorted = is_new.nonzero()[0], False
            documents = np.concatenate((documents, listed.take(new)))
            scores = np.concatenate((scores, gains.take(new)))
    threshold = max(threshold, kth_best(scores[scores >= threshold] if threshold else scores, k))
    kept = (scores >= threshold * (1 - ROUNDING) - rest).nonzero()[0]
    if not are_sorted:
        kept = kept.take(documents.take(kept).argsort(kind="stable"))
    return documents.take(kept), scores.take(kept), threshold
