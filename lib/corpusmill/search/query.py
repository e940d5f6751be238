"""Reading a ranked query. Any text is a valid one."""

import re
from collections import Counter
from collections.abc import Iterator

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.synonyms import Phrase, Term
from corpusmill.text.words import normalise, well_formed

Unit = tuple[Phrase, ...]
"""Phrases that mean the same, and score as one term; mostly just one."""

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"


def parse_ranked(analyzer: Analyzer, query: str) -> Counter[Unit]:
    """A run of Han characters is a phrase."""
    parts = [query]
    if analyzer.text.tokenizer == "unicode" and not query.isascii():
        parts = re.split(f"([{HAN}]{{2,}})", normalise(well_formed(query), analyzer.text.keep_case))
    units = [
        unit for part in parts[::2] for unit in _with_synonyms(analyzer, analyzer.analyze(part))
    ]
    for run in filter(None, (tuple(analyzer.analyze(run)) for run in parts[1::2])):
        units.append(analyzer.synonyms.phrases.get(run, (run,)))
    return without_stop_words(units)


def without_stop_words(units: list[Unit]) -> Counter[Unit]:
    """Unless there is nothing else."""
    content = [unit for unit in units if not all(stop for phrase in unit for _, stop in phrase)]
    return Counter(content or units)


def _with_synonyms(analyzer: Analyzer, terms: list[Term]) -> Iterator[Unit]:
    """At each place, the longest synonym of several words that starts there."""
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
