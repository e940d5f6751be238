"""Giving strings dense codes, with an open-addressing hash table."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, string_buffers, strings_from_buffers
from corpusmill.kernels.jit import (
    Bytes,
    BytesOut,
    Int32sOut,
    Int64s,
    Int64sOut,
    MatrixOut,
    inline,
    kernel,
    load_word,
    low_bytes,
    prefetch,
    store_word,
    subroutine,
)
from corpusmill.kernels.strings import byte_order, padded, take

_MIX = 0x2545F4914F6CDD1D
_CODE_MASK = (1 << 32) - 1
_SHORT_BYTES, _LONG = 11, 15
"""A slot holds a string of up to so many bytes itself. Any longer string has the tail `_LONG`."""
_BATCH = 256


class Interner:
    """Numbers distinct byte strings in the order in which it first sees them."""

    def __init__(self) -> None:
        self._slots = np.zeros((1 << 12, 2), np.int64)
        self._arena = np.empty(1 << 16, np.uint8)
        self._offsets = np.zeros(len(self._slots) // 2 + 1, np.int64)
        self.size = 0

    @property
    def size_bytes(self) -> int:
        return int(self._offsets[self.size])

    def add_spans(self, data: Array, starts: Array, ends: Array) -> Array:
        """The code of each span of padded `data`. A negative start is a marker, and is kept."""
        codes = np.empty(len(starts), np.int32)
        done = 0
        while True:
            done, self.size = _intern(
                data, starts, ends, done, codes, self._slots, self._arena, self._offsets, self.size
            )
            if done == len(starts):
                return codes
            self._grow(ends[done] - starts[done])

    def add(self, strings: Column) -> Array:
        data, offsets = string_buffers(strings)
        return self.add_spans(padded(data), offsets[:-1], offsets[1:])

    def strings(self, start: int = 0) -> pa.Array:
        """The strings from a code on, by code."""
        return strings_from_buffers(self._arena, self._offsets[start : self.size + 1])

    def in_byte_order(self) -> tuple[pa.Array, Array]:
        """The strings sorted, and each code's place among them."""
        strings = self.strings()
        order, _ = byte_order(strings)
        ranks = np.empty(self.size, np.int32)
        ranks[order] = np.arange(self.size, dtype=np.int32)
        return take(strings, order), ranks

    def _grow(self, length: int) -> None:
        if self.size + 1 == len(self._offsets):
            old, self._slots = self._slots, np.zeros((len(self._slots) * 2, 2), np.int64)
            _rehash(old, self._slots)
            self._offsets = _enlarged(self._offsets, len(self._slots) // 2 + 1)
        else:
            self._arena = _enlarged(self._arena, 2 * len(self._arena) + length)


def _enlarged(values: Array, size: int) -> Array:
    """`np.resize` would fill the new part, and so touch memory that may never be used."""
    larger = np.empty(size, values.dtype)
    larger[: len(values)] = values
    return larger


@inline
def _home(tag: int, tail: int, mask: int) -> int:
    return (((tag ^ (tag >> 29)) + tail) * _MIX >> 32) & mask


@inline
def _word(data: Array, at: int, end: int) -> int:
    return low_bytes(load_word(data, at), min(end - at, 8))


@subroutine
def _look_ahead(
    data: Array, starts: Array, ends: Array, keys: Array, slots: Array, arena: Array, offsets: Array
) -> None:
    """Put each span's tag, tail and home slot in rows 0 to 2 of `keys`, and prefetch its reads.

    A long string takes three reads that wait for one another. Those of many strings can overlap.
    A marker passes for an empty string, since a branch for it would be mispredicted.
    """
    mask, count = len(slots) // 2 - 1, 0
    for span in range(len(starts)):
        start = max(starts[span], 0)
        length = (ends[span] - start) & ~(starts[span] >> 63)
        tag = _word(data, start, start + length)
        tail = _word(data, start + min(length, 8), start + length) << 4 | (length + 1)
        keys[0, span], keys[1, span], keys[2, span] = tag, tail, _home(tag, tail, mask)
        keys[3, np.uint64(count)] = span
        count += length > _SHORT_BYTES
        prefetch(slots, 2 * keys[2, span])
    long = keys[3, :count]
    for span in long:
        tag = keys[0, span]
        for at in range(starts[span] + 8, ends[span], 8):
            tag = (tag ^ (tag >> 29)) * _MIX + _word(data, at, ends[span])
        keys[0, span], keys[1, span], keys[2, span] = tag, _LONG, _home(tag, _LONG, mask)
        prefetch(slots, 2 * keys[2, span])
    for at in range(count):
        long[at] = slots[2 * keys[2, long[at]] + 1] & _CODE_MASK
        prefetch(offsets, long[at])
    for code in long:
        prefetch(arena, offsets[code])


@subroutine
def _find_at_home(starts: Array, keys: Array, slots: Array, codes: Array) -> int:
    """Code the markers, and the short strings that lie in their home slots, without a branch.

    Lists the other spans in the last row of `keys`, and returns how many they are.
    """
    count = 0
    for span in range(len(starts)):
        tail, slot = keys[1, span], np.uint64(2 * keys[2, span])
        entry, is_marker = slots[slot + np.uint64(1)], starts[span] >> 63
        difference = (slots[slot] ^ keys[0, span]) | (entry >> 32 ^ tail) | (tail == _LONG)
        codes[span] = starts[span] & is_marker | entry & ~is_marker
        keys[3, np.uint64(count)] = span
        count += (difference & ~is_marker) != 0
    return count


@inline
def _is_stored(data: Array, start: int, end: int, arena: Array, offsets: Array, code: int) -> bool:
    stored = offsets[code]
    difference = offsets[code + 1] - stored - (end - start)
    for at in range(0, (end - start) * (difference == 0), 8):
        both = load_word(data, start + at) ^ load_word(arena, stored + at)
        difference |= low_bytes(both, min(end - start - at, 8))
    return difference == 0


@kernel
def _intern(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    done: int,
    codes: Int32sOut,
    slots: MatrixOut,
    arena: BytesOut,
    offsets: Int64sOut,
    size: int,
) -> tuple[int, int]:
    """Code the spans from `done` on, until a table is full. Returns `done` and `size` anew.

    A slot holds a tag, then a tail and the code. Tag and tail of a short string are its bytes and
    length. The tag of a long one is a hash, and a match is confirmed against the stored bytes.
    """
    mask, keys = len(slots) - 1, np.empty((4, _BATCH), np.int64)
    flat = slots.reshape(-1)
    for first in range(done, len(starts), _BATCH):
        batch = slice(first, first + _BATCH)
        _look_ahead(data, starts[batch], ends[batch], keys, flat, arena, offsets)
        for place in keys[3, : _find_at_home(starts[batch], keys, flat, codes[batch])]:
            span = np.uint64(first + place)
            start, end = starts[span], ends[span]
            tag, tail, slot = keys[0, place], keys[1, place], keys[2, place]
            while True:
                entry = flat[np.uint64(2 * slot + 1)]
                found = flat[np.uint64(2 * slot)] == tag and entry >> 32 == tail
                if found and tail == _LONG:
                    found = _is_stored(data, start, end, arena, offsets, entry & _CODE_MASK)
                if found or entry == 0:
                    break
                slot = (slot + 1) & mask
            if entry == 0:
                used = offsets[size]
                if size + 1 == len(offsets) or used + end - start + 8 > len(arena):
                    return first + place, size
                for at in range(0, end - start, 8):
                    store_word(arena, used + at, load_word(data, start + at))
                entry, size = tail << 32 | size, size + 1
                slots[slot, 0], slots[slot, 1], offsets[size] = tag, entry, used + end - start
            codes[span] = entry & _CODE_MASK
    return len(starts), size


@kernel
def _rehash(old: MatrixOut, new: MatrixOut) -> None:
    mask = len(new) - 1
    for at in range(len(old)):
        if old[at, 1]:
            slot = _home(old[at, 0], old[at, 1] >> 32, mask)
            while new[slot, 1]:
                slot = (slot + 1) & mask
            new[slot, 0], new[slot, 1] = old[at, 0], old[at, 1]
