"""The loss that every solver minimises.

Coefficients have a row for each feature and a last one of intercepts. Each model minimises
(sum of weight x loss + regularisation / 2 x sum of squared coefficients) / sum of weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax

from corpusmill.arrays import Array
from corpusmill.classify.labels import Outputs
from corpusmill.engine.scratch import ScratchArray
from corpusmill.store.storage import Storage

Examples = tuple[csr_array, Array, Array]
"""The features, targets and weights, with a row for each example."""
Fit = tuple[Array, list[float]]
"""The coefficients, and the mean loss of the models before each step."""
Sums = tuple[Array, Array]
"""The weighted loss of each model, and its gradient."""


@dataclass(frozen=True)
class Shard:
    """Training examples in scratch files."""

    parts: tuple[ScratchArray, ...]
    features: int
    totals: Array
    """The summed weights for each model: one for exclusive classes, or else one for each output."""

    @classmethod
    def of(cls, scratch: Storage, rows: csr_array, targets: Array, weights: Array) -> "Shard":
        rows.sort_indices()
        arrays = rows.data, rows.indices, rows.indptr, targets, weights
        parts = tuple(ScratchArray.of(scratch, array) for array in arrays)
        return cls(parts, rows.shape[1], weights.sum(0))

    @property
    def size_bytes(self) -> int:
        return sum(8 * int(np.prod(part.shape)) for part in self.parts)

    def read(self) -> Examples:
        *sparse, targets, weights = (part.read() for part in self.parts)
        return csr_array(tuple(sparse), (len(targets), self.features)), targets, weights


def loss_sums(
    outputs: Outputs, coefficients: Array, rows: csr_array, targets: Array, weights: Array
) -> Sums:
    scores = rows @ coefficients[:-1] + coefficients[-1]
    if outputs.exclusive:
        logs = log_softmax(scores, axis=1)
        losses, errors = -(logs * targets).sum(axis=1, keepdims=True), np.exp(logs) - targets
    elif outputs.task == "labels":
        losses, errors = np.logaddexp(0, scores) - scores * targets, expit(scores) - targets
    else:
        losses, errors = (scores - targets) ** 2 / 2, scores - targets
    errors *= weights
    return (losses * weights).sum(axis=0), np.vstack([rows.T @ errors, errors.sum(axis=0)])


def mean_history(histories: list[Array]) -> list[float]:
    """The mean loss of several models at each iteration. One that has stopped keeps its last."""
    longest = max(map(len, histories))
    padded = [np.pad(history, (0, longest - len(history)), "edge") for history in histories]
    return np.mean(padded, axis=0).tolist()
