"""Finding a byte or a marker among many bytes."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from corpusmill.arrays import Array
from corpusmill.kernels.byte_masks import MASK_BYTES, bytes_between, first_bit
from corpusmill.kernels.jit import Bytes, kernel, subroutine


@intrinsic
def _memchr(_typing: Any, address: Any, byte: Any, size: Any) -> Any:
    """C's function, which looks at 32 bytes in a step. Returns an address, or 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(64)
        kind = ir.FunctionType(pointer, [pointer, ir.IntType(32), word])
        function = get_or_insert_function(builder.module, kind, "memchr")
        start = builder.inttoptr(arguments[0], pointer)
        return builder.ptrtoint(builder.call(function, [start, *arguments[1:]]), word)

    return types.int64(types.int64, types.int32, types.int64), generate


@subroutine
def find_byte(data: Array, at: int, size: int, byte: int) -> int:
    """The first place of the byte in `data[at:size]`, or else the greater of `at` and `size`."""
    if at >= size:
        return at
    address = np.int64(data.ctypes.data)
    found = _memchr(address + at, byte, size - at)
    return found - address if found else size


@subroutine
def count_byte(data: Array, byte: int) -> int:
    """The count has 32 bits, so that a vector instruction takes twice as many bytes at once."""
    count = np.int32(0)
    for at in range(len(data)):
        count = np.int32(count + (data[at] == np.uint8(byte)))
    return int(count)


def find_marker(content: bytes, marker: bytes) -> int:
    """As `content.find(marker)`, but 64 places at a step."""
    return _find(np.frombuffer(content, np.uint8), np.frombuffer(marker, np.uint8))


@kernel
def _find(data: Bytes, marker: Bytes) -> int:
    """Only the places where the marker's first and last bytes fit are looked at one by one."""
    last, places = len(marker) - 1, len(data) - len(marker) + 1
    for start in range(0, places, MASK_BYTES):
        if places - start < MASK_BYTES:  # a mask would reach past the data
            candidates = (1 << (places - start)) - 1
        else:
            candidates = bytes_between(data, start, marker[0], marker[0])
            candidates &= bytes_between(data, start + last, marker[last], marker[last])
        while candidates:
            at, equal = start + first_bit(candidates), 0
            while equal <= last and data[at + equal] == marker[equal]:
                equal += 1
            if equal > last:
                return at
            candidates &= candidates - 1
    return -1
