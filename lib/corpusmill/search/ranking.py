"""Ranking documents under one model, one set of field weights and one prior."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in
from corpusmill.index.reader import IndexReader
from corpusmill.search.anchors import ANCHOR, Anchors
from corpusmill.search.lists import postings_of, scored_list
from corpusmill.search.prior import PagerankPrior
from corpusmill.search.query import Unit, parse_ranked
from corpusmill.search.similarity import Similarity
from corpusmill.search.snippets import snippet
from corpusmill.search.top_k import Step, Weighted, add_list, kth_best, score_all, score_best
from corpusmill.store.records import Json

if TYPE_CHECKING:
    from corpusmill.search.boolean import BooleanQuery

_LISTED = ("id", "title", "url")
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
    hits: list[Hit] = []
    step = _HITS_AT_ONCE + (k or len(documents))  # any number may tie with the last
    for first in range(0, len(documents), step):
        numbers = documents[first : first + step].tolist()
        cells = index.cells(_LISTED, numbers)
        listed = zip(cells, scores[first : first + step].tolist(), numbers, strict=True)
        hits += [Hit(id, score, title, url or None, n) for (id, title, url), score, n in listed]
        hits = sorted(hits, key=lambda hit: (-hit.score, hit.id))[:k]
    return hits


@dataclass
class Ranking:
    model: Similarity
    prior: PagerankPrior | None
    anchors: Callable[[], Anchors]
    _asked: int = 0
    _step: Step = add_list

    def top(self, query: str, k: int | None, boolean: bool = False) -> list[Hit]:
        """The best k documents, or all that match; equal scores in the order of ids."""
        return self._answer(query, k, boolean)[1]

    def results(
        self, query: str, k: int | None, boolean: bool, snippets: bool, explain: bool
    ) -> list[Json]:
        units, hits = self._answer(query, k, boolean)
        results, documents = [hit.as_json() for hit in hits], [hit.document for hit in hits]
        if snippets:
            terms = {term for unit in units for phrase in unit for term in phrase}
            for result, text in zip(results, self.model.index.texts(documents), strict=True):
                result |= snippet(self.model.index.analyzer, terms, text)
        if explain:
            parts = self._explained(units, np.sort(np.array(documents, np.int64)))
            for result, document in zip(results, documents, strict=True):
                result["explanation"] = parts[document]
        return results

    def like(self, id: str, k: int) -> list[Json]:
        """With a document's own terms as the query."""
        index = self.model.index
        terms = index.terms_of(index.find(id))
        units = Counter[Unit]({((term,),): tf for term, tf in terms.items() if not term[1]})
        hits = self._ranked(units, k + 1, None)
        return [hit.as_json() for hit in hits if hit.id != id][:k]

    def matching(self, query: str) -> "BooleanQuery":
        from corpusmill.search.boolean import BooleanQuery  # a ranked query needs no parser

        fields = tuple(np.flatnonzero(self.model.weights).tolist())
        return BooleanQuery(self.model.index, self.anchors, fields, query)

    def _answer(self, query: str, k: int | None, boolean: bool) -> tuple[Counter[Unit], list[Hit]]:
        if boolean:
            matching = self.matching(query)
            return matching.units, self._ranked(matching.units, k, matching.documents())
        units = parse_ranked(self.model.index.analyzer, query)
        return units, self._ranked(units, k, None)

    def _lists(self, units: Counter[Unit]) -> dict[Unit, Weighted]:
        """The rarest first: an order that suits skipping, and is the same for any segments."""
        lists = {unit: scored_list(self.model, unit) for unit in units}
        order = sorted((scored.df, unit) for unit, scored in lists.items() if scored.df)
        norm = 1.0
        if self.model.name == "cosine":
            norm = math.hypot(*(units[unit] * lists[unit].idf for _, unit in order)) or 1.0
        return {unit: (lists[unit], units[unit] / norm) for _, unit in order}

    def _ranked(self, units: Counter[Unit], k: int | None, within: Array | None) -> list[Hit]:
        lists = list(self._lists(units).values())
        if k is None or within is not None:
            documents, scores = score_all(lists)
        else:
            bonus = self.prior.bound if self.prior else 0.0
            documents, scores = score_best(lists, min(k, 1 << 62), bonus, self._counted_step())
        if within is not None:
            (found, at), gains = places_in(documents, within), scores
            documents, scores = within, np.zeros(len(within))
            scores[found] = gains[at]
        if self.prior:
            scores = scores + self.prior.of(documents)
        if k is not None and len(scores) > k:
            kept = scores >= kth_best(scores, k)
            documents, scores = documents[kept], scores[kept]
        return best_hits(self.model.index, documents, scores, k)

    def _counted_step(self) -> Step:
        self._asked += 1
        if self._asked == _QUERIES_BEFORE_COMPILING:
            from corpusmill.search import merge

            self._step = merge.add_list
        return self._step

    def _explained(self, units: Counter[Unit], documents: Array) -> dict[int, list[Json]]:
        """The parts of each score, which sum to it."""
        parts: dict[int, list[Json]] = {document: [] for document in documents.tolist()}
        names = [*self.model.index.fields, ANCHOR]
        for unit, (scored, factor) in self._lists(units).items():
            postings, tf = postings_of(self.model, unit), dict[int, Json]()
            held = postings.take(places_in(documents, postings.documents)[0])
            for document, field, count in zip(*(column.tolist() for column in held), strict=True):
                counts = tf.setdefault(document, {})
                counts[names[field]] = counts.get(names[field], 0) + count
            spelled = " | ".join(" ".join(word for word, _ in phrase) for phrase in unit)
            shared = {"part": spelled, "query_tf": units[unit], "df": scored.df, "idf": scored.idf}
            listed, scores = self.model.scores(held, scored.idf)
            for document, score in zip(listed.tolist(), scores.tolist(), strict=True):
                parts[document].append(shared | {"tf": tf[document], "score": factor * score})
        if self.prior:
            for document, score in zip(parts, self.prior.of(documents).tolist(), strict=True):
                parts[document].append({"part": "prior:pagerank", "score": score})
        return parts
