"""RM3: mixing a query with the commonest terms of its best documents, as Anserini does."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import islice

from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Clause, Languages
from corpusmill.search.hits import Hit
from corpusmill.search.settings import SearchSettings

_TERM_CHARACTERS = range(2, 21)
_MOST_DF_SHARE = 0.1
_KEPT = 1 << 14


class RM3:
    def __init__(self, index: IndexReader, settings: SearchSettings, languages: Languages) -> None:
        self._index, self._languages = index, languages
        self.documents, self._terms = settings.rm3_documents, settings.rm3_terms
        self._query_weight = settings.rm3_query_weight
        self._model_of = lru_cache(_KEPT)(self._document_model)
        self._is_informative = lru_cache(_KEPT)(self._check_term)

    def expand(
        self, query: Mapping[Clause, float], best: list[Hit]
    ) -> tuple[dict[Clause, float], dict[Clause, float]]:
        """Return the query's own share of each clause, and the whole mixture, which sums to 1."""
        relevance: dict[Term, float] = {}
        source: dict[Term, int] = {}
        for hit in best:
            for term, share in self._model_of(hit.document).items():
                source.setdefault(term, hit.document)
                relevance[term] = relevance.get(term, 0) + share * hit.score
        kept = [term for term in _heaviest_first(relevance)[: self._terms] if relevance[term] > 0]
        query_weight = self._query_weight if kept else 1.0
        words = sum(query.values())
        own = {clause: query_weight * n / words for clause, n in query.items()}
        mixed, total = dict(own), sum(relevance[term] for term in kept)
        for term in kept:
            clause = self._clause_of(term, source[term], query)
            mixed[clause] = mixed.get(clause, 0) + (1 - query_weight) * relevance[term] / total
        return own, {clause: weight for clause, weight in mixed.items() if weight}

    def _clause_of(self, term: Term, document: int, query: Iterable[Clause]) -> Clause:
        """Return the query's clause that has the term in the document's language, or a new one."""
        for clause in query:
            for reading in clause.readings:
                if term in reading.single_terms and reading.applies_to(
                    self._index.analyzed_as(document)
                ):
                    return clause
        return Clause.of_term(term, self._languages)

    def _document_model(self, document: int) -> dict[Term, float]:
        tf = self._index.terms_of(document)
        kept = list(islice(filter(self._is_informative, _heaviest_first(tf)), self._terms))
        total = sum(tf[term] for term in kept)
        return {term: tf[term] / total for term in kept}

    def _check_term(self, term: Term) -> bool:
        spelling, is_stop = term
        if is_stop or len(spelling) not in _TERM_CHARACTERS:
            return False
        df = self._index.term_stats(term).df
        if df > _MOST_DF_SHARE * self._index.documents:
            return False
        # In a German page with some English, `the` is a term, and a rare one.
        return not self._index.languages or 2 * self._index.term_stats((spelling, True)).df < df


def _heaviest_first(weights: Counter[Term] | dict[Term, float]) -> list[Term]:
    """Sort terms by falling weight, and equal ones by their spelling."""
    return sorted(sorted(weights), key=weights.__getitem__, reverse=True)
