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
from corpusmill.kernels.jit import Bytes, BytesOut, Float32s, Int32s, Int64s, kernel

MODEL_FILE = Path(__file__).with_name("model.npz")
THRESHOLDS, HIDDEN_UNITS, DEPTH = 15, 32, 6
WEIGHT_UNIT = 4096
LOG_ODDS_UNIT = WEIGHT_UNIT * WEIGHT_UNIT
_LEAVES = 1 << DEPTH
_BATCH = 64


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
        """The sums are integers far below 2 ** 24, which floats hold exactly, in any order."""
        inputs = levels.astype(np.float32) @ self.hidden[:-1].astype(np.float32)
        return _activated(inputs.ravel(), self.hidden[-1], self.output)


class Forest(NamedTuple):
    """Complete binary trees, a row each. Split 1 is the root, and `2n` and `2n + 1` follow `n`."""

    features: Array
    thresholds: Array
    """A level above its threshold goes to `2n + 1`."""
    leaves: Array

    def log_odds(self, levels: Array) -> Array:
        features, thresholds, leaves = (array.ravel() for array in self)
        sums = _sum_leaves(levels.ravel(), levels.shape[1], features, thresholds, leaves)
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
def _activated(inputs: Float32s, biases: Int32s, output: Int32s) -> Array:
    sums = np.empty(len(inputs) // HIDDEN_UNITS, np.int64)
    for row in range(len(sums)):
        total = output[HIDDEN_UNITS] * WEIGHT_UNIT
        for unit in range(HIDDEN_UNITS):
            own = np.int32(inputs[np.uint64(row * HIDDEN_UNITS + unit)]) + biases[unit]
            total += max(own, 0) * output[unit]
        sums[row] = total
    return sums


@kernel
def _sum_leaves(
    levels: Bytes, width: int, features: Int32s, thresholds: Int32s, leaves: Int32s
) -> Array:
    """A batch of blocks goes down a tree step by step, so that no step waits for the last."""
    sums, splits = np.zeros(len(levels) // width, np.int64), np.empty(_BATCH, np.int64)
    for first in range(0, len(sums), _BATCH):
        size = min(_BATCH, len(sums) - first)
        for tree in range(0, len(leaves), _LEAVES):
            for index in range(size):
                splits[index] = 1
            for _ in range(DEPTH):
                for index in range(size):
                    split = np.uint64(tree + splits[index])
                    level = levels[np.uint64((first + index) * width + features[split])]
                    splits[index] = 2 * splits[index] + (level > thresholds[split])
            for index in range(size):
                sums[np.uint64(first + index)] += leaves[np.uint64(tree + splits[index] - _LEAVES)]
    return sums
