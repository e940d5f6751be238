"""What word2vec and GloVe share: a model is one array of rows, improved a chunk at a time."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from corpusmill.arrays import Array

Losses = tuple[float, float, float]
"""The summed loss, that of an untrained model, and the number of examples."""
Learn = Callable[[Array, float, float, int], Losses]
"""Takes a chunk, the share of all training done before and after it, and a seed."""

_BEYOND_THE_AVERAGE = 1.5


class Trainer(Protocol):
    def initial(self) -> Array:
        """The same in every task."""

    def learner(self, model: Array) -> Learn:
        """It changes the model in place, and several threads call it at once without locks."""


def merged(before: Array, copies: Iterable[Array]) -> Array:
    """Changes that agree are averaged, and changes in unrelated directions add up.

    A sum would overshoot for common words, which each copy has moved all the way. A mean would
    starve rare ones, which only one copy has seen. No copy gets all the way in one round, so the
    merged change goes a little beyond the average.
    """
    total, apart = np.zeros_like(before), np.zeros(len(before), np.float32)
    for change in copies:
        change -= before
        total += change
        apart += np.einsum("ij,ij->i", change, change)
    apart *= _BEYOND_THE_AVERAGE
    together = np.einsum("ij,ij->i", total, total)
    scale = np.divide(apart, together, out=np.ones_like(apart), where=together > apart)
    return before + total * scale[:, None]


def centre_of(vectors: Array, counts: Array) -> Array:
    """The mean vector, where a word weighs its count damped as both models damp it."""
    weights = counts**0.75
    return (weights / weights.sum()).astype(np.float32) @ vectors
