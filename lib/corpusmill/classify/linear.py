"""The loss that every solver minimises.

Coefficients have a row for each feature and a last one of intercepts. Each model minimises
(sum of weight x loss + regularisation / 2 x sum of squared coefficients) / sum of weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax, softmax

from corpusmill.arrays import Array
from corpusmill.classify.labels import Outputs
from corpusmill.engine.scratch import ScratchArray
from corpusmill.store.storage import Storage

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
    def of(cls, scratch: Storage, rows: csr_array, wanted: Array, weights: Array) -> "Shard":
        rows.sort_indices()
        arrays = rows.data, rows.indices, rows.indptr, wanted, weights
        return cls(
            tuple(ScratchArray.of(scratch, a) for a in arrays), rows.shape[1], weights.sum(0)
        )

    @property
    def size_bytes(self) -> int:
        return sum(8 * int(np.prod(part.shape)) for part in self.parts)

    def read(self) -> tuple[csr_array, Array, Array]:
        *sparse, wanted, weights = (part.read() for part in self.parts)
        return csr_array(tuple(sparse), (len(wanted), self.features)), wanted, weights


def predictions(outputs: Outputs, rows: csr_array, coefficients: Array) -> Array:
    """Probabilities, or values."""
    scores = rows @ coefficients[:-1] + coefficients[-1]
    if outputs.exclusive:
        return softmax(scores, axis=1)
    return expit(scores) if outputs.task == "labels" else scores


def loss_sums(
    outputs: Outputs, coefficients: Array, rows: csr_array, wanted: Array, weights: Array
) -> Sums:
    scores = rows @ coefficients[:-1] + coefficients[-1]
    if outputs.exclusive:
        logs = log_softmax(scores, axis=1)
        losses, errors = -(logs * wanted).sum(axis=1, keepdims=True), np.exp(logs) - wanted
    elif outputs.task == "labels":
        losses, errors = np.logaddexp(0, scores) - scores * wanted, expit(scores) - wanted
    else:
        losses, errors = (scores - wanted) ** 2 / 2, scores - wanted
    errors *= weights
    return (losses * weights).sum(axis=0), np.vstack([rows.T @ errors, errors.sum(axis=0)])


def mean_history(histories: list[Array]) -> list[float]:
    """The mean loss of several models at each iteration. One that has stopped keeps its last."""
    longest = max(map(len, histories))
    padded = [np.pad(history, (0, longest - len(history)), "edge") for history in histories]
    return np.mean(padded, axis=0).tolist()
