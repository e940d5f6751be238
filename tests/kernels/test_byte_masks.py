import numba
import numpy as np

from corpusmill.kernels.byte_masks import MASK_BYTES, bit_count, bytes_between, first_bit


@numba.njit
def measured(data, at, low, high):
    mask = bytes_between(data, at, low, high)
    return mask, first_bit(mask), bit_count(mask)


def test_masks_equal_a_test_of_each_byte(rng):
    data = rng.integers(0, 256, 200).astype(np.uint8)
    for at in range(len(data) - MASK_BYTES):
        for low, high in [(0, 255), (128, 255), (97, 122), (46, 46)]:
            places = [n for n in range(MASK_BYTES) if low <= data[at + n] <= high]
            mask, first, count = measured(data, at, low, high)
            assert mask % 2**64 == sum(1 << place for place in places)
            assert (first, count) == (min(places, default=64), len(places))
