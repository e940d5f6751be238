"""Ranking documents under one model, one set of field weights and one prior."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in
from corpusmill.index.reader import IndexReader
from corpusmill.search.anchors import ANCHOR, Anchors
from corpusmill.search.clauses import Clause, patterns_in
from corpusmill.search.prior import PagerankPrior
from corpusmill.search.query import QueryParser
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.scorers import clause_matches, score_matches, scorer_of
from corpusmill.search.snippets import snippet
from corpusmill.search.top_k import Boosted, Step, add_list, keep_best, score_all, score_best
from corpusmill.store.records import Json

if TYPE_CHECKING:
    from corpusmill.search.boolean import BooleanQuery

_HIT_FIELDS = ("id", "title", "url")
_HITS_AT_ONCE = 1000
_QUERIES_BEFORE_COMPILING = 500
"""Loading the kernel takes about a second, which so many queries have lost without it."""


class Hit(NamedTuple):
    id: str
    score: float
    title: str
    url: str | None
    document: int

    def as_json(self) -> Json:
        return {"id": self.id, "score": self.score, "title": self.title, "url": self.url}


def best_hits(index: IndexReader, documents: Array, scores: Array, k: int | None) -> list[Hit]:
    """Look up the best k documents, or all. Equal scores are in the order of ids."""
    documents, scores = keep_best(documents, scores, k)
    hits: list[Hit] = []
    step = _HITS_AT_ONCE + (k or len(documents))  # any number may tie with the last
    for first in range(0, len(documents), step):
        numbers = documents[first : first + step].tolist()
        stored = index.stored_fields(_HIT_FIELDS, numbers)
        listed = zip(stored, scores[first : first + step].tolist(), numbers, strict=True)
        hits += [Hit(id, score, title, url or None, n) for (id, title, url), score, n in listed]
        hits = sorted(hits, key=lambda hit: (-hit.score, hit.id))[:k]
    return hits


def as_results(
    index: IndexReader,
    hits: list[Hit],
    highlighted: Collection[Clause] | None = None,
    explanations: dict[int, list[Json]] | None = None,
) -> list[Json]:
    """Hits as the API returns them. `explanations` go by the number of the document."""
    results = [hit.as_json() for hit in hits]
    if highlighted is not None:
        texts = index.texts([hit.document for hit in hits])
        for result, hit, text in zip(results, hits, texts, strict=True):
            language = index.analyzed_as(hit.document)
            analyzer = index.analyzer.in_language(language)
            result |= snippet(analyzer, patterns_in(highlighted, language), text)
    if explanations is not None:
        for result, hit in zip(results, hits, strict=True):
            result["explanation"] = explanations[hit.document]
    return results


@dataclass
class Ranking:
    similarity: Similarity
    parser: QueryParser
    prior: PagerankPrior | None
    anchors: Callable[[], Anchors]
    _queries: int = 0
    _step: Step = add_list

    @property
    def index(self) -> IndexReader:
        return self.similarity.index

    def top(self, query: str, k: int | None, boolean: bool = False) -> list[Hit]:
        """The best k documents, or all that match; equal scores in the order of ids."""
        return self._search(query, k, boolean)[1]

    def results(
        self, query: str, k: int | None, boolean: bool, snippets: bool, explain: bool
    ) -> list[Json]:
        clauses, hits = self._search(query, k, boolean)
        explanations = self._explain(clauses, hits) if explain else None
        return as_results(self.similarity.index, hits, clauses if snippets else None, explanations)

    def more_like_this(self, id: str, k: int) -> list[Json]:
        """Search with a document's own terms as the query."""
        index = self.similarity.index
        terms = index.terms_of(index.find(id))
        clauses = Counter({Clause.of_term(term): tf for term, tf in terms.items() if not term[1]})
        return as_results(index, [hit for hit in self._rank(clauses, k + 1) if hit.id != id][:k])

    def matching(self, query: str) -> "BooleanQuery":
        from corpusmill.search.boolean import BooleanQuery  # a ranked query needs no parser

        fields = tuple(np.flatnonzero(self.similarity.weights).tolist())
        return BooleanQuery(self.parser, self.anchors, fields, query)

    def _search(
        self, query: str, k: int | None, boolean: bool
    ) -> tuple[Counter[Clause], list[Hit]]:
        if boolean:
            matching = self.matching(query)
            return matching.clauses, self._rank(matching.clauses, k, matching.documents())
        clauses = self.parser.parse(query)
        return clauses, self._rank(clauses, k)

    def _scorers(self, clauses: Counter[Clause]) -> dict[Clause, Boosted]:
        """The rarest come first: an order that suits skipping, and is the same for any segments."""
        scorers = {clause: scorer_of(self.similarity, clause) for clause in clauses}
        order = sorted((scorer.df, clause) for clause, scorer in scorers.items() if scorer.df)
        norm = self.similarity.query_norm([clauses[c] * scorers[c].idf for _, c in order])
        return {clause: (scorers[clause], clauses[clause] / norm) for _, clause in order}

    def _rank(
        self, clauses: Counter[Clause], k: int | None, within: Array | None = None
    ) -> list[Hit]:
        scorers = list(self._scorers(clauses).values())
        if within is not None:
            matched, gains = score_all(scorers)
            found, at = places_in(matched, within)
            documents, scores = within, np.zeros(len(within))
            scores[found] = gains[at]
        elif k is None:
            documents, scores = score_all(scorers)
        else:
            bonus = self.prior.max_score if self.prior else 0.0
            documents, scores = score_best(scorers, min(k, 1 << 62), bonus, self._next_step())
        if self.prior:
            scores = scores + self.prior.scores(documents)
        return best_hits(self.similarity.index, documents, scores, k)

    def _next_step(self) -> Step:
        self._queries += 1
        if self._queries == _QUERIES_BEFORE_COMPILING:
            from corpusmill.search import top_k_kernel

            self._step = top_k_kernel.add_list
        return self._step

    def _explain(self, clauses: Counter[Clause], hits: list[Hit]) -> dict[int, list[Json]]:
        """The parts of each document's score, which sum to it."""
        documents = np.array(sorted(hit.document for hit in hits), np.int64)
        parts: dict[int, list[Json]] = {document: [] for document in documents.tolist()}
        names = [*self.similarity.index.fields, ANCHOR]
        languages = {document: self.similarity.index.analyzed_as(document) for document in parts}
        for clause, (scorer, boost) in self._scorers(clauses).items():
            matches = clause_matches(self.similarity, clause)
            postings = matches.postings
            held = postings.take(places_in(documents, postings.documents)[0])
            tf: dict[int, dict[str, int]] = {}
            for document, field, count in zip(*(column.tolist() for column in held), strict=True):
                counts = tf.setdefault(document, {})
                counts[names[field]] = counts.get(names[field], 0) + count
            common = {"query_tf": clauses[clause], "df": scorer.df, "idf": scorer.idf}
            of_hits = matches._replace(postings=held)
            listed, scores = score_matches(self.similarity, of_hits, scorer.idf)
            for document, score in zip(listed.tolist(), scores.tolist(), strict=True):
                (label,) = (r.label for r in clause.readings if r.applies_to(languages[document]))
                found = {"tf": tf[document], "score": boost * score}
                inexact = {"inexact": True} if document in matches.inexact else {}
                parts[document].append({"part": label} | common | found | inexact)
        if self.prior:
            for document, score in zip(parts, self.prior.scores(documents).tolist(), strict=True):
                parts[document].append({"part": "prior:pagerank", "score": score})
        return parts
