import numpy as np
import pytest

from corpusmill.kernels.radix import radix_sort, sort_order
from tests.support.samples import int32s


def test_equal_keys_keep_their_order():
    keys, payload = radix_sort(np.array([5, 2**63 - 1, 0, 5, 2048]), int32s([0, 1, 2, 3, 4]))
    assert keys.tolist() == [0, 5, 5, 2048, 2**63 - 1]
    assert payload.tolist() == [2, 0, 3, 4, 1]


@pytest.mark.parametrize("size", [0, 1, 3000])
@pytest.mark.parametrize("mask", [0, 7, 2**12 - 1, 2**63 - 1, 1 << 62 | 1 << 30 | 1])
def test_equals_a_stable_comparison_sort(rng, size, mask):
    keys = rng.integers(0, 2**63, size) & mask
    before = keys.tolist()
    ordered, moves = radix_sort(keys, np.arange(size, dtype=np.int32))
    assert moves.tolist() == sorted(range(size), key=before.__getitem__)
    assert ordered.tolist() == sorted(before)
    assert keys.tolist() == before


def test_the_first_column_decides_most(rng):
    columns = [int32s(rng.integers(0, 4, 500)), rng.integers(0, 4, 500) << 50, np.arange(500) % 3]
    rows = list(zip(*columns, strict=True))
    assert sort_order(*columns).tolist() == sorted(range(500), key=rows.__getitem__)
