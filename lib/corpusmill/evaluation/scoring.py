"""Scoring systems against one set of judgments."""

from collections.abc import Iterable, Set
from dataclasses import dataclass

import numpy as np

from corpusmill.evaluation.measures import Measures, Values, is_count
from corpusmill.evaluation.outcome import Outcome, curves
from corpusmill.evaluation.qrels import Qrels
from corpusmill.evaluation.runs import Results, trec_order
from corpusmill.evaluation.significance import paired_t_test
from corpusmill.store.records import Json


@dataclass(frozen=True)
class Scores:
    """One system on every judged topic, in the order of the qrels."""

    summary: Values
    values: dict[str, Values]
    outcomes: dict[str, Outcome]

    def curves(self) -> Json:
        return curves(list(self.outcomes.values()))

    def per_topic(self, with_curves: bool) -> Json:
        return {
            topic: {**values, "curves": curves([self.outcomes[topic]])} if with_curves else values
            for topic, values in self.values.items()
        }

    def p_values(self, baseline: "Scores") -> Values:
        return {
            name: paired_t_test(*([v[name] for v in s.values.values()] for s in (self, baseline)))
            for name in self.summary
            if not is_count(name)
        }


@dataclass(frozen=True)
class Evaluator:
    qrels: Qrels
    measures: Measures
    documents: int | None = None
    absent: Set[str] = frozenset()
    """Judged documents that are not among the `documents`."""

    def score(self, run: Iterable[tuple[str, Results]], depth: int | None = None) -> Scores:
        """Only one topic's results are held at a time. A topic that never comes has none."""
        scored = {
            topic: self._topic(topic, trec_order(results)[:depth])
            for topic, results in run
            if topic in self.qrels
        }
        scored = {topic: scored.get(topic) or self._topic(topic, []) for topic in self.qrels}
        values = {topic: pair[0] for topic, pair in scored.items()}
        outcomes = {topic: pair[1] for topic, pair in scored.items()}
        return Scores(self.measures.summary(list(values.values())), values, outcomes)

    def _topic(self, topic: str, ranked: list[str]) -> tuple[Values, Outcome]:
        relevant = {name for name, gain in self.qrels[topic].items() if gain > 0}
        ranks = np.flatnonzero([name in relevant for name in ranked]) + 1
        absent = len(relevant & self.absent)
        outcome = Outcome(ranks, len(ranked), len(relevant), self.documents, absent)
        return self.measures.of(ranked, self.qrels[topic], outcome), outcome
