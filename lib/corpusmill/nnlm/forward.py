"""The network's answers in NumPy. `stages.network` has the same in PyTorch, for training."""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.nnlm.architecture import Architecture, Band
from corpusmill.nnlm.weights import Weights

_LOGITS_AT_ONCE = 1 << 20
_EXAMPLES_AT_ONCE = 1 << 12


@dataclass(frozen=True)
class Forward:
    """The forward pass. Contexts have the nearest rank first, and logarithms are natural."""

    architecture: Architecture
    weights: Weights

    def embed(self, ranks: Array) -> Array:
        vectors = np.empty((len(ranks), self.architecture.dimensions), np.float32)
        for band in self.architecture.bands:
            inside = np.flatnonzero((ranks >= band.start) & (ranks < band.stop))
            rows = self.weights[band.embeddings][ranks[inside] - band.start]
            if band.projection in self.weights:
                rows = rows @ self.weights[band.projection]
            vectors[inside] = rows
        return vectors

    def distribution(self, context: Array) -> Array:
        """The probability of every rank after one context."""
        first, *later = self.architecture.bands
        state = self._states(context[None])
        of_first = _softmax(self._logits(first, state)[0])
        of_later = (
            of_first[self.architecture.choice_of(band)] * _softmax(self._logits(band, state)[0])
            for band in later
        )
        return np.concatenate([of_first[: first.words], *of_later])

    def log_probs(self, examples: Array) -> Array:
        """For each row, the log probability of its last rank after the others."""
        batches = np.array_split(examples, len(examples) // _EXAMPLES_AT_ONCE + 1)
        return np.concatenate([self._log_probs(batch) for batch in batches])

    def _log_probs(self, examples: Array) -> Array:
        first, *later = self.architecture.bands
        states, ranks = self._states(examples[:, :-1]), examples[:, -1]
        choices, within = ranks.copy(), np.zeros(len(ranks))
        for band in later:
            inside = np.flatnonzero((ranks >= band.start) & (ranks < band.stop))
            choices[inside] = self.architecture.choice_of(band)
            within[inside] = self._log_softmax_at(band, states[inside], ranks[inside] - band.start)
        return self._log_softmax_at(first, states, choices) + within

    def _states(self, contexts: Array) -> Array:
        """For each context, the vector with which the embeddings are compared."""
        weights = self.weights
        inputs = self.embed(contexts.ravel()).reshape(-1, weights["hidden_weight"].shape[1])
        hidden = np.maximum(inputs @ weights["hidden_weight"].T + weights["hidden_bias"], 0)
        return hidden @ weights["output_weight"].T + weights["output_bias"]

    def _logits(self, band: Band, states: Array) -> Array:
        if band.projection in self.weights:
            states = states @ self.weights[band.projection].T
        logits = states @ self.weights[band.embeddings].T
        logits += self.weights[band.bias]
        return logits

    def _log_softmax_at(self, band: Band, states: Array, choices: Array) -> Array:
        found = np.empty(len(choices))
        step = max(_LOGITS_AT_ONCE // band.words, 8)
        for start in range(0, len(choices), step):
            rows = slice(start, start + step)
            logits = self._logits(band, states[rows])
            logits -= logits.max(axis=1, keepdims=True)
            found[rows] = logits[np.arange(len(logits)), choices[rows]]
            found[rows] -= np.log(np.exp(logits, out=logits).sum(axis=1))
        return found


def _softmax(logits: Array) -> Array:
    shares = np.exp(logits.astype(np.float64) - logits.max())
    return shares / shares.sum()
