"""The one term that stands for a word whose language is not given."""

import numpy as np

from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term


def usual_term(index: IndexReader, word: str) -> Term:
    """Choose the word's term that is in most documents of the languages that give it that term."""
    commonest_first = sorted(index.languages, key=lambda language: -index.languages[language])
    languages: dict[Term, list[str]] = {}
    for analyzer, own in index.analyzer.by_language(commonest_first).items():
        languages.setdefault(analyzer.term_of(word), []).extend(own)
    if len(languages) <= 1:
        return next(iter(languages), None) or index.analyzer.term_of(word)

    def documents(term: Term) -> int:
        holding = np.unique(index.postings_of(term).documents)
        return int(index.is_in_languages(holding, tuple(languages[term])).sum())

    return max(languages, key=documents)
