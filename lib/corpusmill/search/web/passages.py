"""The best passage of each document, from the sorted occurrences of a query's terms.

An occurrence is a key of its document's number, its field, its position and its term's number. What
a passage holds is a mask. Its low half has a bit for each term, from the heaviest on, and its high
half one for each term that the next of the query follows.
"""

from itertools import pairwise

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.postings import FIELD_BITS
from corpusmill.index.reader import FIELD_SHIFT

PASSAGE_POSITIONS = 24
PAIR_DISTANCE = 3
TERM_WORTH, PAIR_WORTH = 0.3, 0.17
LEAD_POSITIONS = 100
"""A passage at the start of a field counts twice, and one this far in one and a half times."""

TERM_BITS = 4
MOST_TERMS = 1 << TERM_BITS
TERM_MASK = MOST_TERMS - 1
POSITION_MASK = (1 << FIELD_SHIFT) - 1
DOCUMENT_SHIFT = FIELD_SHIFT + FIELD_BITS

_BITS_OF_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")


def bits_and_worth(weights: list[float]) -> tuple[Array, Array]:
    """Return each term's bit, and for each of a mask's four bytes the worth of its 256 values."""
    heaviest_first = sorted(range(len(weights)), key=lambda term: -weights[term])
    terms, pairs = of_bit = np.zeros((2, MOST_TERMS))
    terms[: len(weights)] = [TERM_WORTH * weights[term] for term in heaviest_first]
    pairs[: len(weights) - 1] = [PAIR_WORTH * (a + b) / 2 for a, b in pairwise(weights)]
    return 1 << np.argsort(heaviest_first), (of_bit.reshape(4, 8) @ _BITS_OF_BYTE.T).ravel()


def worth_of(masks: Array, worth: Array) -> Array:
    """Sum the worth of each mask.

    The heaviest term is left out, since one term alone is near nothing.
    """
    masks, total = masks & (masks - 1), np.zeros(len(masks))
    for byte, of_byte in enumerate(worth.reshape(4, 256)):
        if of_byte[-1]:
            total += of_byte[masks >> 8 * byte & 255]
    return total


def best_passages(keys: Array, term_bits: Array, worth: Array, documents: int) -> Array:
    best, places, terms = np.zeros(documents), keys >> TERM_BITS, keys & TERM_MASK
    gaps = places[1:] - places[:-1]
    starts = np.flatnonzero(gaps < PASSAGE_POSITIONS)
    if not len(starts):
        return best
    bits = np.append(term_bits[terms], 0)
    is_pair = (gaps <= PAIR_DISTANCE) & (terms[1:] == terms[:-1] + 1)
    bits[:-2] |= is_pair << (terms[:-1] + MOST_TERMS)
    firsts = places[starts]
    spans = np.column_stack([starts, places.searchsorted(firsts + PASSAGE_POSITIONS)])
    masks = np.bitwise_or.reduceat(bits, spans.ravel())[::2]
    lead = 1 + LEAD_POSITIONS / (LEAD_POSITIONS + (firsts & POSITION_MASK))
    owners = firsts >> DOCUMENT_SHIFT
    new = np.flatnonzero(run_starts(owners))
    best[owners[new]] = np.maximum.reduceat(worth_of(masks, worth) * lead, new)
    return best
