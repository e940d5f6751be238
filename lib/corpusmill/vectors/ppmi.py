"""Positive pointwise mutual information from pair counts and their marginals."""

import numpy as np

from corpusmill.arrays import Array

_ROUNDING_BITS = 1e-12
"""A PMI that is zero on paper must not come out positive on one partitioning and not another."""


def ppmi_bits(
    counts: Array, word_totals: Array, context_totals: Array, smoothing: float, smoothed_sum: float
) -> Array:
    """`smoothed_sum` is the sum of all totals, each raised to `smoothing`."""
    bits = np.log2(counts * smoothed_sum / word_totals) - smoothing * np.log2(context_totals)
    bits[bits < _ROUNDING_BITS] = 0
    return bits


def tfidf_weights(words: int, scale: int, counts: Array, _: Array, context_sizes: Array) -> Array:
    """Each word's row is a document, so a context's df is the number of words that have it."""
    return counts / scale * np.log(words / context_sizes)
