"""From scored documents to hits, and what every kind of ranker does with those."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from typing import NamedTuple

from corpusmill.arrays import Array
from corpusmill.index.reader import IndexReader
from corpusmill.search.clauses import Clause, patterns_in
from corpusmill.search.snippets import snippet
from corpusmill.search.top_k import keep_best
from corpusmill.store.records import Json

_HIT_FIELDS = ("id", "title", "url")
_HITS_AT_ONCE = 1000


class Hit(NamedTuple):
    id: str
    score: float
    title: str
    url: str | None
    document: int

    def as_json(self) -> Json:
        return {"id": self.id, "score": self.score, "title": self.title, "url": self.url}


Top = Callable[[int | None], list[Hit]]
"""Gives the best k hits, or all that match; equal scores in the order of ids."""


class Ranked(NamedTuple):
    """The hits of one query of a batch, best first."""

    ids: list[str]
    scores: Array


class Search(NamedTuple):
    """A query that a ranker has read."""

    top: Top
    highlighted: Callable[[], Collection[Clause]]
    explain: Callable[[list[Hit]], list[list[Json]]]
    """Gives the parts of each hit's score, which sum to it."""
    expanded_query: Callable[[], list[Json]] | None = None


class Ranker(ABC):
    index: IndexReader
    """The one that numbers its hits."""

    @abstractmethod
    def prepare(self, query: str, boolean: bool) -> Search: ...

    def top(
        self, query: str, k: int | None, boolean: bool = False, per_host: int | None = None
    ) -> list[Hit]:
        return _limited(self.prepare(query, boolean).top, k, per_host)

    def top_of_each(self, queries: list[str], k: int) -> Iterator[Ranked] | None:
        """Rank as `top` does for each query. Return None if taking many at once gains nothing."""
        return None

    def results(
        self,
        query: str,
        k: int | None,
        *,
        boolean: bool,
        per_host: int | None,
        columns: list[str],
        snippets: bool,
        explain: bool,
    ) -> list[Json]:
        """Search, and return the hits as the API gives them."""
        search = self.prepare(query, boolean)
        hits = _limited(search.top, k, per_host)
        results, documents = [hit.as_json() for hit in hits], [hit.document for hit in hits]
        additions: list[list[Json]] = []
        if columns:
            from corpusmill.search.stored_fields import StoredFields  # it takes time to import

            stored = StoredFields(self.index).of_documents(columns, documents)
            additions.append([{"fields": fields} for fields in stored])
        if snippets:
            additions.append(_snippets(self.index, search.highlighted(), documents))
        if explain:
            additions.append([{"explanation": parts} for parts in search.explain(hits)])
        if explain and search.expanded_query is not None:
            additions.append([{"expanded_query": search.expanded_query()}] * len(hits))
        for keys in additions:
            for result, own in zip(results, keys, strict=True):
                result.update(own)
        return results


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


def best_remaining(top: Top, thin: Callable[[list[Hit]], list[Hit]], k: int | None) -> list[Hit]:
    """Search deeper until `thin` leaves k hits, or there are no more."""
    if k is None:
        return thin(top(None))
    depth = k
    while True:
        hits = top(depth)
        kept = thin(hits)
        if len(kept) >= k or len(hits) < depth:
            return kept[:k]
        depth *= 8


def _limited(top: Top, k: int | None, per_host: int | None) -> list[Hit]:
    if per_host is None:
        return top(k)
    return best_remaining(top, partial(_first_of_each_host, per_host), k)


def _first_of_each_host(most: int, hits: list[Hit]) -> list[Hit]:
    """Keep the first hits of each host.

    `www.` makes no other host, and a document without a host is always kept.
    """
    from corpusmill.graph.host_names import reversed_document_host  # it takes time to import

    seen, kept = Counter[str | None](), []
    for hit in hits:
        host = reversed_document_host(hit.id, hit.url)
        host = host and host.removesuffix(".www")
        seen[host] += 1
        if host is None or seen[host] <= most:
            kept.append(hit)
    return kept


def _snippets(index: IndexReader, clauses: Collection[Clause], documents: list[int]) -> list[Json]:
    languages = map(index.analyzed_as, documents)
    return [
        snippet(index.analyzer.in_language(language), patterns_in(clauses, language), text)
        for language, text in zip(languages, index.texts(documents), strict=True)
    ]
