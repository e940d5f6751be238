"""Blocks of packed integer keys with a count each. Merging adds the counts of equal keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.jit import (
    Bytes,
    Int64s,
    Matrix,
    MatrixOut,
    inline,
    kernel,
    load_word,
    low_bytes,
    store_word,
)
from corpusmill.kernels.radix import sort_order

_ONE, _TWO = np.uint64(1), np.uint64(2)
"""Unsigned places spare a kernel the check for negative ones."""


@dataclass(frozen=True)
class Counts:
    rows: Array
    """One row for each distinct key: the key's words, which are not negative, then its count."""

    @classmethod
    def of(cls, words: Sequence[Array]) -> "Counts":
        """Count keys that come in any order, given as one array for each word."""
        if len(words) == 1:  # without a payload, NumPy's vectorised sort beats the radix sort
            keys = np.sort(words[0]).reshape(-1, 1)
        else:
            keys = np.stack(words, axis=1).take(sort_order(*words), axis=0)
        return cls.of_sorted(keys)

    @classmethod
    def of_sorted(cls, keys: Array) -> "Counts":
        """Count keys that come in order, a row each."""
        rows = np.empty((len(keys), keys.shape[1] + 1), np.int64)
        return cls(rows[: _count_runs(keys, rows)])

    @property
    def counts(self) -> Array:
        return self.rows[:, -1]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def size_bytes(self) -> int:
        return self.rows.nbytes

    def key(self, at: int) -> tuple[int, ...]:
        return tuple(self.rows[at, :-1].tolist())

    def places(self, keys: Array, after: bool = False) -> Array:
        """Where each key would be inserted: before an equal one, or after it."""
        return _places(self.rows, keys, after)

    def slice(self, start: int, stop: int) -> "Counts":
        return Counts(self.rows[start:stop])

    def encode(self) -> bytes:
        return _encode(self.rows).tobytes()

    @classmethod
    def decode(cls, message: bytes) -> "Counts":
        return cls(_decode(np.frombuffer(message, np.uint8)))

    @classmethod
    def merge(cls, blocks: Sequence["Counts"]) -> "Counts":
        if len(blocks) == 1:
            return blocks[0]
        rows = np.concatenate([block.rows for block in blocks])
        # Blocks that go on where the one before ended are one run already.
        ends = offsets_of(np.array([len(block) for block in blocks]))
        breaks = [at for at in range(1, len(blocks)) if blocks[at].key(0) <= blocks[at - 1].key(-1)]
        bounds = ends[[0, *breaks, len(blocks)]]
        spare = np.empty_like(rows)
        while len(bounds) > 2:
            bounds = _merge_pairs(rows, bounds, spare)
            rows, spare = spare, rows
        return cls(rows[: bounds[-1]])


@kernel
def _count_runs(keys: Matrix, rows: MatrixOut) -> int:
    """Returns the rows used."""
    width, last, count = keys.shape[1], -1, 0
    if width == 1:
        flat, before = rows.reshape(-1), -1
        for key in keys.reshape(-1):
            new = int(key != before)
            last, count, before = last + new, (count & (new - 1)) + 1, key
            flat[np.uint64(2 * last)], flat[np.uint64(2 * last + 1)] = key, count
        return last + 1
    for at in range(len(keys)):
        if at == 0 or _compare(keys, at - 1, at, width):
            last, count = last + 1, 0
            for word in range(width):
                rows[last, word] = keys[at, word]
        rows[last, width] = count = count + 1
    return last + 1


@kernel
def _places(rows: Matrix, keys: Matrix, after: bool) -> Array:
    places = np.empty(len(keys), np.int64)
    for at in range(len(keys)):
        low, high = 0, len(rows)
        while low < high:
            middle, order = (low + high) // 2, 0
            for word in range(keys.shape[1]):
                order = order or rows[middle, word] - keys[at, word]
            low, high = (middle + 1, high) if order < after else (low, middle)
        places[at] = low
    return places


@inline
def _compare(rows: Array, left: int, right: int, width: int) -> int:
    difference = 0
    for word in range(width):
        if difference == 0:
            difference = rows[left, word] - rows[right, word]
    return difference


@kernel
def _merge_pairs(rows: Matrix, bounds: Int64s, merged: MatrixOut) -> Array:
    """Merge runs two by two, and return the bounds of the merged runs."""
    width = rows.shape[1] - 1
    runs = len(bounds) - 1
    new_bounds = np.zeros((runs + 1) // 2 + 1, np.int64)
    flat, flat_merged = rows.reshape(-1), merged.reshape(-1)
    size = 0
    for run in range(0, runs, 2):
        left, middle, end = bounds[run], bounds[run + 1], bounds[min(run + 2, runs)]
        right = middle
        # Which side comes next cannot be predicted, so these loops compute and do not branch.
        if width == 1:
            while left < middle and right < end:
                a, b = flat[np.uint64(2 * left)], flat[np.uint64(2 * right)]
                from_left, from_right = np.int64(a <= b), np.int64(b <= a)
                flat_merged[np.uint64(2 * size)] = min(a, b)
                flat_merged[np.uint64(2 * size + 1)] = (
                    flat[np.uint64(2 * left + 1)] & -from_left
                ) + (flat[np.uint64(2 * right + 1)] & -from_right)
                left, right, size = left + from_left, right + from_right, size + 1
        elif width == 2:
            while left < middle and right < end:
                at, other, to = np.uint64(3 * left), np.uint64(3 * right), np.uint64(3 * size)
                a, b, next_a, next_b = flat[at], flat[other], flat[at + _ONE], flat[other + _ONE]
                from_left = np.int64((a < b) | (a == b) & (next_a <= next_b))
                from_right = np.int64((b < a) | (a == b) & (next_b <= next_a))
                flat_merged[to] = min(a, b)
                flat_merged[to + _ONE] = next_a & -from_left | next_b & -from_right
                flat_merged[to + _TWO] = (flat[at + _TWO] & -from_left) + (
                    flat[other + _TWO] & -from_right
                )
                left, right, size = left + from_left, right + from_right, size + 1
        while left < middle and right < end:
            order = _compare(rows, left, right, width)
            from_left, from_right = np.int64(order <= 0), np.int64(order >= 0)
            source = left if from_left else right
            for word in range(width):
                merged[size, word] = rows[source, word]
            merged[size, width] = rows[left, width] * from_left + rows[right, width] * from_right
            left, right, size = left + from_left, right + from_right, size + 1
        rest, stop = (left, middle) if left < middle else (right, end)
        for cell in range((stop - rest) * (width + 1)):
            flat_merged[size * (width + 1) + cell] = flat[rest * (width + 1) + cell]
        size += stop - rest
        new_bounds[run // 2 + 1] = size
    return new_bounds


@kernel
def _encode(rows: Matrix) -> Array:
    """The shape, then for each row a length byte per key word and the significant bytes.

    The first word is stored as the step from the row before. The count shares the last length byte.
    """
    count, width = len(rows), rows.shape[1] - 1
    message = np.empty(24 + count * (9 * width + 8), np.uint8)
    store_word(message, 0, count)
    store_word(message, 8, width)
    at = 16 + count * width
    previous = 0
    for row in range(count):
        for word in range(width):
            value = rows[row, word] - (previous if word == 0 else 0)
            length = (71 - leading_zeros(value)) >> 3
            store_word(message, at, value)
            message[16 + row * width + word] = length
            at += length
        previous = rows[row, 0]
        extra = rows[row, width] - 1  # most counts are 1, which then takes no byte
        length = (71 - leading_zeros(extra)) >> 3
        store_word(message, at, extra)
        message[15 + (row + 1) * width] |= length << 4
        at += length
    store_word(message, at, 0)
    return message[: at + 8]


@kernel
def _decode(message: Bytes) -> Array:
    count, width = load_word(message, 0), load_word(message, 8)
    rows = np.empty((count, width + 1), np.int64)
    at = 16 + count * width
    previous = 0
    for row in range(count):
        for word in range(width):
            length = np.int64(message[16 + row * width + word] & 15)
            value = low_bytes(load_word(message, at), length)
            if word == 0:
                value = previous = previous + value
            rows[row, word] = value
            at += length
        length = np.int64(message[15 + (row + 1) * width] >> 4)
        rows[row, width] = low_bytes(load_word(message, at), length) + 1
        at += length
    return rows
