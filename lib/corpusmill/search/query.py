"""Parsing a ranked query into clauses. Any text is a valid query."""

import re
from collections import Counter
from collections.abc import Iterator

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.synonyms import Phrase, Term
from corpusmill.text.words import normalise, well_formed

Clause = tuple[Phrase, ...]
"""Synonymous phrases, which score as one term. Most clauses are one phrase of one term."""

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def parse_ranked(analyzer: Analyzer, query: str) -> Counter[Clause]:
    """Count the clauses of a query. A run of Han characters is a phrase."""
    parts = [query]
    if analyzer.text.tokenizer == "unicode" and not query.isascii():
        parts = re.split(f"([{HAN}]{{2,}})", normalise(well_formed(query), analyzer.text.keep_case))
    clauses = [
        clause for part in parts[::2] for clause in _with_synonyms(analyzer, analyzer.analyze(part))
    ]
    for run in parts[1::2]:
        if phrase := tuple(analyzer.analyze(run)):
            clauses.append(analyzer.synonyms.phrases.get(phrase, (phrase,)))
    return without_stop_words(clauses)


def is_stop_clause(clause: Clause) -> bool:
    return all(stop for phrase in clause for _, stop in phrase)


def without_stop_words(clauses: list[Clause]) -> Counter[Clause]:
    """Count the clauses. Stop words are left out unless the query has nothing else."""
    content = [clause for clause in clauses if not is_stop_clause(clause)]
    return Counter(content or clauses)


def _with_synonyms(analyzer: Analyzer, terms: list[Term]) -> Iterator[Clause]:
    """Group terms into clauses, taking at each position the longest phrase that has synonyms."""
    phrases = analyzer.synonyms.phrases
    if not phrases:
        yield from [((term,),) for term in terms]
        return
    longest, at = max(map(len, phrases)), 0
    while at < len(terms):
        ahead = (tuple(terms[at : at + length]) for length in range(longest, 0, -1))
        phrase = next(filter(phrases.__contains__, ahead), (terms[at],))
        yield phrases.get(phrase, (phrase,))
        at += len(phrase)
