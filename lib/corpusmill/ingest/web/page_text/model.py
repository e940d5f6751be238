"""Two passes of boosted trees, which say how likely each block is to be main text."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text.features import CERTAIN, PageFeatures
from corpusmill.kernels.jit import Float32s, Int32s, Int64sOut, kernel

MODEL_FILE = Path(__file__).with_name("model.npz")
DEPTH = 6
LOG_ODDS_UNIT = 4096
"""Leaves are whole multiples of 1/4096, so that their sums do not depend on the machine."""
_LEAVES = 1 << DEPTH
_BATCH = 256


class Forest(NamedTuple):
    """Complete binary trees, a row each. Split 1 is the root, and `2n` and `2n + 1` follow `n`."""

    features: Array
    thresholds: Array
    """A value above its threshold goes to `2n + 1`."""
    leaves: Array

    def beliefs(self, features: Array) -> Array:
        """For each column of `features`, about its probability in thousandths."""
        count = features.shape[1]
        sums, splits = np.zeros(count, np.int64), np.empty(_BATCH, np.int64)
        _add_leaves(features.ravel(), *(array.ravel() for array in self), splits, sums)
        # This is within 0.02 of the logistic function. Unlike `exp`, a square root is exact.
        log_odds = sums / LOG_ODDS_UNIT
        sigmoid = 0.5 + 0.5 * log_odds / np.sqrt(3 + log_odds * log_odds)
        return np.rint(CERTAIN * sigmoid).astype(np.int64)


class Model(NamedTuple):
    first: Forest
    second: Forest
    """It also sees what the first made of the blocks around."""

    def beliefs(self, page: PageFeatures) -> Array:
        features = page.of_markup()
        added = page.of_beliefs(self.first.beliefs(features))
        return self.second.beliefs(np.concatenate([features, added]))


@cache
def shipped_model() -> Model:
    with np.load(MODEL_FILE) as arrays:
        forests = ([arrays[f"{each}_{name}"] for name in Forest._fields] for each in Model._fields)
        return Model(*(Forest(*forest) for forest in forests))


@kernel
def _add_leaves(
    values: Float32s,
    features: Int32s,
    thresholds: Float32s,
    leaves: Int32s,
    splits: Int64sOut,
    sums: Int64sOut,
) -> None:
    """A batch of blocks goes down a tree level by level, so that no step waits for the last.

    Indexes are unsigned, which spares numba's check for negative ones: half of the time.
    """
    count = len(sums)
    for first in range(0, count, _BATCH):
        size = min(_BATCH, count - first)
        for tree in range(0, len(leaves), _LEAVES):
            for index in range(size):
                splits[index] = 1
            for _ in range(DEPTH):
                for index in range(size):
                    split = np.uint64(tree + splits[index])
                    value = values[np.uint64(features[split] * count + first + index)]
                    splits[index] = 2 * splits[index] + (value > thresholds[split])
            for index in range(size):
                sums[first + index] += leaves[np.uint64(tree + splits[index] - _LEAVES)]
