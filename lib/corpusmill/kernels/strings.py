"""Columns of strings: padding their bytes, taking some, and sorting them in UTF-8 byte order."""

import numpy as np

from corpusmill.arrays import Array, Column, run_starts, string_buffers, to_arrow
from corpusmill.kernels.jit import Bools, Bytes, Int32sOut, Int64s, Int64sOut, kernel
from corpusmill.kernels.radix import radix_sort

_MOVES_PER_KEY = 16


def padded(*chunks: Array) -> Array:
    """Bytes joined, with room after them for a kernel to load a whole word at the last one."""
    return np.concatenate([*chunks, np.zeros(8, np.uint8)])


def take(strings: Column, places: Array) -> Column:
    return strings.take(to_arrow(places))


@kernel
def _prefixes(data: Bytes, starts: Int64s, ends: Int64s) -> Array:
    """Up to 7 bytes of each span, big-endian, then 4 bits of its length: 8 if it goes on."""
    keys = np.empty(len(starts), np.int64)
    for span in range(len(starts)):
        length = ends[span] - starts[span]
        key = 0
        for at in range(7):
            key = key << 8 | (data[starts[span] + at] if at < length else 0)
        keys[span] = key << 4 | min(length, 8)
    return keys


@kernel
def _sort_short_runs(keys: Int64sOut, members: Int32sOut, starts: Bools) -> bool:
    """Sort each run by insertion, stably. Gives up, with False, once radix passes cost less."""
    first, moves_left = 0, _MOVES_PER_KEY * 1000
    for at in range(len(keys)):
        first = at if starts[at] else first
        key, member, place = keys[at], members[at], at
        while place > first and keys[place - 1] > key:
            keys[place], members[place] = keys[place - 1], members[place - 1]
            place -= 1
        keys[place], members[place] = key, member
        moves_left += _MOVES_PER_KEY - (at - place)
        if moves_left < 0:
            return False
    return True


def byte_order(strings: Column) -> tuple[Array, Array]:
    """The stable order of strings, and whether each, in that order, differs from the one before.

    Sorts by 7 bytes at a time, each round only the strings that are still tied.
    """
    data, offsets = string_buffers(strings)
    order = np.arange(len(strings), dtype=np.int32)
    differs = np.zeros(len(strings), bool)
    differs[:1] = True
    tied = np.arange(len(strings))
    depth = 0
    while len(tied):
        members = order[tied]
        keys = _prefixes(data, offsets[members] + depth, offsets[members + 1])
        starts = differs[tied]
        if not _sort_short_runs(keys, members, starts):
            _, moves = radix_sort(keys, np.arange(len(tied), dtype=np.int32))
            if depth:
                _, moves = radix_sort(np.cumsum(starts)[moves], moves)
            members, keys = members[moves], keys[moves]
        order[tied] = members
        differs[tied] = starts = starts | run_starts(keys)
        alone = starts & np.append(starts[1:], True)
        tied = tied[~alone & (keys & 15 == 8)]
        depth += 7
    return order, differs
