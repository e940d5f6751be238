"""Nearness: the worth of the passage in which a document has most of the query close together.

What a passage holds is a mask. Its low half has a bit for each term, from the heaviest on, and its
high half one for each term that the next of the query follows.
"""

from functools import cached_property
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.document_languages import is_among, language_numbers
from corpusmill.index.positions import placed_postings, read_positions
from corpusmill.index.postings import FIELD_BITS, NO_DOCUMENTS, SEGMENT_SHIFT
from corpusmill.index.reader import FIELD_SHIFT
from corpusmill.search.clauses import Clause
from corpusmill.search.ranking_models import Similarity
from corpusmill.search.top_k import ROUNDING, kth_best

PASSAGE_POSITIONS = 24
PAIR_DISTANCE = 3
TERM_WORTH, PAIR_WORTH = 0.3, 0.17
LEAD_POSITIONS = 100
"""A passage at the start of a field counts twice, and one this far in one and a half times."""

_TERM_BITS = 4
MOST_TERMS = 1 << _TERM_BITS
_TERM_MASK = MOST_TERMS - 1
_TRIED_FIRST = 50
"""So many more documents than k are scored first, to learn what the best k reach."""
_DOCUMENTS_AT_ONCE = 1 << 12
_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


class Nearness:
    def __init__(
        self, similarity: Similarity, weights: dict[Clause, float], holders: list[Array]
    ) -> None:
        """From 2 to `MOST_TERMS` clauses in the order of the query, and the documents of each."""
        self._index, self._holders = similarity.index, holders
        self._is_searched = similarity.weights > 0
        self._readings = [reading for clause in weights for reading in clause.readings]
        self._term_of_reading = np.arange(len(weights)).repeat([len(c.readings) for c in weights])
        values = list(weights.values())
        by_weight = sorted(range(len(values)), key=lambda term: -values[term])
        self._term_bits = 1 << np.argsort(by_weight)
        worth = np.zeros(2 * MOST_TERMS)
        worth[: len(values)] = [TERM_WORTH * values[term] for term in by_weight]
        pairs = [PAIR_WORTH * (a + b) / 2 for a, b in pairwise(values)]
        worth[MOST_TERMS : MOST_TERMS + len(pairs)] = pairs
        self._worth_of_byte = [
            (at, _BITS_OF_BYTE @ worth[at : at + 8])
            for at in (0, 8, 16, 24)
            if worth[at : at + 8].any()
        ]

    def _worth(self, masks: Array) -> Array:
        """The heaviest term is left out, since one term alone is near nothing."""
        masks = masks & (masks - 1)
        return sum(
            (table[masks >> at & 255] for at, table in self._worth_of_byte), np.zeros(len(masks))
        )

    @cached_property
    def _held(self) -> tuple[Array, Array]:
        """The sorted documents with two of the terms or more, and the best mask each could have."""
        keys = np.concatenate([each << _TERM_BITS | n for n, each in enumerate(self._holders)])
        keys.sort(kind="stable")  # it merges sorted runs
        holders = keys >> _TERM_BITS
        joined = np.flatnonzero(holders[1:] == holders[:-1])
        holders, left, right = (
            holders[joined],
            keys[joined] & _TERM_MASK,
            keys[joined + 1] & _TERM_MASK,
        )
        bits = self._term_bits[left] | self._term_bits[right]
        bits |= (right == left + 1) << (left + MOST_TERMS)
        firsts = np.flatnonzero(run_starts(holders))
        return holders[firsts], np.bitwise_or.reduceat(bits, firsts)

    @property
    def candidates(self) -> Array:
        """The sorted documents that can have any nearness."""
        return self._held[0]

    def added_to(self, documents: Array, scores: Array, k: int | None) -> tuple[Array, Array]:
        """New scores for all the sorted documents, or for some among which are the best k."""
        if k is None or len(documents) <= k + _TRIED_FIRST:
            return documents, scores + self.scores(documents)
        ceilings, count = scores + self._bounds(documents), k + _TRIED_FIRST
        tried = np.sort(np.argpartition(ceilings, -count)[-count:])
        totals = scores[tried] + self.scores(documents[tried])
        ceilings[tried] = -1
        rest = np.flatnonzero(ceilings >= kth_best(totals, k) * (1 - ROUNDING))
        totals = np.append(totals, scores[rest] + self.scores(documents[rest]))
        return documents[np.append(tried, rest)], totals

    def _bounds(self, documents: Array) -> Array:
        """As if all the terms that a document has stood in a row at its start."""
        candidates, masks = self._held
        if documents is candidates:
            return 2 * self._worth(masks)
        bounds, (found, at) = np.zeros(len(documents)), places_in(candidates, documents)
        bounds[found] = 2 * self._worth(masks[at])
        return bounds

    def scores(self, documents: Array) -> Array:
        scores = np.zeros(len(documents))
        for first in range(0, len(documents), _DOCUMENTS_AT_ONCE):
            some = slice(first, first + _DOCUMENTS_AT_ONCE)
            scores[some] = self._best(documents[some])
        return scores

    def _best(self, documents: Array) -> Array:
        best, keys = np.zeros(len(documents)), self._occurrences(documents)
        places, terms = keys >> _TERM_BITS, keys & _TERM_MASK
        gaps = places[1:] - places[:-1]
        starts = np.flatnonzero(gaps < PASSAGE_POSITIONS)
        if not len(starts):
            return best
        bits = np.append(self._term_bits[terms], 0)
        is_pair = (gaps <= PAIR_DISTANCE) & (terms[1:] == terms[:-1] + 1)
        bits[:-2] |= is_pair << (terms[:-1] + MOST_TERMS)
        firsts = places[starts]
        spans = np.column_stack([starts, places.searchsorted(firsts + PASSAGE_POSITIONS)])
        masks = np.bitwise_or.reduceat(bits, spans.ravel())[::2]
        lead = 1 + LEAD_POSITIONS / (LEAD_POSITIONS + firsts % (1 << FIELD_SHIFT))
        owners = firsts >> (FIELD_SHIFT + FIELD_BITS)
        new = np.flatnonzero(run_starts(owners))
        best[owners[new]] = np.maximum.reduceat(self._worth(masks) * lead, new)
        return best

    def _occurrences(self, documents: Array) -> Array:
        """Sorted keys of a place among these documents, a field, a position and a term."""
        index, applies = self._index, self._applies(documents)
        segments = documents >> SEGMENT_SHIFT
        firsts = np.flatnonzero(run_starts(segments))
        column = dict(zip(segments[firsts].tolist(), range(len(firsts)), strict=True))
        is_needed = np.logical_or.reduceat(applies, firsts, axis=1).tolist()
        wanted = [
            (number, info)
            for number, (reading, needed) in enumerate(zip(self._readings, is_needed, strict=True))
            if any(needed)
            for term in reading.single_terms
            for info in index.term_infos(term)
            if info.segment in column and needed[column[info.segment]]
        ]
        if not wanted:
            return NO_DOCUMENTS
        numbers, infos = zip(*wanted, strict=True)
        found = placed_postings(index, infos, documents)
        readings = np.array(numbers)[found.lists]
        tf = found.tf * (self._is_searched[found.fields] & applies[readings, found.owners])
        texts = found.owners << FIELD_BITS | found.fields
        keys = texts << (FIELD_SHIFT + _TERM_BITS) | self._term_of_reading[readings]
        keys = keys.repeat(tf) | read_positions(index, found.starts, tf) << _TERM_BITS
        keys.sort()
        return keys

    def _applies(self, documents: Array) -> Array:
        """For each reading and document, whether the document is in one of its languages."""
        applies = np.ones((len(self._readings), len(documents)), bool)
        if narrowed := [(n, r.languages) for n, r in enumerate(self._readings) if r.languages]:
            numbers = self._index.per_document(language_numbers, documents)
            for number, languages in narrowed:
                applies[number] = is_among(languages)[numbers]
        return applies
