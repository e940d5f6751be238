"""The documents that may hold a word sequence. The index only narrows, and never decides."""

from collections.abc import Iterator

import numpy as np

from corpusmill.arrays import Array, places_in
from corpusmill.index.postings import ROW_MASK, TermInfo
from corpusmill.index.reader import IndexReader
from corpusmill.index.synonyms import Term
from corpusmill.search.phrases import infos_by_segment

_MOST_WORDS_LOOKED_UP = 8
"""The longest ones, which tend to be rare. So a long phrase costs no more than a short one."""
_MOST_LISTS_READ = 3
"""After the rarest few words, another list seldom removes a document."""


def candidate_rows(index: IndexReader, words: list[str]) -> Iterator[tuple[int, Array]]:
    """The number of each segment, and its sorted live rows that may hold all the words."""
    longest = sorted(dict.fromkeys(words), key=len, reverse=True)[:_MOST_WORDS_LOOKED_UP]
    by_word = [infos_by_segment(index, terms) for terms in _listed_terms(index, longest)]
    for number, segment in enumerate(index.segments):
        if not by_word:
            yield number, np.flatnonzero(segment.live())
        elif all(number in infos for infos in by_word):
            yield number, _rows_with_rarest(index, [infos[number] for infos in by_word])


def _listed_terms(index: IndexReader, words: list[str]) -> list[tuple[Term, ...]]:
    """For each word whose every occurrence has a posting, its terms in the index's languages."""
    analyzers = list(index.analyzer.by_language(index.languages)) or [index.analyzer]
    by_analyzer = [analyzer.term_list(words) for analyzer in analyzers]
    by_word = [tuple(set(terms)) for terms in zip(*by_analyzer, strict=True)]
    if index.analyzer.index.stop_postings:
        return by_word
    return [terms for terms in by_word if not any(stop for _, stop in terms)]


def _rows_with_rarest(index: IndexReader, by_word: list[list[TermInfo]]) -> Array:
    rarest, *others = sorted(by_word, key=lambda infos: sum(info.postings for info in infos))
    documents = np.unique(index.postings(rarest).documents)
    for infos in others[: _MOST_LISTS_READ - 1]:
        if not len(documents):
            break
        holds_word, _ = places_in(np.sort(index.postings(infos).documents), documents)
        documents = documents[holds_word]
    return documents & ROW_MASK
