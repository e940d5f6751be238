"""The loss that both solvers minimise, and plain gradient descent on it.

Coefficients have a row for each feature and a last one of intercepts. Each model minimises
(sum of weight x loss + regularisation / 2 x sum of squared coefficients) / sum of weights.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, log_softmax, softmax

from corpusmill.arrays import Array
from corpusmill.classify.labels import Outputs
from corpusmill.classify.settings import TrainSettings
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import CorpusmillError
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


def descend(
    settings: TrainSettings, shape: tuple[int, int], totals: Array, sums: Callable[[Array], Sums]
) -> tuple[Array, list[float]]:
    """The coefficients, and the mean loss of the models before each step."""
    coefficients, history = np.zeros(shape), list[float]()
    for step in range(settings.iterations + 1):
        losses, gradient = sums(coefficients)
        squares = (coefficients[:-1] ** 2).reshape(-1, len(totals)).sum(axis=0)
        history.append(float(((losses + settings.regularisation / 2 * squares) / totals).mean()))
        if step and not history[-1] <= history[-2] * (1 + 1e-9):  # a sound rate never raises it
            raise CorpusmillError(
                f"gradient descent diverged: step {step} raised the loss from {history[-2]:.4g} to "
                f"{history[-1]:.4g}. Lower train.learning_rate from {settings.learning_rate:g}."
            )
        settled = step and history[-2] - history[-1] <= settings.tolerance * history[-1]
        if settled or step == settings.iterations:
            break
        gradient[:-1] += settings.regularisation * coefficients[:-1]
        coefficients = coefficients - settings.learning_rate * gradient / totals
    return coefficients, history
