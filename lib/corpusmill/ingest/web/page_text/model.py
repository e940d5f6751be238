"""The model that says how likely each block is to be main text.

A small neural network makes a first pass. In the second, another one and boosted trees also see
what the first made of the blocks around. Features are ranked into 16 levels and all weights are
integers, so that the result does not depend on the machine. Features and levels have a row a block.

`training/main_text` makes `model.npz` from the development set of WCXB (Murrough Foley 2026,
CC BY 4.0) and Scrapinghub's article extraction benchmark (2020, MIT).
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple, get_type_hints

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text.features import CERTAIN, PageFeatures
from corpusmill.ingest.web.page_text.trees import sum_leaves
from corpusmill.kernels.jit import Bytes, BytesOut, Float32s, Int32s, Int64s, kernel
from corpusmill.kernels.simd import add_scaled

MODEL_FILE = Path(__file__).with_name("model.npz")
THRESHOLDS, HIDDEN_UNITS = 15, 32
WEIGHT_UNIT = 4096
LOG_ODDS_UNIT = WEIGHT_UNIT * WEIGHT_UNIT


class Scale(NamedTuple):
    thresholds: Array
    """A row for each feature."""

    def levels(self, features: Array) -> Array:
        """For each value of `features`, how many thresholds lie below it."""
        levels = np.empty(features.shape, np.uint8)
        _count_below(features.ravel(), self.thresholds.T.ravel(), levels.ravel())
        return levels


class Network(NamedTuple):
    """One hidden layer of rectified linear units."""

    hidden: Array
    """A row of weights for each feature, and then one of biases."""
    output: Array
    """A weight for each unit, and then the bias."""

    def log_odds(self, levels: Array) -> Array:
        return _outputs(levels.ravel(), self.hidden.ravel(), self.output)


class Forest(NamedTuple):
    """Complete binary trees, a row each. Split 1 is the root, and `2n` and `2n + 1` follow `n`."""

    features: Array
    thresholds: Array
    """A level above its threshold goes to `2n + 1`."""
    leaves: Array

    def log_odds(self, levels: Array) -> Array:
        features, thresholds, leaves = (array.ravel() for array in self)
        sums = sum_leaves(levels.ravel(), levels.shape[1], features, thresholds, leaves)
        return sums * WEIGHT_UNIT


class Model(NamedTuple):
    markup_scale: Scale
    first: Network
    belief_scale: Scale
    second: Network
    forest: Forest

    def beliefs(self, page: PageFeatures) -> Array:
        """For each block, its probability in thousandths."""
        levels = self.markup_scale.levels(page.of_markup())
        added = page.of_beliefs(as_beliefs(self.first.log_odds(levels)))
        levels = np.concatenate([levels, self.belief_scale.levels(added)], axis=1)
        by_network = as_beliefs(self.second.log_odds(levels))
        return (by_network + as_beliefs(self.forest.log_odds(levels))) // 2


@kernel
def as_beliefs(log_odds: Int64s) -> Array:
    """Within 0.01 of the logistic function. Unlike `exp`, square roots are the same everywhere."""
    beliefs = np.empty(len(log_odds), np.int64)
    for place in range(len(log_odds)):
        odds = log_odds[place] / LOG_ODDS_UNIT
        stretched = odds * (0.5 + odds * odds / 42)
        sigmoid = 0.5 + 0.5 * stretched / np.sqrt(1 + stretched * stretched)
        beliefs[place] = np.rint(CERTAIN * sigmoid)
    return beliefs


@cache
def shipped_model() -> Model:
    with np.load(MODEL_FILE) as arrays:
        parts = get_type_hints(Model).items()
        return Model(
            *(kind(*(arrays[f"{p}.{name}"] for name in kind._fields)) for p, kind in parts)
        )


@kernel
def _count_below(values: Float32s, thresholds: Float32s, levels: BytesOut) -> None:
    """`thresholds` has the first of every feature, then the second, and so on.

    An unsigned index, here and below, spares numba's check for a negative one.
    """
    features = len(thresholds) // THRESHOLDS
    for start in range(0, len(values), features):
        for feature in range(features):
            at, level = np.uint64(start + feature), np.int32(0)
            for step in range(THRESHOLDS):
                threshold = thresholds[np.uint64(step * features + feature)]
                level = np.int32(level + (values[at] > threshold))
            levels[at] = level


@kernel
def _outputs(levels: Bytes, hidden: Int32s, output: Int32s) -> Array:
    """A block shares most levels with the one before, so the units take in only the changes.

    Their sums are integers far below 2 ** 24, which floats hold exactly, in any order.
    """
    width, weights = len(hidden) // HIDDEN_UNITS - 1, hidden.astype(np.float32)
    units, outputs = weights[-HIDDEN_UNITS:].copy(), np.empty(len(levels) // width, np.int64)
    changes, changed = np.empty(width, np.float32), np.empty(width, np.int64)
    before = np.zeros(width, np.float32)
    for row in range(len(outputs)):
        for feature in range(width):
            level = np.float32(levels[np.uint64(row * width + feature)])
            changes[feature], before[feature] = level - before[feature], level
        count = 0
        for feature in range(width):
            changed[np.uint64(count)] = feature
            count += changes[feature] != 0
        for index in range(count):
            feature = changed[index]
            change = changes[np.uint64(feature)]
            add_scaled(units, 0, change, weights, feature * HIDDEN_UNITS, HIDDEN_UNITS)
        total = output[HIDDEN_UNITS] * WEIGHT_UNIT
        for unit in range(HIDDEN_UNITS):
            total += max(np.int32(units[unit]), 0) * output[unit]
        outputs[row] = total
    return outputs
