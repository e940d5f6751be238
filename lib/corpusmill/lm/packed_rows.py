"""A model's rows read as packed keys, and the key ranges that a large model is cut into."""

import math
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.kernels.jit import Int32s, Matrix, MatrixOut, inline, kernel
from corpusmill.lm.model import NgramModel
from corpusmill.lm.symbols import FIRST_WORD, PAD, Shape
from corpusmill.lm.tables import LM
from corpusmill.store.table import Key

PROB, BACKOFF = -2, -1
"""The columns of `as_floats`."""
Bounds = tuple[Key | None, Key | None]
"""The contexts at which a key range starts and ends. None leaves that side open."""


def pack_rows(shape: Shape, order: int, groups: Iterable[pa.Table], most: int) -> Array:
    """Return at most `most` rows, each a key and then a word that holds both floats."""
    rows, done = np.zeros((most, shape.layout.width + 1), np.int64), 0
    fields = shape.layout.fields[shape.fields(order)].tolist()
    for group in groups:
        some = rows[done : done + len(group)]
        done += len(group)
        for name, (word, shift, _) in zip(LM[order].key, fields, strict=True):
            _put(some, to_numpy(group[name]), word, shift)
        as_floats(some)[:, PROB] = to_numpy(group["log10_prob"])
        as_floats(some)[:, BACKOFF] = to_numpy(group["log10_backoff"])
    return rows[:done]


def as_floats(rows: Array) -> Array:
    return rows.view(np.float32)


def read_key_range(model: NgramModel, order: int, bounds: Bounds, nearest: Array | None) -> Array:
    """Read the rows for contexts within the bounds that start with one of `nearest`, if given."""
    low, high = bounds
    stored = model.orders[order]
    ends = (low or (-math.inf,) * order)[: order - 1], (high or (math.inf,) * order)[: order - 1]
    groups = list(stored.groups_between(*ends))
    if nearest is not None and order > 1:
        near = set(stored.groups_near(nearest))
        groups = [group for group in groups if group in near]
    most = sum(min(file.rows, stored.table.group_rows) for file, _ in groups)
    return pack_rows(model.shape, order, (stored.group(*group) for group in groups), most)


def range_boundaries(model: NgramModel, ranges: int) -> list[Key]:
    """Choose contexts, as padded ids, that divide the model's row groups evenly."""
    padding = (PAD - FIRST_WORD,) * model.shape.order
    keys = sorted(
        (*key[:-1], *padding)[: model.shape.order - 1]
        for stored in list(model.orders.values())[1:]
        for file in stored.files
        for key in stored.first_keys(file)
    )
    return sorted({keys[len(keys) * at // ranges] for at in range(1, ranges)}) if keys else []


def split_by_range(shape: Shape, boundaries: list[Key], windows: Array) -> list[Array]:
    """Return for each key range the places of its windows in ascending order."""
    symbols = np.array([[*boundary, -FIRST_WORD] for boundary in boundaries], np.int64) + FIRST_WORD
    keys = np.column_stack(shape.layout.pack(list(symbols.reshape(-1, shape.order).T)))
    places, ends = _partition(windows, keys)
    return np.split(places, ends[:-1])


@kernel
def _put(keys: MatrixOut, ids: Int32s, word: int, shift: int) -> None:
    for at in range(len(ids)):
        keys[at, word] |= np.int64(ids[at] + FIRST_WORD) << shift


@inline
def _reaches(windows: Array, at: int, boundaries: Array, boundary: int) -> int:
    reaches = 1
    for word in range(boundaries.shape[1] - 1, -1, -1):
        own, other = windows[at, word], boundaries[boundary, word]
        reaches = int(own > other) | (int(own == other) & reaches)
    return reaches


@kernel
def _partition(windows: Matrix, boundaries: Matrix) -> tuple[Array, Array]:
    ranges, free = np.zeros(len(windows), np.int32), np.zeros(len(boundaries) + 2, np.int64)
    count = len(boundaries) + 1
    while count > 1:  # a step of every binary search at a time, so none waits for a branch
        half = count >> 1
        for at in range(len(windows)):
            ranges[at] += half * _reaches(windows, at, boundaries, np.uint32(ranges[at] + half - 1))
        count -= half
    for at in range(len(windows)):
        free[np.uint32(ranges[at] + 1)] += 1
    free, places = np.cumsum(free), np.empty(len(windows), np.int64)
    for at in range(len(windows)):
        places[np.uint64(free[np.uint32(ranges[at])])] = at
        free[np.uint32(ranges[at])] += 1
    return places, free[:-1]
