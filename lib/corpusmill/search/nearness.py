"""Nearness: the worth of the passage in which a document has most of the query close together.

What a passage holds is a mask. Its low half has a bit for each term, from the heaviest on, and its
high half one for each term that the next of the query follows.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.document_languages import is_among, language_numbers
from corpusmill.index.positions import PostingList, posting_list, read_positions
from corpusmill.index.postings import FIELD_BITS, NO_DOCUMENTS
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
        self._clauses, self._list_of = list(weights), cache(partial(posting_list, self._index))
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

    def candidates(self) -> Array:
        """The sorted documents that have two of the terms or more. No other gets anything."""
        documents = np.concatenate(self._holders)
        documents.sort(kind="stable")  # it merges sorted runs
        repeated = documents[1:][documents[1:] == documents[:-1]]
        return repeated[run_starts(repeated)]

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
        has = [places_in(holders, documents)[0] for holders in self._holders]
        masks = self._term_bits @ np.array(has)
        for term, (own, following) in enumerate(pairwise(has)):
            masks |= (own & following) << (term + MOST_TERMS)
        return 2 * self._worth(masks)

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
        numbered = list(self._postings(documents))
        if not numbered:
            return NO_DOCUMENTS
        terms, lists = zip(*numbered, strict=True)
        holders, fields, tf, starts = map(np.concatenate, zip(*lists, strict=True))
        texts = documents.searchsorted(holders) << FIELD_BITS | fields
        keys = texts << (FIELD_SHIFT + _TERM_BITS) | np.repeat(terms, [len(p.tf) for p in lists])
        tf = tf * self._is_searched[fields]
        keys = keys.repeat(tf) | read_positions(self._index, starts, tf) << _TERM_BITS
        keys.sort()
        return keys

    def _postings(self, documents: Array) -> Iterator[tuple[int, PostingList]]:
        """With the number of their clause. Each document has the reading of its language."""
        languages = None
        for number, clause in enumerate(self._clauses):
            for reading in clause.readings:
                own = documents
                if reading.languages:
                    if languages is None:
                        languages = self._index.per_document(language_numbers, documents)
                    own = documents[is_among(reading.languages)[languages]]
                for term in reading.single_terms if len(own) else ():
                    if len((stored := self._list_of(term)).tf):
                        yield number, stored.of(own)
