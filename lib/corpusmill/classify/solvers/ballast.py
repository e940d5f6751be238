"""Two nearly weightless examples, without which MLlib does not converge on long texts.

MLlib divides each feature by its deviation, whatever it is told. The penalty on a rare term then
grows up to a million times, and L-BFGS crawls. These examples give every weak feature a deviation
in keeping with the penalty. They cost the model one random direction among those features.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from corpusmill.arrays import Array
from corpusmill.classify.linear import Shard
from corpusmill.engine.executor import Executor
from corpusmill.store.storage import Storage

_WEIGHT = 0.01
_FEWEST_FEATURES = 1000
"""Among fewer, one direction would be missed."""


def ballast(
    executor: Executor, scratch: Storage, shards: list[Shard], regularisation: float
) -> list[Shard]:
    squares = np.sum(executor.map(_squares, executor.deal(shards)), axis=0)
    weak = (squares > 0) & (squares < regularisation)
    if weak.sum() < _FEWEST_FEATURES:
        return []
    row = weak * np.random.default_rng(1).choice([-1, 1], len(weak))
    rows = csr_array(np.array([row, -row]) * np.sqrt(regularisation / _WEIGHT))
    return executor.map(partial(_labelled_like, scratch, rows), shards[:1])


def _squares(shards: list[Shard]) -> Array:
    squares = np.zeros(shards[0].features)
    for rows, *_ in map(Shard.read, shards):
        squares += np.bincount(rows.indices, rows.data**2, len(squares))
    return squares


def _labelled_like(scratch: Storage, rows: csr_array, shard: Shard) -> Shard:
    _, wanted, weights = shard.read()
    return Shard.of(scratch, rows, wanted[[0, 0]], np.full((2, weights.shape[1]), _WEIGHT / 2))
