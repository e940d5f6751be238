"""Reading a ranked query. Any text is a valid one."""

import re
from collections import Counter

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.reader import Term
from corpusmill.text.words import normalise

Phrase = tuple[Term, ...]
"""Terms that must follow one another; mostly just one."""

_HAN_RUN = re.compile("([\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]{2,})")


def parse_ranked(analyzer: Analyzer, query: str) -> Counter[Phrase]:
    """A run of Han characters is a phrase. Stop words count only if there is nothing else."""
    parts = _HAN_RUN.split(normalise(query)) if analyzer.text.tokenizer == "unicode" else [query]
    phrases: list[Phrase] = [(term,) for part in parts[::2] for term in analyzer.analyze(part)]
    phrases += [tuple(analyzer.analyze(run)) for run in parts[1::2]]
    content = [phrase for phrase in phrases if not all(stop for _, stop in phrase)]
    return Counter(filter(None, content or phrases))
