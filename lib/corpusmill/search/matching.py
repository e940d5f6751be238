"""The postings that a clause matches, and which of their documents spell it otherwise."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in
from corpusmill.index.postings import NO_DOCUMENTS, NO_POSTINGS, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.terms import Term
from corpusmill.search.clauses import Languages, Reading
from corpusmill.search.external_fields import ExternalFields
from corpusmill.search.phrases import phrase_postings

PostingsOf = Callable[[Term], Postings]


class Matches(NamedTuple):
    postings: Postings
    inexact: Array
    """The documents that have the word only with other accents, with a clitic, or cut otherwise."""

    @classmethod
    def merged(cls, each: list["Matches"]) -> "Matches":
        each = [matches for matches in each if len(matches.postings.documents)]
        if len(each) <= 1:
            return each[0] if each else cls(NO_POSTINGS, NO_DOCUMENTS)
        inexact = np.sort(np.concatenate([NO_DOCUMENTS, *(matches.inexact for matches in each)]))
        return cls(Postings.merged([matches.postings for matches in each]), inexact)


def is_one_place(reading: Reading) -> bool:
    """Tell whether a reading is matched without positions."""
    return len(reading.patterns) == 1 and len(reading.patterns[0]) == 1


def reading_postings(
    index: IndexReader, reading: Reading, postings_of: PostingsOf, slop: int = 0
) -> Postings:
    if is_one_place(reading):
        found = Postings.merged(list(map(postings_of, reading.single_terms)))
    else:
        found = phrase_postings(index, reading.patterns, slop)
    return narrowed(index, found, reading.languages)


def external_postings(index: IndexReader, external: ExternalFields, reading: Reading) -> Postings:
    found = Postings.merged(list(map(external.postings, reading.single_terms)))
    return narrowed(index, found, reading.languages)


def narrowed(index: IndexReader, postings: Postings, languages: Languages) -> Postings:
    if not languages or not len(postings.documents):
        return postings
    kept = index.is_in_languages(postings.documents, languages)
    return postings if kept.all() else postings.take(np.flatnonzero(kept))


def reading_matches(index: IndexReader, reading: Reading, postings_of: PostingsOf) -> Matches:
    if not reading.exact:
        return Matches(reading_postings(index, reading, postings_of), NO_DOCUMENTS)
    postings_of = cache(postings_of)  # the exact term is mostly one of those that match
    postings = reading_postings(index, reading, postings_of)
    if not len(postings.documents):
        return Matches(postings, NO_DOCUMENTS)
    rivals = [each._replace(tf=-each.tf) for each in map(postings_of, reading.rivals)]
    as_typed = Postings.merged([*map(postings_of, reading.exact), *rivals])
    is_exact, _ = places_in(as_typed.documents[as_typed.tf > 0], postings.documents)
    return Matches(postings, postings.documents[~is_exact])
