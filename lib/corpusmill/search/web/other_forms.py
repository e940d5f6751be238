"""What else a word of a web query may stand for: the parts of a name, or a longer word."""

import re

from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Clause, Reading
from corpusmill.search.matching import is_one_place

_DOTTED_NAME = re.compile(r"[^\W\d]\w+(\.[^\W\d]\w+)+")
_MAY_BE_CLIPPED = re.compile("[a-z]{4,}")
_TIMES_AS_COMMON = 2
_MOST_COMPLETIONS = 4096
"""A start that more terms share is the short form of none."""


def parts_of_name(word: str) -> list[str]:
    """`os.path` has `os` and `path`. Numbers and abbreviations, as `3.11` and `e.g`, have none."""
    return word.split(".") if _DOTTED_NAME.fullmatch(word) else []


def with_long_form(index: IndexReader, word: str, clause: Clause) -> Clause:
    """`config` also matches `configuration`, as an inexact spelling, if that is far commoner."""
    if not _MAY_BE_CLIPPED.fullmatch(word) or clause.is_stop:
        return clause
    own = {term for reading in clause.readings for term in reading.single_terms}
    rows = index.cache.starting_with(index.idf, [word], _MOST_COMPLETIONS).get(word, [])
    longer = [(df, term) for term, stop, df, *_ in rows if not stop and (term, stop) not in own]
    df, spelling = max((each for each in longer if each[1].isalpha()), default=(0, ""))
    if not df or any(df <= _TIMES_AS_COMMON * index.term_stats(term).df for term in own):
        return clause
    return Clause(tuple(_also_matching((spelling, False), each) for each in clause.readings))


def _also_matching(term: Term, reading: Reading) -> Reading:
    if not is_one_place(reading) or not reading.single_terms:
        return reading
    return reading._replace(
        patterns=(((*reading.single_terms, term),),),
        label=f"{reading.label} | {term[0]}",
        exact=reading.exact or tuple(reading.single_terms),
    )
