"""A 64-bit hash of each row of a table of portable types, whatever the order of its columns.

A null counts for nothing, so a row keeps its hash when its table gains a column.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash

from corpusmill.arrays import Array, contiguous, hashes, offsets_of, to_numpy
from corpusmill.corpus.fields.types import entries_of

_ODD = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(rows: pa.Table) -> Array:
    return _of_members(rows.column_names, list(map(contiguous, rows.columns)), len(rows))


def _of_members(names: list[str], members: list[pa.Array], rows: int) -> Array:
    total = np.zeros(rows, np.uint64)
    for name, values in zip(names, members, strict=True):
        total += _of_values(values, xxhash.xxh3_64_intdigest(name.encode()))
    return _mixed(total)


def _of_values(values: pa.Array, seed: int) -> Array:
    result = np.zeros(len(values), np.uint64)
    if values.null_count < len(values):
        present = _of_present(values.drop_null() if values.null_count else values)
        result[to_numpy(values.is_valid())] = _mixed(_mixed(present) + np.uint64(seed))
    return result


def _of_present(values: pa.Array) -> Array:
    kind = values.type
    if pa.types.is_struct(kind):
        return _of_members(kind.names, values.flatten(), len(values))
    if pa.types.is_map(kind):
        return _of_present(entries_of(values))
    if pa.types.is_list(kind):
        lengths = to_numpy(pc.list_value_length(values))
        offsets = offsets_of(lengths)
        places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        items = _mixed(_of_values(values.flatten(), 1) + places.astype(np.uint64) + _ODD)
        return np.diff(np.concatenate([np.zeros(1, np.uint64), items.cumsum()])[offsets])
    if pa.types.is_decimal(kind):
        return _of_present(values.cast(pa.string()))
    if pa.types.is_string(kind) or pa.types.is_binary(kind):
        return hashes(values).view(np.uint64)
    if pa.types.is_floating(kind):
        return to_numpy(values.cast(pa.float64())).view(np.uint64) + _ODD
    numbers = to_numpy(values).astype(np.int64).view(np.uint64)
    if pa.types.is_integer(kind):
        return numbers
    return numbers + np.uint64(xxhash.xxh3_64_intdigest(str(kind).encode()))  # true is not 1


def _mixed(numbers: Array) -> Array:
    numbers = (numbers ^ numbers >> np.uint64(32)) * _ODD
    numbers = (numbers ^ numbers >> np.uint64(29)) * _ODD
    return numbers ^ numbers >> np.uint64(32)
