"""Kernels that sum a segment's postings by term, and by document."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bools, Int32s, kernel


@kernel
def term_frequencies(
    postings: Int32s, rows: Int32s, tf: Int32s, signs: Int32s
) -> tuple[Array, Array]:
    """df and cf of each term, where a row counts as its sign says: 1, 0 or -1."""
    df, cf = np.zeros(len(postings), np.int32), np.zeros(len(postings), np.int32)
    at = 0
    for term in range(len(postings)):
        previous = -1
        for _ in range(postings[term]):
            sign = signs[rows[at]]
            if sign != 0:
                df[term] += sign if rows[at] != previous else 0
                cf[term] += sign * tf[at]
            previous, at = rows[at], at + 1
    return df, cf


@kernel
def document_sizes(
    postings: Int32s, stop: Bools, texts: Int32s, rows: Int32s, tf: Int32s, count: int, fields: int
) -> tuple[Array, Array]:
    """The length of each text and the largest tf of each of `count` rows, without stop words."""
    lengths, max_tf = np.zeros(count * fields, np.int32), np.zeros(count, np.int32)
    start = 0
    for term in range(len(postings)):
        if not stop[term]:
            previous, total = -1, 0
            for at in range(start, start + postings[term]):
                lengths[texts[at]] += tf[at]
                total = tf[at] + (total if rows[at] == previous else 0)
                previous = rows[at]
                max_tf[previous] = max(max_tf[previous], total)
        start += postings[term]
    return lengths, max_tf
