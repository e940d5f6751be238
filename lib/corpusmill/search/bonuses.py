"""What a document gets beside the scores of its terms. It is worked out only where it matters."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from corpusmill.arrays import Array
from corpusmill.search.top_k import ROUNDING, kth_best

_TRIED_FIRST = 30
"""So many more documents than k are scored in full, to learn what the best k reach."""


class Bonus(Protocol):
    """It is never negative. Its methods take one or more sorted documents."""

    @property
    def name(self) -> str: ...

    @property
    def max_score(self) -> float: ...

    def bounds(self, documents: Array) -> Array:
        """The most that each can get. This is cheaper to know than its score."""

    def scores(self, documents: Array) -> Array: ...


class StaticBonus(NamedTuple):
    name: str
    max_score: float
    shares: Callable[[Array], Array]
    """From 0 to 1."""

    def bounds(self, documents: Array) -> Array:
        return np.full(len(documents), self.max_score)

    def scores(self, documents: Array) -> Array:
        return self.max_score * self.shares(documents)


def with_bonuses(
    documents: Array, scores: Array, bonuses: Sequence[Bonus], k: int | None
) -> tuple[Array, Array]:
    """Full scores of all the sorted documents, or of some among which are the best k."""
    if k is None or not bonuses or len(documents) <= k + _TRIED_FIRST:
        for bonus in bonuses if len(documents) else ():
            scores = scores + bonus.scores(documents)
        return documents, scores
    bounds = [bonus.bounds(documents) for bonus in bonuses]
    ceilings = sum(bounds, scores)
    tried = np.sort(np.argpartition(ceilings, -k - _TRIED_FIRST)[-k - _TRIED_FIRST :])
    first = with_bonuses(documents[tried], scores[tried], bonuses, None)
    threshold = kth_best(first[1], k) * (1 - ROUNDING)

    ceilings[tried] = -1
    rest = np.flatnonzero(ceilings >= threshold)
    scores = scores[rest]
    for number, bonus in enumerate(bonuses):
        if len(rest):
            scores = scores + bonus.scores(documents[rest])
            kept = sum((later[rest] for later in bounds[number + 1 :]), scores) >= threshold
            rest, scores = rest[kept], scores[kept]
    return np.append(first[0], documents[rest]), np.append(first[1], scores)
