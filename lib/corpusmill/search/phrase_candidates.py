"""The documents that may hold a word sequence. The index only narrows, and never decides."""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment
from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.phrases import holding_all, infos_by_unit

_MOST_WORDS_LOOKED_UP = 8
"""The longest ones, which tend to be rare. So a long phrase costs no more than a short one."""
_MOST_LISTS_READ = 3
"""After the rarest few words, another list seldom removes a document."""


def candidate_rows(index: IndexReader, words: list[str]) -> Iterator[tuple[int, Segment, Array]]:
    """Yield a segment's first document, itself, and its live rows that may hold all the words."""
    longest = sorted(dict.fromkeys(words), key=len, reverse=True)[:_MOST_WORDS_LOOKED_UP]
    by_word = [infos_by_unit(index, terms) for terms in _listed_terms(index, longest)]
    if not by_word:
        for first, segment in index.segments:
            yield first, segment, np.flatnonzero(segment.live())
        return
    for unit in sorted(set.intersection(*map(set, by_word))):
        documents = holding_all(index, [infos[unit] for infos in by_word], _MOST_LISTS_READ)
        yield from index.segments.split(documents)


def _listed_terms(index: IndexReader, words: list[str]) -> list[tuple[Term, ...]]:
    """Return the terms, in all languages, of each word whose every occurrence has a posting."""
    analyzers = list(index.analyzer.by_language(index.languages)) or [index.analyzer]
    by_analyzer = [analyzer.term_list(words) for analyzer in analyzers]
    by_word = [tuple(set(terms)) for terms in zip(*by_analyzer, strict=True)]
    if index.analyzer.index.stop_postings:
        return by_word
    return [terms for terms in by_word if not any(stop for _, stop in terms)]
