"""Blocks of packed integer keys with a count each. Merging adds the counts of equal keys."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from corpusmill.arrays import Array, offsets_of
from corpusmill.kernels.branchless import mask_if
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

_NEW_PREFIX = 128
_ALL_BYTES = 7
"""A tag has three bits for the length of a count, so the largest length stands for 8 bytes."""


@dataclass(frozen=True)
class Counts:
    rows: Array
    """One row for each distinct key: the key's words, which are not negative, then its count."""

    @classmethod
    def of(cls, words: Sequence[Array]) -> "Counts":
        """Count keys that come in any order, given as one array for each word."""
        return cls.of_sorted(sorted_keys([words[0].copy()] if len(words) == 1 else words))

    @classmethod
    def empty(cls, width: int) -> "Counts":
        return cls(np.empty((0, width + 1), np.int64))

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


def sorted_keys(words: Sequence[Array]) -> Array:
    """Keys in order, a row each, from an array for each word. A single array is sorted in place."""
    if len(words) == 1:  # without a payload, NumPy's vectorised sort beats the radix sort
        words[0].sort()
        return words[0].reshape(-1, 1)
    return np.stack(words, axis=1).take(sort_order(*words), axis=0)


@kernel
def _count_runs(keys: Matrix, rows: MatrixOut) -> int:
    """Fill `rows` with each distinct key and its count. Returns the rows used."""
    width, last, count = keys.shape[1], -1, 0
    if width == 1:  # without a branch: an equal key writes its row again, with a higher count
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
            is_before = order <= 0 if after else order < 0
            low, high = (middle + 1, high) if is_before else (low, middle)
        places[at] = low
    return places


@inline
def _compare(rows: Array, left: int, right: int, width: int) -> int:
    difference = 0
    for word in range(width):
        if difference == 0:
            difference = rows[left, word] - rows[right, word]
    return difference


@inline
def _merge_two(
    cells: Array, left: int, middle: int, end: int, merged: Array, to: int, width: int
) -> int:
    """Merge the runs before and after `middle` into `merged[to:]`, and return where they end.

    Places count cells, not rows. Which run is next cannot be predicted, so masks choose it.
    """
    right, count = middle, np.uint64(width)
    while left < middle and right < end:
        a, b, target = np.uint64(left), np.uint64(right), np.uint64(to)
        order = cells[a] - cells[b]
        for word in range(np.uint64(1), count):
            order |= (cells[a + word] - cells[b + word]) & mask_if(order == 0)
        from_left, from_right = mask_if(order <= 0), mask_if(order >= 0)
        for word in range(count):
            merged[target + word] = cells[a + word] & from_left | cells[b + word] & from_right
        merged[target + count] = (cells[a + count] & from_left) + (cells[b + count] & from_right)
        left += (width + 1) & from_left
        right += (width + 1) & from_right
        to += width + 1
    rest, stop = (left, middle) if left < middle else (right, end)
    for cell in range(stop - rest):
        merged[np.uint64(to + cell)] = cells[np.uint64(rest + cell)]
    return to + stop - rest


@kernel
def _merge_pairs(rows: Matrix, bounds: Int64s, merged: MatrixOut) -> Array:
    """Merge runs two by two, and return the bounds of the merged runs."""
    stride, runs = rows.shape[1], len(bounds) - 1
    new_bounds = np.zeros((runs + 1) // 2 + 1, np.int64)
    cells, into, to = rows.reshape(-1), merged.reshape(-1), 0
    for run in range(0, runs, 2):
        left, middle = stride * bounds[run], stride * bounds[run + 1]
        end = stride * bounds[min(run + 2, runs)]
        # The usual widths are constants, so that the loops over words unroll.
        if stride == 2:
            to = _merge_two(cells, left, middle, end, into, to, 1)
        elif stride == 3:
            to = _merge_two(cells, left, middle, end, into, to, 2)
        else:
            to = _merge_two(cells, left, middle, end, into, to, stride - 1)
        new_bounds[run // 2 + 1] = to // stride
    return new_bounds


@inline
def _significant_bytes(value: int) -> int:
    return (71 - leading_zeros(value)) >> 3


@kernel
def _encode(rows: Matrix) -> Array:
    """The shape, a tag for each row, and then the significant bytes of the rows.

    A tag holds the lengths of the key's last word and of the count, and whether the key has a
    `_NEW_PREFIX`. If so, its earlier words come first, each as a length and the step from the
    row before. If not, only the last word's step is stored.
    """
    count, last = len(rows), rows.shape[1] - 2
    message = np.empty(24 + count * 9 * rows.shape[1], np.uint8)
    store_word(message, 0, count)
    store_word(message, 8, rows.shape[1])
    prefix, previous = np.zeros(last, np.int64), 0
    at = 16 + count
    for row in range(count):
        tag = changed = 0
        for word in range(last):
            changed |= rows[row, word] ^ prefix[word]
        if changed:
            tag, previous = _NEW_PREFIX, 0
            for word in range(last):
                step, prefix[word] = rows[row, word] - prefix[word], rows[row, word]
                message[np.uint64(at)] = length = _significant_bytes(step)
                store_word(message, at + 1, step)
                at += 1 + length
        value = rows[row, np.uint64(last)]
        step, previous = value - previous, value
        extra = rows[row, np.uint64(last + 1)] - 1  # most counts are 1, which then takes no byte
        length, extra_length = _significant_bytes(step), min(_significant_bytes(extra), _ALL_BYTES)
        store_word(message, at, step)
        store_word(message, at + length, extra)
        message[np.uint64(16 + row)] = tag | extra_length << 4 | length
        at += length + extra_length + (extra_length == _ALL_BYTES)
    store_word(message, at, 0)
    return message[: at + 8]


@kernel
def _decode(message: Bytes) -> Array:
    count, last = load_word(message, 0), load_word(message, 8) - 2
    rows = np.empty((count, last + 2), np.int64)
    prefix, value = np.zeros(last, np.int64), 0
    at = 16 + count
    for row in range(count):
        tag = np.int64(message[np.uint64(16 + row)])
        if tag & _NEW_PREFIX:
            value = 0
            for word in range(last):
                length = np.int64(message[np.uint64(at)])
                prefix[word] += low_bytes(load_word(message, at + 1), length)
                at += 1 + length
        for word in range(last):
            rows[row, word] = prefix[word]
        length, extra_length = tag & 15, tag >> 4 & 7
        extra_length += extra_length == _ALL_BYTES
        value += low_bytes(load_word(message, at), length)
        rows[row, np.uint64(last)] = value
        extra = low_bytes(load_word(message, at + length), extra_length)
        rows[row, np.uint64(last + 1)] = extra + 1
        at += length + extra_length
    return rows
