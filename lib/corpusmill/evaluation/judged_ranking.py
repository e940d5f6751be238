"""Where one topic's relevant documents were ranked, and the measures and curves that follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpusmill.arrays import Array
from corpusmill.store.records import Json

RECALL_LEVELS = tuple(level / 10 for level in range(11))


@dataclass(frozen=True)
class JudgedRanking:
    ranks: Array
    """The ranks of the relevant documents that were retrieved, ascending from 1."""
    retrieved: int
    relevant: int
    documents: int | None
    """The size of the collection, if it is known."""
    absent: int = 0
    """Relevant documents that are not in the collection: missed, but not among its documents."""

    def at(self, cutoff: int) -> "JudgedRanking":
        ranks = self.ranks[self.ranks <= cutoff]
        return replace(self, ranks=ranks, retrieved=min(self.retrieved, cutoff))

    @property
    def tp(self) -> int:
        return len(self.ranks)

    @property
    def fp(self) -> int:
        return self.retrieved - self.tp

    @property
    def fn(self) -> int:
        return self.relevant - self.tp

    @property
    def tn(self) -> int | None:
        """This is None if the collection's size is unknown, or too small for the run."""
        if self.documents is None:
            return None
        rest = self.documents - (self.relevant - self.absent) - self.fp
        return rest if rest >= 0 else None

    @property
    def accuracy(self) -> float | None:
        if self.tn is None or not self.documents:
            return None
        return (self.tp + self.tn) / self.documents

    def f(self, alpha: float) -> float:
        """F is 1 / (alpha / P + (1 - alpha) / R)."""
        return self.tp / (alpha * self.retrieved + (1 - alpha) * self.relevant) if self.tp else 0.0

    def interpolated_precision(self, recall: float) -> float:
        """Return the best precision once floor(recall x relevant + 0.5) are found, as NIST does."""
        needed = max(int(recall * self.relevant + 0.5), 1)
        precisions = np.arange(1, self.tp + 1) / self.ranks
        return float(precisions[needed - 1 :].max(initial=0))

    @property
    def eleven_point_average(self) -> float:
        return sum(map(self.interpolated_precision, RECALL_LEVELS)) / len(RECALL_LEVELS)

    @property
    def roc_area(self) -> float | None:
        """The fraction of (relevant, other) pairs in the right order; the unretrieved are tied."""
        if self.tn is None:
            return None
        others = self.fp + self.tn
        if not others or not self.relevant:
            return self.tp / max(self.relevant, 1)
        others_above = int((self.ranks - np.arange(1, self.tp + 1)).sum())
        return (self.tp * others - others_above + self.fn * self.tn / 2) / (self.relevant * others)


def curves(rankings: Sequence[JudgedRanking]) -> Json:
    """Average the topics' curves at each rank, and at each level of recall."""
    ranks = np.arange(1, max(ranking.retrieved for ranking in rankings) + 1)
    precision, recall, fallout = np.zeros((3, len(ranks)))
    for ranking in rankings:
        found = np.searchsorted(ranking.ranks, ranks, side="right")
        precision += found / ranks
        recall += found / max(ranking.relevant, 1)
        others = max(ranking.fp + (ranking.tn or 0), 1)
        fallout += (np.minimum(ranks, ranking.retrieved) - found) / others
    has_size = all(ranking.tn is not None for ranking in rankings)
    levels = [[r.interpolated_precision(level) for level in RECALL_LEVELS] for r in rankings]
    return {
        "precision": (precision / len(rankings)).tolist(),
        "recall": (recall / len(rankings)).tolist(),
        "false_positive_rate": (fallout / len(rankings)).tolist() if has_size else None,
        "interpolated_precision": np.mean(levels, axis=0).tolist(),
    }
