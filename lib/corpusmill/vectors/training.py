"""What word2vec and GloVe share: a model is one array of rows, improved a chunk at a time."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np

from corpusmill.arrays import Array

Losses = tuple[float, float, float]
"""The summed loss, that of an untrained model, and the number of examples."""
Learn = Callable[[Array, float, float, int], Losses]
"""Takes a chunk, the fraction of all training done before and after it, and a seed."""

_BEYOND_THE_AVERAGE = 1.5


class Trainer(Protocol):
    def initial(self) -> Array:
        """Return the untrained model, which is the same in every task."""

    def learner(self, model: Array) -> Learn:
        """Return a function that updates the model in place. Threads call it without locks."""


def merged(before: Array, copies: Iterable[Array]) -> Array:
    """Changes that agree are averaged, and changes in unrelated directions add up.

    A sum would overshoot for common words, which each copy has moved all the way. A mean would
    starve rare ones, which only one copy has seen. No copy gets all the way in one round, so the
    merged change goes a little beyond the average.
    """
    total = np.zeros_like(before)
    sum_of_squares = np.zeros(len(before), np.float32)
    for change in copies:
        change -= before
        total += change
        sum_of_squares += np.einsum("ij,ij->i", change, change)
    sum_of_squares *= _BEYOND_THE_AVERAGE
    square_of_sum = np.einsum("ij,ij->i", total, total)
    agree = square_of_sum > sum_of_squares
    scale = np.divide(sum_of_squares, square_of_sum, out=np.ones_like(sum_of_squares), where=agree)
    return before + total * scale[:, None]


def centre_of(vectors: Array, counts: Array) -> Array:
    """Return the mean vector, weighting each word by its count damped as both models damp it."""
    weights = counts**0.75
    return (weights / weights.sum()).astype(np.float32) @ vectors
