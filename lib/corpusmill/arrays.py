"""Views between Arrow and NumPy.

Arrow's own conversions import pandas, which would double the start-up time of a query.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import xxhash
from numpy.typing import NDArray

LANES = 16
"""The float32 values in a cache line, and in the widest vector register."""

Array = NDArray[Any]
Column: TypeAlias = pa.Array | pa.ChunkedArray


def contiguous(column: Column) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays(column.chunks)


def columns_of(*tables: pa.Table) -> dict[str, pa.ChunkedArray]:
    return {name: table[name] for table in tables for name in table.column_names}


def numpy_type(kind: pa.DataType) -> np.dtype[Any]:
    return np.dtype(f"{'f' if pa.types.is_floating(kind) else 'i'}{kind.byte_width}")


def to_numpy(column: Column) -> Array:
    """A view of a numeric or Boolean column without nulls."""
    array = contiguous(column)
    if pa.types.is_boolean(array.type):
        bits = np.unpackbits(np.frombuffer(array.buffers()[1] or b"", np.uint8), bitorder="little")
        return bits[array.offset : array.offset + len(array)].view(bool)
    dtype = numpy_type(array.type)
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def to_arrow(values: Array, kind: pa.DataType | None = None) -> pa.Array:
    kind = kind or pa.from_numpy_dtype(values.dtype)
    if pa.types.is_boolean(kind):
        data = np.packbits(values, bitorder="little")
    else:
        data = np.ascontiguousarray(values, numpy_type(kind))
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def string_buffers(column: Column) -> tuple[Array, Array]:
    """The UTF-8 bytes of a string column, and each value's offset with the end of the last."""
    array = contiguous(column)
    if not len(array):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4).astype(np.int64)
    return np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def strings_from_buffers(data: Array, offsets: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def hashes(strings: Column, seed: int = 0) -> Array:
    """64 bits for each string, and 0 for a null."""
    values = strings.cast(pa.binary()).to_pylist()
    digests = (0 if value is None else xxhash.xxh3_64_intdigest(value, seed) for value in values)
    return np.fromiter(digests, np.uint64, len(values)).view(np.int64)


def places_in(ascending: Array, wanted: Array) -> tuple[Array, Array]:
    """Whether each wanted value is in the sorted array, and the places of those that are."""
    if not len(ascending):
        return np.zeros(wanted.shape, bool), np.empty(0, np.int64)
    at = ascending.searchsorted(wanted)
    found = ascending.take(at, mode="clip") == wanted
    return found, at[found]


def sorted_union(lists: list[Array]) -> Array:
    """The distinct integers of sorted arrays."""
    merged = np.sort(np.concatenate([np.empty(0, np.int64), *lists]), kind="stable")
    return merged[run_starts(merged)]


def offsets_of(lengths: Array) -> Array:
    """Where each of consecutive runs of these lengths starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def run_starts(values: Array) -> Array:
    """Whether each value differs from the one before it."""
    starts = np.empty(len(values), bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def ranks_in_runs(values: Array) -> Array:
    """For each value, count the equal ones right before it."""
    indices = np.arange(len(values))
    return indices - np.maximum.accumulate(indices * run_starts(values))


def value_counts(values: Column) -> dict[Any, int]:
    return {row["values"]: row["counts"] for row in values.value_counts().to_pylist()}


def in_lanes(length: int) -> int:
    return -(-length // LANES) * LANES


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> Array:
    """It starts at a cache line, so a row of LANES floats lies in one."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


def to_lists(matrix: Array) -> pa.Array:
    """A list of float32 for each row."""
    offsets = to_arrow(np.arange(len(matrix) + 1) * matrix.shape[1], pa.int32())
    return pa.ListArray.from_arrays(offsets, to_arrow(matrix.ravel(), pa.float32()))


def to_matrix(lists: Column) -> Array:
    """The reverse, of at least one row."""
    return to_numpy(contiguous(lists).flatten()).reshape(len(lists), -1)


def map_leaves(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The same nesting with other leaves. Every kind of list becomes a plain one."""
    if pa.types.is_dictionary(kind):
        return map_leaves(kind.value_type, change)
    if pa.types.is_struct(kind):
        return pa.struct([(member.name, map_leaves(member.type, change)) for member in kind])
    if pa.types.is_map(kind):
        return pa.map_(map_leaves(kind.key_type, change), map_leaves(kind.item_type, change))
    if hasattr(kind, "value_field"):
        return pa.list_(map_leaves(kind.value_type, change))
    return change(kind)
