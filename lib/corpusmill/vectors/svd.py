"""The linear algebra of a randomised SVD: sparse times dense blocks, and small Gram matrices."""

import numpy as np

from corpusmill.arrays import LANES, Array, aligned_zeros
from corpusmill.kernels.jit import Float32s, Float32sOut, Int32s, Int64s, kernel, prefetch
from corpusmill.kernels.simd import add_scaled

PANEL = 4 * LANES
"""Dense rows are multiplied so many columns at a time, which keeps the busy ones in the cache."""

_SEEDED_ROWS = 1024
_AHEAD = 12
_NEGLIGIBLE = 1e-11
"""What single precision leaves of a zero, relative to a Gram matrix's largest eigenvalue."""


def add_product(total: Array, offsets: Array, columns: Array, values: Array, dense: Array) -> None:
    """Add the product of a CSR matrix and `dense` to `total`."""
    for start in range(0, dense.shape[1], PANEL):
        panel = aligned_zeros(dense[:, start : start + PANEL].shape)
        panel[:] = dense[:, start : start + PANEL]
        shape = total.shape[1], start, panel.shape[1]
        _add_product(total.reshape(-1), *shape, offsets, columns, values, panel.reshape(-1))


@kernel
def _add_product(
    total: Float32sOut,
    width: int,
    start: int,
    length: int,
    offsets: Int64s,
    columns: Int32s,
    values: Float32s,
    panel: Float32s,
) -> None:
    last = len(columns) - 1
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            coming = columns[np.uint64(min(at + _AHEAD, last))] * length
            for line in range(0, length, LANES):
                prefetch(panel, coming + line)
            column = columns[np.uint64(at)] * length
            add_scaled(total, row * width + start, values[np.uint64(at)], panel, column, length)


def random_rows(seed: int, width: int, span: tuple[int, int]) -> Array:
    """Each row is the same however the rows are cut into blocks."""
    start, stop = span
    first = start // _SEEDED_ROWS
    draws = (np.random.default_rng([seed, n]) for n in range(first, -(-stop // _SEEDED_ROWS)))
    rows = np.vstack([draw.standard_normal((_SEEDED_ROWS, width), np.float32) for draw in draws])
    return rows[start - first * _SEEDED_ROWS :][: stop - start]


def gram(rows: Array) -> Array:
    total = np.zeros((rows.shape[1],) * 2)
    for start in range(0, len(rows), _SEEDED_ROWS * 4):
        batch = rows[start : start + _SEEDED_ROWS * 4].astype(np.float64)
        total += batch.T @ batch
    return total


def singular(gram_matrix: Array) -> tuple[Array, Array]:
    """From A'A, return the singular values of A, largest first, and its right singular vectors."""
    squares, vectors = np.linalg.eigh(gram_matrix)
    squares[squares <= _NEGLIGIBLE * squares[-1]] = 0
    return np.sqrt(squares[::-1]), vectors[:, ::-1]


def orthonormaliser(gram_matrix: Array) -> Array:
    """From A'A, return the M for which A M has orthonormal columns, and zeros beyond its rank."""
    values, vectors = singular(gram_matrix)
    return vectors * np.divide(1, values, out=np.zeros_like(values), where=values > 0)
