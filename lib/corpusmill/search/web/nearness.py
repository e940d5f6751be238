"""Nearness: the worth of the passage in which a document has most of the query close together."""

from functools import cached_property

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.document_languages import is_among
from corpusmill.index.positions import placed_postings, read_positions
from corpusmill.index.postings import FIELD_BITS, NO_DOCUMENTS, UNIT_SHIFT, TermInfo
from corpusmill.index.reader import FIELD_SHIFT, IndexReader
from corpusmill.search.clauses import Clause, Reading
from corpusmill.search.inner_loops import InnerLoops
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.top_k import ROUNDING, kth_best
from corpusmill.search.web.passages import (
    MOST_TERMS,
    TERM_BITS,
    TERM_MASK,
    bits_and_worth,
    worth_of,
)

_TRIED_FIRST = 50
"""So many more documents than k are scored first, to learn what the best k reach."""
_DOCUMENTS_AT_ONCE = 1 << 12


class Nearness:
    def __init__(
        self,
        similarity: Similarity,
        weights: dict[Clause, float],
        holders: list[Array],
        loops: InnerLoops,
    ) -> None:
        """Take 2 to `MOST_TERMS` clauses in the order of the query, and the documents of each."""
        self._index, self._is_searched = similarity.index, similarity.weights > 0
        self._holders, self._loops = holders, loops
        self._readings = [reading for clause in weights for reading in clause.readings]
        self._term_of_reading = np.arange(len(weights)).repeat([len(c.readings) for c in weights])
        self._term_bits, self._worth = bits_and_worth(list(weights.values()))

    @property
    def candidates(self) -> Array:
        """The sorted documents that can have any nearness."""
        return self._best_masks[0]

    def added_to(self, documents: Array, scores: Array, k: int | None) -> tuple[Array, Array]:
        """Add nearness to the scores of all sorted documents, or of some that hold the best k."""
        if k is None or len(documents) <= k + _TRIED_FIRST:
            return documents, scores + self.scores(documents)
        ceilings, count = scores + self._bounds(documents), k + _TRIED_FIRST
        tried = np.sort(np.argpartition(ceilings, -count)[-count:])
        totals = scores[tried] + self.scores(documents[tried])
        ceilings[tried] = -1
        rest = np.flatnonzero(ceilings >= kth_best(totals, k) * (1 - ROUNDING))
        totals = np.append(totals, scores[rest] + self.scores(documents[rest]))
        return documents[np.append(tried, rest)], totals

    def scores(self, documents: Array) -> Array:
        scores = np.zeros(len(documents))
        for first in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            some = documents[first : first + _DOCUMENTS_AT_ONCE]
            keys = self._occurrences(some)
            best = self._loops.best_passages(keys, self._term_bits, self._worth, len(some))
            scores[first : first + len(some)] = best
        return scores

    @cached_property
    def _best_masks(self) -> tuple[Array, Array]:
        """The documents with two terms or more, and their masks if all of those stood in a row."""
        keys = np.concatenate([each << TERM_BITS | n for n, each in enumerate(self._holders)])
        keys.sort(kind="stable")  # it merges sorted runs
        holders = keys >> TERM_BITS
        joined = np.flatnonzero(holders[1:] == holders[:-1])
        left, right = keys[joined] & TERM_MASK, keys[joined + 1] & TERM_MASK
        bits = self._term_bits[left] | self._term_bits[right]
        bits |= (right == left + 1) << (left + MOST_TERMS)
        holders = holders[joined]
        firsts = np.flatnonzero(run_starts(holders))
        return holders[firsts], np.bitwise_or.reduceat(bits, firsts)

    def _bounds(self, documents: Array) -> Array:
        candidates, masks = self._best_masks
        at_the_start = 2 * worth_of(masks, self._worth)
        if documents is candidates:
            return at_the_start
        bounds, (found, at) = np.zeros(len(documents)), places_in(candidates, documents)
        bounds[found] = at_the_start[at]
        return bounds

    def _occurrences(self, documents: Array) -> Array:
        """Return the sorted keys of the terms' occurrences.

        A key numbers a document by its place.
        """
        applies = self._readings_that_apply(documents)
        lists, readings = self._lists
        needed = _are_needed(lists, readings, documents, applies)
        if not needed.any():
            return NO_DOCUMENTS
        found = placed_postings(self._index, lists[needed], documents, self._loops.select_postings)
        readings = readings[needed][found.lists]
        tf = found.tf * (self._is_searched[found.fields] & applies[readings, found.owners])
        texts = found.owners << FIELD_BITS | found.fields
        keys = texts << (FIELD_SHIFT + TERM_BITS) | self._term_of_reading[readings]
        keys = keys.repeat(tf) | read_positions(self._index, found.starts, tf) << TERM_BITS
        keys.sort()
        return keys

    def _readings_that_apply(self, documents: Array) -> Array:
        """Tell for each reading and document whether the document is in one of its languages."""
        applies = np.ones((len(self._readings), len(documents)), bool)
        if narrowed := [(n, r.languages) for n, r in enumerate(self._readings) if r.languages]:
            numbers = self._index.language_numbers(documents)
            for number, languages in narrowed:
                applies[number] = is_among(languages)[numbers]
        return applies

    @cached_property
    def _lists(self) -> tuple[Array, Array]:
        """The `TermInfo` of each list of the readings, and the number of its reading."""
        keep, index = self._index.cache.keep, self._index
        each = [keep((_lists_of, r.patterns), _lists_of, index, r) for r in self._readings]
        return np.concatenate(each), np.arange(len(each)).repeat(list(map(len, each)))


def _lists_of(index: IndexReader, reading: Reading) -> Array:
    infos = [info for term in reading.single_terms for info in index.term_infos[term]]
    return np.array(infos, np.int64).reshape(len(infos), len(TermInfo._fields))


def _are_needed(lists: Array, readings: Array, documents: Array, applies: Array) -> Array:
    """Tell whether each list's unit has one of the documents to which its reading applies."""
    units = documents >> UNIT_SHIFT
    firsts = np.flatnonzero(run_starts(units))
    needed, at = places_in(units[firsts], lists[:, 0])
    needed[needed] = np.logical_or.reduceat(applies, firsts, axis=1)[readings[needed], at]
    return needed
