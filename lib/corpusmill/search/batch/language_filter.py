"""Which documents count for a reading: the live ones in its languages."""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.index.document_languages import LANGUAGE_NUMBERS, language_number
from corpusmill.index.reader import IndexReader
from corpusmill.search.clauses import Languages


class LanguageFilter(NamedTuple):
    """A document counts if `accepted[starts[reading] + codes[document]]`."""

    codes: Array
    """The languages count from 1. A document that is not live has 0."""
    accepted: Array
    starts: Array


def language_filter(
    index: IndexReader, documents: Array, wanted: list[Languages]
) -> LanguageFilter:
    """Make the filter for some sorted documents, from the languages of each reading."""
    live, numbers = index.is_live(documents), np.zeros(len(documents), np.int32)
    if any(wanted):
        numbers[live] = index.language_numbers(documents[live])
    is_present = np.bincount(numbers, minlength=LANGUAGE_NUMBERS) > 0
    codes = (np.cumsum(is_present) * is_present).astype(np.int32)

    rows = {languages: row for row, languages in enumerate(dict.fromkeys(wanted))}
    code_of = {name: int(codes[language_number(name)]) for name in set[str]().union(*rows)}
    accepted = np.zeros((len(rows), codes.max() + 1), np.uint8)
    owners = np.arange(len(rows)).repeat(list(map(len, rows)))
    accepted[owners, [code_of[name] for languages in rows for name in languages]] = 1
    if () in rows:
        accepted[rows[()]] = 1
    accepted[:, 0] = 0
    starts = np.array([rows[languages] for languages in wanted]) * accepted.shape[1]
    return LanguageFilter(codes[numbers] * live, accepted.ravel(), starts)
