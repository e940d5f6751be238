"""Seeded inputs, and conversions between plain Python values and what kernels take."""

from hypothesis import settings
from numpy import array, int32, int64

from corpusmill.kernels.counts import Counts

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


def int32s(values):
    return array(values, int32)


def random_sentences(rng, words, count, longest=9):
    """Lists of codes below `words`, skewed so that some repeat often."""
    lengths = rng.integers(1, longest + 1, count)
    return [(rng.random(length) ** 2 * words).astype(int).tolist() for length in lengths]


def codes_and_lengths(sentences):
    codes = [code for sentence in sentences for code in sentence]
    return int32s(codes), int32s([len(sentence) for sentence in sentences])


def counts_of(counter):
    """The block for a mapping from key tuples to counts."""
    return Counts(array([(*key, count) for key, count in sorted(counter.items())], int64))


def items_of(*blocks):
    """The (key, count) pairs of blocks, in the order in which they stand."""
    return [(tuple(row[:-1]), row[-1]) for block in blocks for row in block.rows.tolist()]
