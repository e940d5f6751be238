"""Ranking documents by their terms, under one model and one set of options."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in
from corpusmill.search.clauses import Clause
from corpusmill.search.explanation import expanded_query, term_parts
from corpusmill.search.external_fields import Anchors
from corpusmill.search.feedback import RM3
from corpusmill.search.hits import Hit, Ranked, Ranker, Search, best_hits
from corpusmill.search.inner_loops import InnerLoops
from corpusmill.search.prefetch import fetch_postings, look_up_words
from corpusmill.search.query import QueryParser
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.scorers import READ_WHOLE, scorer_of
from corpusmill.search.top_k import (
    Accept,
    Boosted,
    keep_best,
    kth_best,
    score_all,
    score_best,
    scores_at,
)
from corpusmill.search.web.nearness import Nearness
from corpusmill.search.web.passages import MOST_TERMS
from corpusmill.search.web.query_language import QueryLanguage
from corpusmill.store.records import Json

if TYPE_CHECKING:
    from corpusmill.search.boolean import BooleanQuery

_QUERIES_BEFORE_COMPILING = 500
"""Loading the kernels takes about as long as so many queries have lost without them."""
_FULL_STRENGTH = 4.0
"""A query with a term of this strength gets each bonus at its full default weight."""


class Bonus(NamedTuple):
    """What a document gets beside the scores of its terms, such as a prior."""

    name: str
    shares: Callable[[Array], Array]
    """From 0 to 1."""
    weight: float
    is_fixed: bool = False
    """If not, the weight shrinks for a query whose terms weigh little, so as not to swamp them."""

    def scores(self, documents: Array) -> Array:
        return self.weight * self.shares(documents)


class _Plan(NamedTuple):
    weights: Mapping[Clause, float]
    scorers: dict[Clause, Boosted]
    bonuses: list[Bonus]
    """With the weights that they have for this query."""
    nearness: Nearness | None
    within: Array | None
    """The documents that satisfy a Boolean query."""

    def with_bonuses(self, documents: Array, scores: Array) -> tuple[Array, Array]:
        for bonus in self.bonuses if len(documents) else ():
            scores = scores + bonus.scores(documents)
        return documents, scores

    def completed(self, documents: Array, scores: Array, k: int | None) -> tuple[Array, Array]:
        """Complete the scores of terms to full scores, for the best k documents at least."""
        found = self.with_bonuses(documents, scores)
        return self.nearness.added_to(*found, k) if self.nearness else found


@dataclass
class Ranking(Ranker):
    similarity: Similarity
    parser: QueryParser
    anchors: Callable[[], Anchors]
    scope: tuple[int, ...]
    """The fields in which a Boolean query matches."""
    bonuses: list[Bonus] = field(default_factory=list)
    nearness_weight: float = 0.0
    language: QueryLanguage | None = None
    feedback: RM3 | None = None
    where: Accept | None = None
    _queries: int = 0
    _loops: InnerLoops = field(default_factory=InnerLoops)

    def __post_init__(self) -> None:
        self.index = self.similarity.index

    def prepare(self, query: str, boolean: bool) -> Search:
        self._queries += 1
        if self._queries == _QUERIES_BEFORE_COMPILING:
            self._loops = InnerLoops.compiled()
        look_up_words(self.parser, query)
        within = None
        if boolean:
            matching = self.matching(query)
            clauses, within = matching.clauses, matching.documents()
        else:
            clauses = self.parser.parse(query, self.similarity.seeks_other_forms)
        scorers = self._scorers(clauses)
        bonuses = self._bonuses_for(query, scorers)
        plan = _Plan(clauses, scorers, bonuses, self._nearness(clauses, scorers), within)
        expanded = None
        if self.feedback:
            own, mixed = self.feedback.expand(clauses, self._top(plan, self.feedback.documents))
            # The weights now sum to 1, so the scores are those of a single word.
            words = max(clauses.total(), 1)
            bonuses = [each._replace(weight=each.weight / words) for each in bonuses]
            scorers, expanded = self._scorers(mixed), partial(expanded_query, self.index, mixed)
            plan = _Plan(mixed, scorers, bonuses, self._nearness(own, scorers), within)
        top, explain = partial(self._top, plan), partial(self._explain, plan)
        return Search(top, plan.weights.keys, explain, expanded)

    def top_of_each(self, queries: list[str], k: int) -> Iterator[Ranked] | None:
        """Rank as a batch if terms alone decide, and enough queries repay loading the kernels."""
        needs_more = self.bonuses, self.nearness_weight, self.language, self.feedback, self.where
        if any(needs_more) or len(queries) < _QUERIES_BEFORE_COMPILING:
            return None
        from corpusmill.search.batch.queries import rank_each  # a single query starts faster

        self._loops, k = InnerLoops.compiled(), min(k, self.index.documents + 1)
        return rank_each(self.similarity, self.parser, queries, k, self._candidates)

    def _candidates(self, clauses: Mapping[Clause, float], k: int) -> tuple[Array, Array]:
        """Search alone for one query of a batch, and return its best k with all that tie."""
        plan = _Plan(clauses, self._scorers(clauses), [], None, None)
        return keep_best(*self._skipping(plan, k, 0.0), k)

    def more_like_this(self, id: str, k: int) -> list[Json]:
        """Search with a document's own terms as the query."""
        terms = self.index.terms_of(self.index.find(id))
        clauses = {Clause.of_term(term): tf for term, tf in terms.items() if not term[1]}
        hits = self._top(_Plan(clauses, self._scorers(clauses), [], None, None), k + 1)
        return [hit.as_json() for hit in hits if hit.id != id][:k]

    def matching(self, query: str) -> "BooleanQuery":
        from corpusmill.search.boolean import BooleanQuery  # a ranked query needs no parser

        return BooleanQuery(self.parser, self.anchors, self.scope, query, self.where)

    def _scorers(self, weights: Mapping[Clause, float]) -> dict[Clause, Boosted]:
        """Make the scorers, rarest first.

        That order suits skipping, and is the same for any segments.
        """
        fetch_postings(self.index, weights, READ_WHOLE)
        scorers = {clause: scorer_of(self.similarity, clause) for clause in weights}
        order = sorted((scorer.df, clause) for clause, scorer in scorers.items() if scorer.df)
        norm = self.similarity.query_norm([weights[c] * scorers[c].idf for _, c in order])
        return {clause: (scorers[clause], weights[clause] / norm) for _, clause in order}

    def _bonuses_for(self, query: str, scorers: dict[Clause, Boosted]) -> list[Bonus]:
        bonuses = list(self.bonuses)
        if self.language:
            chances = self.language.chances(query, list(scorers))
            bonuses.append(Bonus("language", chances, self.similarity.settings.same_language))
        if not bonuses:
            return []
        strengths = (self.similarity.strength(each.idf) * boost for each, boost in scorers.values())
        share = min(max(strengths, default=1.0) / _FULL_STRENGTH, 1.0)
        return [
            each if each.is_fixed else each._replace(weight=share * each.weight) for each in bonuses
        ]

    def _nearness(
        self, weights: Mapping[Clause, float], scorers: dict[Clause, Boosted]
    ) -> Nearness | None:
        """Make the nearness of the first clauses that have positions, if there are several."""
        if not self.nearness_weight:
            return None
        placed = (
            c for c, weight in weights.items() if weight and c in scorers and c.has_single_terms
        )
        terms = {
            clause: self.nearness_weight * weights[clause] * scorers[clause][0].idf
            for clause in islice(placed, MOST_TERMS)
        }
        if len(terms) < 2:
            return None
        holders = [scorers[clause][0].competitive(0)[0] for clause in terms]
        return Nearness(self.similarity, terms, holders, self._loops)

    def _top(self, plan: _Plan, k: int | None) -> list[Hit]:
        scorers = list(plan.scorers.values())
        if plan.within is not None:
            found = plan.completed(plan.within, scores_at(scorers, plan.within), k)
        elif k is None:
            found = plan.completed(*score_all(scorers, self.where), k)
        elif plan.nearness is None:
            found = plan.with_bonuses(*self._skipping(plan, k, 0.0))
        else:
            found = self._near_ones_first(plan, plan.nearness.candidates, k)
        return best_hits(self.index, *found, k)

    def _near_ones_first(self, plan: _Plan, near: Array, k: int) -> tuple[Array, Array]:
        """Score the documents that can have nearness first, and skip among the others.

        Nearness may add as much as the terms do, so as a bound it would leave nothing to skip.
        But those documents set a threshold, which few of the others reach.
        """
        near = near[self.where(near)] if self.where else near
        documents, scores = plan.completed(near, scores_at(list(plan.scorers.values()), near), k)
        others, gains = self._skipping(plan, k, kth_best(scores, k))
        apart = ~places_in(near, others)[0]
        others, gains = plan.with_bonuses(others[apart], gains[apart])
        return np.append(documents, others), np.append(scores, gains)

    def _skipping(self, plan: _Plan, k: int, threshold: float) -> tuple[Array, Array]:
        scorers, bonus = list(plan.scorers.values()), sum(each.weight for each in plan.bonuses)
        return score_best(
            scorers, min(k, 1 << 62), bonus, self._loops.add_list, self.where, threshold
        )

    def _explain(self, plan: _Plan, hits: list[Hit]) -> list[list[Json]]:
        if not hits:
            return []
        documents = np.array(sorted(hit.document for hit in hits), np.int64)
        parts = term_parts(self.similarity, plan.weights, plan.scorers, documents)
        others = {each.name: each.scores(documents) for each in plan.bonuses}
        if plan.nearness:
            others["nearness"] = plan.nearness.scores(documents)
        for name, scores in others.items():
            for own, score in zip(parts.values(), scores.tolist(), strict=True):
                own.append({"part": name, "score": score})
        return [parts[hit.document] for hit in hits]
