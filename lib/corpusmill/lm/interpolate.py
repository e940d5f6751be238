"""Interpolating one order: its adjusted counts and the order below give its table's rows."""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Floats, Int64s, Matrix, kernel
from corpusmill.lm.adjust_counts import same_context
from corpusmill.lm.smoothing import Smoothing
from corpusmill.lm.symbols import FIRST_WORD, PAD, START, UNKNOWN, Shape
from corpusmill.lm.tables import LM


@dataclass(frozen=True)
class Probabilities:
    rows: Array
    probs: Array
    """One for every row, pruned or not."""


def uniform_distribution(shape: Shape, counted: Array) -> Probabilities:
    """Return the order below the unigrams. It has their counts, and a row for every symbol."""
    rows = np.zeros((shape.symbols, shape.layout.width + 2), np.int64)
    rows[counted[:, -3]] = counted
    rows[:, -3] = np.arange(shape.symbols)
    probs = np.full(shape.symbols, uniform_prob(shape))
    probs[START] = 0
    return Probabilities(rows[UNKNOWN:], probs[UNKNOWN:])


def uniform_prob(shape: Shape) -> float:
    """The end of a sentence and the unknown word are predicted too."""
    return 1 / (shape.words + 2)


def interpolate(
    shape: Shape,
    order: int,
    smoothing: Smoothing,
    min_count: int,
    rows: Array,
    lower: Probabilities,
    skipped: int = 0,
) -> tuple[Probabilities, dict[str, Array]]:
    """Return the probabilities, and the table's columns without the first `skipped` rows."""
    layout = shape.layout
    probs, ids, kept, size = _interpolate(
        *(rows, layout.masks(order - 1), layout.fields[shape.fields(order)], shape.symbols),
        *(lower.rows, layout.masks(max(order - 2, 0)), lower.probs),
        *(np.array([0, *smoothing.discounts]), smoothing.weight, smoothing.gamma),
        *(min_count, skipped),
    )
    with np.errstate(divide="ignore"):
        prob, backoff = np.log10(kept[:, :size])
    columns = dict(zip(LM[order].key, ids[:, :size], strict=True))
    return Probabilities(rows, probs), columns | {"log10_prob": prob, "log10_backoff": backoff}


@kernel
def _interpolate(
    rows: Matrix,
    masks: Int64s,
    fields: Matrix,
    symbols: int,
    lower: Matrix,
    lower_masks: Int64s,
    lower_probs: Floats,
    discounts: Floats,
    weight: float,
    gamma: float,
    min_count: int,
    skipped: int,
) -> tuple[Array, Array, Array, int]:
    """Return all probabilities, then the kept rows: ids, probability and backoff, and how many.

    What a pruned n-gram had goes to the backoff, so each context still sums to 1.
    """
    width, order, word_mask = len(masks), len(fields), fields[-1, 2]
    oldest = fields[max(order - 2, 0)]
    probs, below = np.zeros(len(rows)), np.empty(symbols)
    ids, kept = np.empty((order, len(rows)), np.int32), np.empty((2, len(rows)), np.float32)
    size = start = parent = 0
    while start < len(rows):
        stop, total, discounted = start, 0, 0.0
        while stop < len(rows) and same_context(rows, stop, masks, rows, start):
            count = rows[stop, width]
            total += count
            discounted += discounts[min(count, 3)] if rows[stop, width + 1] >= min_count else count
            stop += 1
        if (rows[start, oldest[0]] >> oldest[1]) & oldest[2] == PAD:
            start = stop
            continue
        if parent == 0 or not same_context(lower, parent - 1, lower_masks, rows, start):
            while not same_context(lower, parent, lower_masks, rows, start):
                parent += 1
            while parent < len(lower) and same_context(lower, parent, lower_masks, rows, start):
                below[np.uint64(lower[parent, width - 1] & word_mask)] = lower_probs[parent]
                parent += 1
        unit = weight / (total + gamma) if total else 0.0
        backoff = 1 - weight + unit * (gamma + discounted) if total else 1.0
        for at in range(start, stop):
            count, is_kept = rows[at, width], rows[at, width + 1] >= min_count
            own = unit * (count - discounts[min(count, 3)]) * is_kept
            probs[at] = own + backoff * below[np.uint64(rows[at, width - 1] & word_mask)]
            for place in range(order):
                symbol = (rows[at, fields[place, 0]] >> fields[place, 1]) & fields[place, 2]
                ids[place, size] = symbol - FIRST_WORD
            kept[0, size], kept[1, size] = probs[at], backoff
            size += is_kept and at >= skipped
        start = stop
    return probs, ids, kept, size
