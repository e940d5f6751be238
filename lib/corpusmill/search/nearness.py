"""Nearness: the worth of the passage in which a document has most of the query close together.

What a passage holds is a mask. Its low half has a bit for each term, from the heaviest on, and its
high half one for each term that the next of the query follows.
"""

from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.index.positions import PlacedPostings, placed_postings, read_positions, spread
from corpusmill.index.postings import FIELD_BITS
from corpusmill.index.reader import FIELD_SHIFT, IndexReader
from corpusmill.search.clauses import Clause

PASSAGE_POSITIONS = 20
PAIR_DISTANCE = 3
TERM_WORTH, PAIR_WORTH = 0.3, 0.25
LEAD_POSITIONS = 100
"""A passage at the start of a field counts twice, and one this far in one and a half times."""

_TERM_BITS = 4
MOST_TERMS = 1 << _TERM_BITS
_TERM_MASK = MOST_TERMS - 1
_DOCUMENTS_AT_ONCE = 1 << 12
_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


class Nearness:
    name = "nearness"

    def __init__(self, index: IndexReader, weights: dict[Clause, float]) -> None:
        """`weights` has from 2 to `MOST_TERMS` clauses, in the order of the query."""
        self._index = index
        self._lists = [index.cache.keep((_placed, c), _placed, index, c) for c in weights]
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
        self.max_score = 2 * float(worth.sum())

    def _worth(self, masks: Array) -> Array:
        """The heaviest term is left out, since one term alone is near nothing."""
        masks = masks & (masks - 1)
        return sum(
            (table[masks >> at & 255] for at, table in self._worth_of_byte), np.zeros(len(masks))
        )

    def bounds(self, documents: Array) -> Array:
        """As if all the terms that a document has stood in a row at its start."""
        keys = np.concatenate(
            [each.documents << _TERM_BITS | n for n, each in enumerate(self._lists)]
        )
        keys.sort(kind="stable")  # it merges sorted runs
        holders = keys >> _TERM_BITS
        joined = np.flatnonzero((holders[1:] == holders[:-1]) & (keys[1:] != keys[:-1]))
        bounds = np.zeros(len(documents))
        if len(joined):
            holders, left, right = (
                holders[joined],
                keys[joined] & _TERM_MASK,
                keys[joined + 1] & _TERM_MASK,
            )
            bits = (
                self._term_bits[left]
                | self._term_bits[right]
                | (right == left + 1) << (left + MOST_TERMS)
            )
            firsts = np.flatnonzero(run_starts(holders))
            found, at = places_in(documents, holders[firsts])
            bounds[at] = 2 * self._worth(np.bitwise_or.reduceat(bits, firsts)[found])
        return bounds

    def scores(self, documents: Array) -> Array:
        starts = range(0, len(documents), _DOCUMENTS_AT_ONCE)
        return np.concatenate([self._best(documents[s : s + _DOCUMENTS_AT_ONCE]) for s in starts])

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
        chosen = []
        for term, each in enumerate(self._lists):
            firsts = each.documents.searchsorted(documents)
            counts = each.documents.searchsorted(documents, "right") - firsts
            at, owners = spread(firsts, counts), np.arange(len(documents)).repeat(counts)
            texts = (owners << FIELD_BITS | each.fields[at]) << (FIELD_SHIFT + _TERM_BITS) | term
            chosen.append((each.starts[at], each.tf[at], texts))
        starts, tf, texts = map(np.concatenate, zip(*chosen, strict=True))
        if not len(starts):
            return starts
        order = starts.argsort()
        tf = tf[order]
        keys = (
            texts[order].repeat(tf) | read_positions(self._index, starts[order], tf) << _TERM_BITS
        )
        keys.sort()
        return keys


def _placed(index: IndexReader, clause: Clause) -> PlacedPostings:
    lists = []
    for reading in clause.readings:
        found = PlacedPostings.merged([placed_postings(index, t) for t in reading.single_terms])
        if reading.languages and len(found.documents):
            found = found.take(index.is_in_languages(found.documents, reading.languages))
        lists.append(found)
    return PlacedPostings.merged(lists)
