"""How likely each language is to be that of a query, by naive Bayes over the documents."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from corpusmill.arrays import Array
from corpusmill.index.document_languages import LANGUAGE_NUMBERS, language_number
from corpusmill.index.language_rules import rules_of
from corpusmill.search.clauses import Clause
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.scorers import scorer_of
from corpusmill.text.languages import UNKNOWN
from corpusmill.text.words import words

SMOOTHING = 0.3
"""A term's share of all documents counts this much beside its share of a language's."""
STOP_WORD_LOG_ODDS = 3.0
_KEPT = 1 << 14


class QueryLanguage:
    def __init__(self, similarity: Similarity, languages: list[str]) -> None:
        self._similarity, self._index, self._languages = similarity, similarity.index, languages
        self._sizes = np.array([self._index.languages[code] for code in languages])
        self._place = np.full(LANGUAGE_NUMBERS, len(languages), np.int16)
        self._place[list(map(language_number, languages))] = np.arange(len(languages))
        self._of_clause = lru_cache(_KEPT)(self._log_likelihoods)
        self._of_word = lru_cache(_KEPT)(self._stop_word_evidence)

    @classmethod
    def if_several(cls, similarity: Similarity) -> "QueryLanguage | None":
        known = sorted(
            code for code, n in similarity.index.languages.items() if n and code != UNKNOWN
        )
        return cls(similarity, known) if len(known) > 1 else None

    def chances(self, query: str, clauses: list[Clause]) -> Callable[[Array], Array]:
        """Return a function from sorted documents to the chance that their language is the query's.

        A document in an unknown language gets that of the likeliest.
        """
        typed = words(query, self._index.analyzer.text)
        evidence = [*map(self._of_clause, clauses), *map(self._of_word, typed)]
        log_odds = sum(evidence, np.log(self._sizes))
        odds = np.append(np.exp(log_odds - log_odds.max()), 1)
        chances = odds / odds[:-1].sum()
        return lambda documents: chances[self._places_of(documents)]

    def _places_of(self, documents: Array) -> Array:
        return self._place[self._index.language_numbers(documents)]

    def _log_likelihoods(self, clause: Clause) -> Array:
        documents, _ = scorer_of(self._similarity, clause).competitive(0)
        if not len(documents):  # the term is only in fields that are not searched
            return np.zeros(len(self._sizes))
        df = np.bincount(self._places_of(documents), minlength=len(self._sizes) + 1)[:-1]
        overall = len(documents) / self._index.documents
        return np.log((1 - SMOOTHING) * df / self._sizes + SMOOTHING * overall)

    def _stop_word_evidence(self, word: str) -> Array:
        is_stop = [word in rules_of(code).stop_words for code in self._languages]
        return STOP_WORD_LOG_ODDS * np.array(is_stop)
