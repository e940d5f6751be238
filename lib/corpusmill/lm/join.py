"""Scoring many windows at once: sorted, they walk through the model's rows in step."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.blocks.jit import (
    Float32s,
    Float32sOut,
    Floats,
    Int32s,
    Int64s,
    Matrix,
    MatrixOut,
    inline,
    kernel,
)
from corpusmill.lm.backoff import BACKOFF
from corpusmill.lm.model import STUPID_BACKOFF, Model
from corpusmill.lm.selection import UNITS
from corpusmill.lm.symbols import FIRST_WORD, PAD, Shape
from corpusmill.lm.tables import LM
from corpusmill.store.arrays import Array, to_numpy
from corpusmill.store.table import Key

_GROUPS_PER_BLOCK = 16


@dataclass(frozen=True)
class Block:
    """Consecutive rows of one order."""

    keys: Array
    log10_probs: Array
    log10_backoffs: Array

    @classmethod
    def of(cls, shape: Shape, order: int, *groups: pa.Table) -> "Block":
        rows, fields = pa.concat_tables(groups), shape.layout.fields[shape.fields(order)]
        keys, done = np.zeros((len(rows), shape.layout.width), np.int64), 0
        for group in groups:
            for name, (word, shift, _) in zip(LM[order].key, fields.tolist(), strict=True):
                _put(keys[done:], to_numpy(group[name]), word, shift)
            done += len(group)
        return cls(keys, to_numpy(rows["log10_prob"]), to_numpy(rows["log10_backoff"]))


Blocks = dict[int, Iterable[Block]]
"""By order."""


def memory_bytes(model: Model) -> int:
    return 8 * (model.shape.layout.width + 1) * sum(table.rows for table in model.orders.values())


def blocks_between(model: Model, low: Key | None = None, high: Key | None = None) -> Blocks:
    """All that is needed for windows whose contexts lie between these, given as ids."""
    shape = model.shape

    def read(order: int) -> Iterator[Block]:
        stored = model.orders[order]
        ends = (
            (low or (-math.inf,) * order)[: order - 1],
            (high or (math.inf,) * order)[: order - 1],
        )
        groups = list(stored.groups_between(*ends))
        for start in range(0, len(groups), _GROUPS_PER_BLOCK):
            some = (stored.group(*group) for group in groups[start : start + _GROUPS_PER_BLOCK])
            yield Block.of(shape, order, *some)

    return {order: list(read(order)) for order in model.orders}


def blocks_near(model: Model, windows: Array) -> Blocks:
    """Read as they are used, and only those with a nearest word of one of the windows."""
    shape = model.shape

    def read(order: int) -> Iterator[Block]:
        ids = np.unique(shape.layout.unpack(windows, shape.fields(order)[0])) - FIRST_WORD
        return (Block.of(shape, order, rows) for rows in model.orders[order].scan_near(ids))

    return {order: read(order) for order in model.orders}


def log10_probs(model: Model, blocks: Blocks, windows: Array) -> Array:
    """Padding in place of a word has no row, and gets the uniform share."""
    shape = model.shape
    found, total = np.full(len(windows), np.nan, np.float32), np.zeros(len(windows))
    for order in range(shape.order, 0, -1):
        weights = np.zeros(len(windows), np.float32)
        _look_up(shape, order, blocks[order], windows, found, weights)
        if order > 1:
            total += weights
        if order > 1 and model.facts["smoothing"] == STUPID_BACKOFF:
            backs_off = np.isnan(found) & (shape.layout.unpack(windows, order - 2) != PAD)
            total += backs_off * math.log10(BACKOFF)
    unknown = model.facts["unknown_prob"]
    found[np.isnan(found)] = math.log10(unknown) if unknown else -math.inf
    return total + found


def likelihoods(model: Model, windows: Array) -> Array:
    """For each order, the stored probability; 0 if only the context is stored, or else NaN."""
    rows = []
    for order, blocks in blocks_near(model, windows).items():
        found, weights = np.full((2, len(windows)), np.nan, np.float32)
        _look_up(model.shape, order, blocks, windows, found, weights)
        probs = np.nan_to_num(10.0 ** found.astype(np.float64))
        rows.append(np.where(np.isnan(weights), np.nan, probs))
    return np.array(rows)


def _look_up(
    shape: Shape, order: int, blocks: Iterable[Block], windows: Array, found: Array, weights: Array
) -> None:
    masks, word_mask = shape.layout.masks(order - 1), shape.word_mask
    for block in blocks:
        values = block.log10_probs, block.log10_backoffs
        _find(windows, block.keys, *values, masks, word_mask, found, weights)


@kernel
def _put(keys: MatrixOut, ids: Int32s, word: int, shift: int) -> None:
    for at in range(len(ids)):
        keys[at, word] |= np.int64(ids[at] + FIRST_WORD) << shift


@inline
def compare(rows: Array, at: int, masks: Array, others: Array, other: int) -> int:
    """Negative, 0 or positive, as one masked key sorts before, with or after another."""
    difference = 0
    for word in range(len(masks)):
        if difference == 0:
            difference = (rows[at, word] & masks[word]) - (others[other, word] & masks[word])
    return difference


@inline
def _gallop(rows: Array, low: int, masks: Array, others: Array, other: int, least: int) -> int:
    """The first row from `low` on that compares to the other as at least `least`."""
    high, step = low, 1
    while high < len(rows) and compare(rows, high, masks, others, other) < least:
        low, high, step = high + 1, high + step, 2 * step
    high = min(high, len(rows))
    while low < high:
        middle = (low + high) >> 1
        if compare(rows, middle, masks, others, other) < least:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _find(
    windows: Matrix,
    keys: Matrix,
    probs: Float32s,
    backoffs: Float32s,
    masks: Int64s,
    word_mask: int,
    found: Float32sOut,
    weights: Float32sOut,
) -> None:
    """For each window not yet found: its probability and the weight 0, or its context's backoff."""
    last, low, high = len(masks) - 1, 0, 0
    first = _gallop(windows, 0, masks, keys, 0, 0)
    for at in range(first, _gallop(windows, first, masks, keys, len(keys) - 1, 1)):
        if not np.isnan(found[at]):
            continue
        if low == high or compare(keys, low, masks, windows, at) != 0:
            low = _gallop(keys, high, masks, windows, at, 0)
            high = _gallop(keys, low, masks, windows, at, 1)
            if low == high:
                continue
        word, place, count = windows[at, last] & word_mask, low, high - low
        while count > 1:
            half = count >> 1
            place += half * ((keys[place + half, last] & word_mask) <= word)
            count -= half
        if (keys[place, last] & word_mask) == word and word != PAD:
            found[at], weights[at] = probs[place], 0
        else:
            weights[at] = backoffs[low]


def sums_by_tag(model: Model, blocks: Blocks, windows: Array) -> tuple[Array, Array]:
    """Places and their sums, where not 0. Tag t has its cost at 2t, and its zeros at 2t + 1."""
    sums = _add_up(windows, log10_probs(model, blocks, windows))
    places = np.flatnonzero(sums)
    return places, sums[places]


@kernel
def _add_up(windows: Matrix, values: Floats) -> Array:
    sums = np.zeros(2 * windows[:, -1].max() + 2, np.int64)
    for at in range(len(windows)):
        if np.isinf(values[at]):
            sums[2 * windows[at, -1] + 1] += 1
        else:
            sums[2 * windows[at, -1]] += np.int64(0.5 - values[at] * UNITS)
    return sums
