"""Scoring systems against one set of judgments."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from corpusmill.evaluation.judged_ranking import JudgedRanking, curves
from corpusmill.evaluation.measures import Measures, Values, is_count
from corpusmill.evaluation.qrels import Qrels
from corpusmill.evaluation.runs import Results, trec_order
from corpusmill.store.records import Json


@dataclass(frozen=True)
class Scores:
    """One system on every judged topic, in the order of the qrels."""

    summary: Values
    values: dict[str, Values]
    rankings: dict[str, JudgedRanking]

    def by_topic(self, measure: str) -> list[float | None]:
        return [values[measure] for values in self.values.values()]

    def curves(self) -> Json:
        return curves(list(self.rankings.values()))

    def per_topic(self, with_curves: bool) -> Json:
        return {
            topic: {**values, "curves": curves([self.rankings[topic]])} if with_curves else values
            for topic, values in self.values.items()
        }

    def p_values(self, baseline: "Scores") -> Values:
        return {
            name: paired_t_test(self.by_topic(name), baseline.by_topic(name))
            for name in self.summary
            if not is_count(name)
        }


@dataclass(frozen=True)
class Evaluator:
    """Scores runs against one set of judgments."""

    qrels: Qrels
    measures: Measures
    documents: int | None = None
    """The size of the collection, if it is known."""
    absent: Set[str] = frozenset()
    """Judged documents that are not among the `documents`."""

    def score(self, run: Iterable[tuple[str, Results]], depth: int | None = None) -> Scores:
        """Score a run, holding one topic's results at a time. A topic that it lacks has none."""
        scored = {
            topic: self._topic(topic, trec_order(results)[:depth])
            for topic, results in run
            if topic in self.qrels
        }
        values, rankings = {}, {}
        for topic in self.qrels:
            values[topic], rankings[topic] = scored.get(topic) or self._topic(topic, [])
        return Scores(self.measures.summary(list(values.values())), values, rankings)

    def _topic(self, topic: str, ranked: list[str]) -> tuple[Values, JudgedRanking]:
        relevant = {name for name, gain in self.qrels[topic].items() if gain > 0}
        ranks = np.flatnonzero([name in relevant for name in ranked]) + 1
        absent = len(relevant & self.absent)
        ranking = JudgedRanking(ranks, len(ranked), len(relevant), self.documents, absent)
        return self.measures.for_topic(ranked, self.qrels[topic], ranking), ranking


def paired_t_test(ours: Sequence[float | None], theirs: Sequence[float | None]) -> float | None:
    """Return the two-sided p-value, or None for a single topic or a measure without a value."""
    from scipy.stats import ttest_1samp

    differences = np.array(ours, dtype=float) - np.array(theirs, dtype=float)
    if len(differences) < 2 or np.isnan(differences).any():
        return None
    if np.ptp(differences) < 1e-12:  # t is 0 / 0, or infinite
        return float(abs(differences[0]) < 1e-12)
    return float(ttest_1samp(differences, 0).pvalue)
