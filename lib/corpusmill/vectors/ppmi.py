"""The weight of a pair: its positive PMI, or its tf-idf.

It follows from the pair's count, its word's total and one value of its context. The pair table is
symmetric, so the counts of one word give both its row and its column of the matrix.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import CONTEXT_SIZES, MARGINALS

_ROUNDING_BITS = 1e-12
"""A PMI that is zero on paper must not come out positive."""
_UNITS_IN_ONE = 2**52
"""Every double from 1 up is a whole number of such units."""
_DROPPED_BITS = 32
"""Of a double's 53. The 21 that stay hold six decimal digits, and take under half the space."""


@dataclass(frozen=True)
class PairWeights:
    formula: Callable[[Array, Array, Array], Array]
    """From counts, the totals of their words and the values of their contexts."""
    context_values: StoredTable

    @classmethod
    def of(cls, settings: PpmiSettings, tables: Tables, scale: int, stats: Json) -> "PairWeights":
        """`scale` is that of the counts, and `stats` are those of the stage `ppmi`."""
        if settings.weighting == "tfidf":
            formula = partial(tfidf_weights, tables[MARGINALS].rows, scale)
            return cls(formula, tables[CONTEXT_SIZES])
        shifted_sum = stats["smoothed_sum"] / settings.shift
        formula = partial(ppmi_bits, smoothing=settings.smoothing, smoothed_sum=shifted_sum)
        return cls(formula, tables[MARGINALS])


def ppmi_bits(
    counts: Array, word_totals: Array, context_totals: Array, smoothing: float, smoothed_sum: float
) -> Array:
    """`smoothed_sum` is the sum of all totals, each raised to `smoothing`."""
    bits = np.log2(counts * smoothed_sum / word_totals) - smoothing * np.log2(context_totals)
    bits *= bits >= _ROUNDING_BITS
    return np.abs(bits, out=bits)  # never -0.0


def tfidf_weights(words: int, scale: int, counts: Array, _: Array, context_sizes: Array) -> Array:
    """Each word's row is a document, so a context's df is the number of words that have it."""
    return counts / scale * np.log(words / context_sizes)


def smoothed_sum(smoothing: float, marginals: StoredTable) -> Fraction:
    """Sum the totals, each raised to `smoothing`, exactly: partitions must change no rounding."""
    units = 0
    for rows in marginals.batches(["total"], groups_at_once=16):
        totals, words = np.unique(to_numpy(rows[0]), return_counts=True)
        for each, count in zip(totals.tolist(), words.tolist(), strict=True):
            units += int(each**smoothing * _UNITS_IN_ONE) * count
    return Fraction(units, _UNITS_IN_ONE)


def to_six_digits(weights: Array) -> Array:
    """Round positive doubles as `ppmi` stores them, each by less than 5e-7 of itself."""
    halfway = weights.view(np.int64) + 2 ** (_DROPPED_BITS - 1)
    return (halfway & -(1 << _DROPPED_BITS)).view(np.float64)
