"""The documents that hold a term or a phrase."""

from collections.abc import Callable
from functools import partial

import numpy as np

from corpusmill.index.reader import ROW_SHIFT, IndexReader, PostingList
from corpusmill.index.synonyms import Phrase, Term
from corpusmill.search.query import Unit
from corpusmill.store.arrays import Array

Frequencies = Callable[[], tuple[Array, Array]]
"""Gives the rows of one segment that match, and how often each does."""


def find(index: IndexReader, unit: Unit) -> tuple[int, dict[int, Frequencies]]:
    """The df over live documents, and the matches by segment number."""
    terms = {term for phrase in unit for term in phrase}
    lists = {term: {place.segment_number: place for place in index.lists(term)} for term in terms}
    if sum(map(len, unit)) == 1:
        ((term, places),) = lists.items()
        by_segment = {number: partial(index.frequencies, place) for number, place in places.items()}
        return index.statistics(term)["df"], dict(by_segment)
    df, found = 0, dict[int, Frequencies]()
    for number in sorted(set[int]().union(*lists.values())):
        starts = [_phrase_starts(index, phrase, lists, number) for phrase in unit]
        rows = np.unique(np.concatenate(starts)) >> ROW_SHIFT
        df += int(index.rows_of(number)[0][np.unique(rows)].sum())
        found[number] = partial(_counted, rows)
    return df, found


def _phrase_starts(
    index: IndexReader, phrase: Phrase, lists: dict[Term, dict[int, PostingList]], number: int
) -> Array:
    """A stop word that has no postings keeps its place, and matches any word."""
    indexed = index.analyzer.index.stop_postings
    wanted = [
        (at, lists[term].get(number)) for at, term in enumerate(phrase) if indexed or not term[1]
    ]
    starts = None
    for distance, place in wanted:
        if place is None or (starts is not None and not len(starts)):
            return np.empty(0, np.int64)
        here = index.occurrences(place) - distance + wanted[0][0]
        starts = here if starts is None else np.intersect1d(starts, here, assume_unique=True)
    return np.empty(0, np.int64) if starts is None else starts


def _counted(rows: Array) -> tuple[Array, Array]:
    return np.unique(rows, return_counts=True)
