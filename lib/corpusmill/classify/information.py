"""The mutual information of a feature's presence with the label, in nats."""

import numpy as np
from scipy.special import xlogy

from corpusmill.arrays import Array


def information(df: Array, within: Array, sizes: Array, examples: int, exclusive: bool) -> Array:
    """`within` has each feature's df in each class, and `sizes` the examples of each.

    Labels that do not exclude one another count each against its absence, and are summed.
    """
    if exclusive:
        return _of_classes(within, sizes)
    pairs = (
        (np.column_stack([own, df - own]), size) for own, size in zip(within.T, sizes, strict=True)
    )
    return np.sum([_of_classes(both, np.array([n, examples - n])) for both, n in pairs], axis=0)


def _of_classes(within: Array, sizes: Array) -> Array:
    total, found = sizes.sum(), np.zeros(len(within))
    for cells in (within, sizes - within):
        expected = cells.sum(axis=1, keepdims=True) * (sizes / total)
        found += xlogy(cells / total, cells / np.maximum(expected, 1e-300)).sum(axis=1)
    return found
