"""Radix sorting, several times faster than NumPy's stable `argsort` on packed keys."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Int32sOut, Int64sOut, kernel

_DIGIT_BITS = 11
_DIGITS = 1 << _DIGIT_BITS


def radix_sort(keys: Array, payload: Array) -> tuple[Array, Array]:
    """Non-negative int64 keys in stable order, and the int32 payload moved with them."""
    # NumPy asks for huge pages, and a kernel does not.
    return _sort(keys.copy(), payload.copy(), np.empty_like(keys), np.empty_like(payload))


@kernel
def _sort(
    keys_in: Int64sOut, payload_in: Int32sOut, keys_out: Int64sOut, payload_out: Int32sOut
) -> tuple[Array, Array]:
    """Each pass swaps the pairs of arrays. Returns the pair that ends up sorted."""
    varying = 0
    for key in keys_in:
        varying |= key ^ keys_in[0]
    for shift in range(0, 63, _DIGIT_BITS):
        if (varying >> shift) & (_DIGITS - 1) == 0:
            continue
        places = np.zeros(_DIGITS + 1, np.int64)
        for key in keys_in:
            places[((key >> shift) & (_DIGITS - 1)) + 1] += 1
        for digit in range(_DIGITS):
            places[digit + 1] += places[digit]
        for at in range(len(keys_in)):
            digit = (keys_in[at] >> shift) & (_DIGITS - 1)
            place = np.uint64(places[digit])
            places[digit] += 1
            keys_out[place], payload_out[place] = keys_in[at], payload_in[at]
        keys_in, keys_out = keys_out, keys_in
        payload_in, payload_out = payload_out, payload_in
    return keys_in, payload_in


def sort_order(*columns: Array) -> Array:
    """The stable order of rows by columns of non-negative integers, the first deciding most."""
    order = np.arange(len(columns[0]), dtype=np.int32)
    for values in reversed(columns):
        _, order = radix_sort(values.take(order).astype(np.int64, copy=False), order)
    return order
