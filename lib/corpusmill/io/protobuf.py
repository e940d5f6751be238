"""The wire format of Protocol Buffers, for a column of messages at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, offsets_of, to_numpy

_VARINT, _FIXED_64, _DELIMITED = 0, 1, 2
_BYTES = pa.large_binary()


def integers(field: int, values: Array) -> pa.Array:
    """Encode a field of integers, which must not be negative."""
    return _tagged(field, _VARINT, _varints(values))


def doubles(field: int, values: Array) -> pa.Array:
    data = values.astype("<f8").view(np.uint8)
    return _tagged(field, _FIXED_64, _cut(data, 8 * np.arange(len(values) + 1)))


def embedded(field: int, values: Column) -> pa.Array:
    """Encode a field of strings or of messages."""
    return _tagged(field, _DELIMITED, delimited(contiguous(values).cast(_BYTES)))


def repeated(fields: pa.Array, counts: Array) -> pa.Array:
    """Consecutive fields, joined in runs of these lengths."""
    return _cut(fields.buffers()[2], _offsets(fields)[offsets_of(counts)])


def message(*fields: pa.Array | pa.Scalar) -> pa.Array:
    return pc.binary_join_element_wise(*fields, pa.scalar(b"", _BYTES))


def delimited(messages: pa.Array) -> pa.Array:
    """Prefix each message with its length."""
    return message(_varints(to_numpy(pc.binary_length(messages))), messages)


def stream(messages: pa.Array) -> pa.Buffer:
    """The bytes of delimited messages, one after another."""
    framed = delimited(messages)
    offsets = _offsets(framed)
    return framed.buffers()[2][offsets[0] : offsets[-1]]


def _tagged(field: int, kind: int, values: pa.Array) -> pa.Array:
    return message(_varints(np.array([field << 3 | kind]))[0], values)


def _varints(values: Array) -> pa.Array:
    """Seven bits to a byte, the lowest first. The top bit says that another byte follows."""
    sizes = np.ones(len(values), np.int8)
    for shift in range(7, int(values.max(initial=0)).bit_length(), 7):
        sizes += values >> shift > 0
    offsets = offsets_of(sizes)
    data, at = np.empty(offsets[-1], np.uint8), offsets[:-1]
    while len(values):
        more = values > 127
        data[at] = values & 127 | more.view(np.uint8) << 7
        values, at = values[more] >> 7, at[more] + 1
    return _cut(data, offsets)


def _cut(data: Array | pa.Buffer, offsets: Array) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(_BYTES, len(offsets) - 1, buffers)


def _offsets(values: pa.Array) -> Array:
    return np.frombuffer(values.buffers()[1], np.int64, len(values) + 1, 8 * values.offset)
