"""A language model as it is asked: the n-gram model, a neural one, or a weighted sum of both."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

import numpy as np

from corpusmill.arrays import Array
from corpusmill.lm.model import NgramModel
from corpusmill.store.records import Json

if TYPE_CHECKING:  # a query of one sentence starts faster without compiled code
    from corpusmill.lm.probing import ProbingModel


class NeuralModel(Protocol):
    """It has the words and the order of the n-gram model."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def metadata(self) -> Json: ...

    def distribution(self, history: Sequence[int]) -> Array:
        """The probability of each id as the next. A marker's negative id indexes from the end."""

    def log10_probs(self, windows: Array) -> Array:
        """Padding in place of a word is one of the words that the unknown word stands for."""


@dataclass(frozen=True)
class Mixture:
    """The n-gram model gives the vocabulary, even where it has no weight."""

    ngram: NgramModel
    neural: NeuralModel | None = None
    neural_weight: float = 0.0

    @property
    def uses_ngrams(self) -> bool:
        return self.neural_weight < 1

    def distribution(self, history: Sequence[int]) -> Array:
        """The probability of each id as the next. A marker's negative id indexes from the end."""
        if self.neural is None:
            return self.ngram.distribution(history, self._unigrams)
        probs = self.neural_weight * self.neural.distribution(history)
        if self.uses_ngrams:
            probs += (1 - self.neural_weight) * self.ngram.distribution(history, self._unigrams)
        return probs

    def log10_prob(self, history: Sequence[int], word: int) -> tuple[float, int]:
        """Also return the order of the longest stored n-gram, or else that of the window."""
        counted, order = -math.inf, len(history) + 1
        if self.uses_ngrams:
            counted, order = self.ngram.log10_prob(history, word)
        if self.neural is None:
            return counted, order
        learnt = np.log10(self.neural.distribution(history)[word])
        return float(self._mixed(np.array(counted), learnt)), order

    def log10_probs(self, windows: Array, probing: "ProbingModel | None") -> Array:
        """`probing` holds the n-grams that these windows need, unless none are used."""
        counted = probing.log10_probs(windows) if probing else np.full(len(windows), -math.inf)
        if self.neural is None:
            return counted
        return self._mixed(counted, self.neural.log10_probs(windows))

    def scored(self, windows: Array) -> Iterator[tuple[Array, Array]]:
        """Yield the windows with their log10 probabilities, a key range at a time."""
        from corpusmill.lm.probing import load_by_key_range

        parts = load_by_key_range(self.ngram, windows) if self.uses_ngrams else [(None, windows)]
        for probing, some in parts:
            yield some, self.log10_probs(some, probing)

    def _mixed(self, counted: Array, learnt: Array) -> Array:
        return np.log10((1 - self.neural_weight) * 10**counted + self.neural_weight * 10**learnt)

    @cached_property
    def _unigrams(self) -> Array:
        return self.ngram.unigrams()
