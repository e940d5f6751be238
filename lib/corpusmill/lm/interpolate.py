"""From the adjusted counts of one order, and the probabilities of the one below, to its rows."""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Floats, Int64s, Matrix, kernel
from corpusmill.lm.adjust import holds
from corpusmill.lm.smoothing import Smoothing
from corpusmill.lm.symbols import FIRST_WORD, PAD, START, UNKNOWN, Shape
from corpusmill.lm.tables import LM


@dataclass(frozen=True)
class Estimated:
    rows: Array
    probs: Array
    """Of every row, pruned or not."""


def uniform(shape: Shape, counted: Array) -> Estimated:
    """The order below the first, with the counts of the first and a row for every symbol."""
    rows = np.zeros((shape.symbols, shape.layout.width + 2), np.int64)
    rows[counted[:, -3]] = counted
    rows[:, -3] = np.arange(shape.symbols)
    probs = np.full(shape.symbols, uniform_prob(shape))
    probs[START] = 0
    return Estimated(rows[UNKNOWN:], probs[UNKNOWN:])


def uniform_prob(shape: Shape) -> float:
    """The end of a sentence and the unknown word are predicted too."""
    return 1 / (shape.words + 2)


def interpolate(
    shape: Shape,
    order: int,
    smoothing: Smoothing,
    min_count: int,
    rows: Array,
    lower: Estimated,
    skipped: int = 0,
) -> tuple[Estimated, dict[str, Array]]:
    """Also the columns of the order's table, without the first `skipped` rows."""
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
    return Estimated(rows, probs), columns | {"log10_prob": prob, "log10_backoff": backoff}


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
    """Every probability; then the ids, the probability and backoff, and the number of kept rows.

    What a pruned n-gram had goes to the backoff, so each context still sums to 1.
    """
    width, order, word_mask = len(masks), len(fields), fields[-1, 2]
    oldest = fields[max(order - 2, 0)]
    probs, below = np.zeros(len(rows)), np.empty(symbols)
    ids, kept = np.empty((order, len(rows)), np.int32), np.empty((2, len(rows)), np.float32)
    size = start = parent = 0
    while start < len(rows):
        stop, total, passed = start, 0, 0.0
        while stop < len(rows) and holds(rows, stop, masks, rows, start):
            count = rows[stop, width]
            total += count
            passed += discounts[min(count, 3)] if rows[stop, width + 1] >= min_count else count
            stop += 1
        if (rows[start, oldest[0]] >> oldest[1]) & oldest[2] == PAD:
            start = stop
            continue
        if parent == 0 or not holds(lower, parent - 1, lower_masks, rows, start):
            while not holds(lower, parent, lower_masks, rows, start):
                parent += 1
            while parent < len(lower) and holds(lower, parent, lower_masks, rows, start):
                below[np.uint64(lower[parent, width - 1] & word_mask)] = lower_probs[parent]
                parent += 1
        unit = weight / (total + gamma) if total else 0.0
        backoff = 1 - weight + unit * (gamma + passed) if total else 1.0
        for at in range(start, stop):
            count, stays = rows[at, width], rows[at, width + 1] >= min_count
            own = unit * (count - discounts[min(count, 3)]) * stays
            probs[at] = own + backoff * below[np.uint64(rows[at, width - 1] & word_mask)]
            for place in range(order):
                symbol = (rows[at, fields[place, 0]] >> fields[place, 1]) & fields[place, 2]
                ids[place, size] = symbol - FIRST_WORD
            kept[0, size], kept[1, size] = probs[at], backoff
            size += stays and at >= skipped
        start = stop
    return probs, ids, kept, size
