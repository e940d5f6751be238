"""Hashes of strings from which the hash of any concatenation follows without reading it.

That of `a + b` is `hashes[a] * powers[b] + hashes[b]`, in arithmetic that wraps at 64 bits. The
low bits are weak, so mix a hash before it picks a slot.
"""

import numpy as np

from corpusmill.arrays import Array, Column, string_buffers
from corpusmill.kernels.jit import Bytes, Int64s, kernel

BASES = (0x2545F4914F6CDD1D, 0x5851F42D4C957F2D)
"""Odd, for two hashes of their own."""


def polynomial_hashes(strings: Column, base: int = BASES[0]) -> tuple[Array, Array]:
    """The hash of each string, and the base to the power of its length in bytes."""
    return _hash(*string_buffers(strings), base)


@kernel
def _hash(data: Bytes, offsets: Int64s, base: int) -> tuple[Array, Array]:
    hashes, powers = np.zeros(len(offsets) - 1, np.int64), np.ones(len(offsets) - 1, np.int64)
    for string in range(len(hashes)):
        for at in range(offsets[string], offsets[string + 1]):
            hashes[string] = hashes[string] * base + data[at] + 1
            powers[string] *= base
    return hashes, powers
