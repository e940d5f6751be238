"""The documents that hold a term or a phrase."""

from collections.abc import Callable
from functools import partial

import numpy as np

from corpusmill.index.reader import ROW_SHIFT, IndexReader, PostingList
from corpusmill.search.query import Phrase
from corpusmill.store.arrays import Array

Frequencies = Callable[[], tuple[Array, Array]]
"""Gives the rows of one segment that match, and how often each does."""


def find(index: IndexReader, phrase: Phrase) -> tuple[int, dict[int, Frequencies]]:
    """The df over live documents, and the matches by segment number."""
    lists = {term: {p.segment_number: p for p in index.lists(term)} for term in set(phrase)}
    if len(phrase) == 1:
        places = lists[phrase[0]].items()
        return index.statistics(phrase[0])["df"], {
            n: partial(index.frequencies, p) for n, p in places
        }
    df, found = 0, dict[int, Frequencies]()
    for number in sorted(set.intersection(*map(set, lists.values()))):
        starts = _phrase_starts(index, [lists[term][number] for term in phrase])
        rows = starts >> ROW_SHIFT
        df += int(index.rows_of(number)[0][np.unique(rows)].sum())
        found[number] = partial(_counted, rows)
    return df, found


def _phrase_starts(index: IndexReader, places: list[PostingList]) -> Array:
    starts = index.occurrences(places[0])
    for distance, place in enumerate(places[1:], 1):
        if len(starts):
            starts = np.intersect1d(starts, index.occurrences(place) - distance, assume_unique=True)
    return starts


def _counted(rows: Array) -> tuple[Array, Array]:
    return np.unique(rows, return_counts=True)
