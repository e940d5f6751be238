"""Skip-gram and CBOW, with negative sampling or the full softmax.

The model's rows are the words, their character n-grams, and the words again as outputs. The
contexts of one position share its negative samples, whose rows then stay in the cache. As in
word2vec and fastText, each row of a mean takes the whole step of that mean.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from corpusmill.arrays import LANES, Array, aligned_zeros, in_lanes
from corpusmill.engine.scratch import ScratchArray
from corpusmill.kernels.jit import (
    Float32s,
    Float32sOut,
    Floats,
    Int32s,
    Int64s,
    Matrix,
    inline,
    kernel,
    prefetch,
)
from corpusmill.kernels.simd import add_scaled, dot
from corpusmill.vectors.settings import Word2vecSettings
from corpusmill.vectors.training import Learn, Losses

BREAK = -1
"""Among the words of a chunk, the end of a sentence."""

_NOISE_POWER = 0.75
_LAST_RATE = 1e-4
_ONE = np.float32(1)


@dataclass(frozen=True)
class Word2vec:
    settings: Word2vecSettings
    counts: ScratchArray
    starts: ScratchArray
    members: ScratchArray
    """A word's vector is the mean of the model rows `members[starts[word] : starts[word + 1]]`."""
    inputs: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.inputs + len(self.counts), in_lanes(self.settings.dimensions)

    def initial(self) -> Array:
        model = aligned_zeros(self.shape)
        size = self.settings.dimensions
        draws = np.random.default_rng(self.settings.seed).random((self.inputs, size), np.float32)
        draws -= 0.5
        np.multiply(draws, 2 / size, out=model[: self.inputs, :size])
        return model

    def learner(self, model: Array) -> Learn:
        settings = self.settings
        counts = self.counts.read().astype(np.float64)
        cbow, softmax = settings.model == "cbow", settings.loss == "softmax"
        starts, members = self.starts.read(), self.members.read()
        step = partial(descend, model.reshape(-1), model.shape[1], self.inputs, starts, members)
        rarity = (settings.sample or 1) * counts.sum() / counts
        keep_chance = np.sqrt(rarity) + rarity
        noise = _alias_table(counts**_NOISE_POWER)
        untrained = math.log(len(counts)) if softmax else (settings.negatives + 1) * math.log(2)

        def learn(chunk: Array, before: float, after: float, seed: int) -> Losses:
            draw = np.random.default_rng(seed)
            words = chunk[(chunk == BREAK) | (draw.random(len(chunk)) < keep_chance[chunk])]
            reaches = draw.integers(1, settings.window + 1, len(words))
            samples = draw.random((len(words), 0 if softmax else settings.negatives))
            negatives = _draw(samples.ravel(), *noise).reshape(samples.shape)
            rates = settings.learning_rate * np.maximum([1 - before, 1 - after], _LAST_RATE)
            loss, examples = step(words, reaches, negatives, cbow, softmax, rates[0], rates[1])
            return loss, untrained * examples, examples

        return learn


@kernel
def _alias_table(weights: Floats) -> tuple[Array, Array]:
    """Walker's alias table: a cell gives its own word with `chances`, and otherwise `others`."""
    chances, others = weights * (len(weights) / weights.sum()), np.arange(len(weights))
    small, large = list(np.flatnonzero(chances < 1)), list(np.flatnonzero(chances >= 1))
    while small and large:
        cell = small.pop()
        others[cell] = large[-1]
        chances[large[-1]] -= 1 - chances[cell]
        if chances[large[-1]] < 1:
            small.append(large.pop())
    return chances, others


@kernel
def _draw(uniform: Floats, chances: Floats, others: Int64s) -> Array:
    words = np.empty(len(uniform), np.int64)
    for at in range(len(uniform)):
        scaled = uniform[at] * len(chances)
        cell = int(scaled)
        words[at] = cell if scaled - cell < chances[cell] else others[cell]
    return words


@inline
def _fetch(model: Array, row: int, width: int) -> None:
    for line in range(0, width, LANES):
        prefetch(model, row * width + line)


@inline
def _sampled_errors(scores: Array, targets: Array) -> float:
    """Turns scores into the slopes of the log likelihood, and returns the loss."""
    likelihood = 1.0
    for at in range(len(scores)):
        chance = _ONE / (_ONE + np.exp(-scores[at]))
        if at == 0:
            scores[at], likelihood = _ONE - chance, likelihood * chance
        elif targets[at] == targets[0]:
            scores[at] = 0
        else:
            scores[at], likelihood = -chance, likelihood * (_ONE - chance)
    return -math.log(likelihood + 1e-30)


@inline
def _softmax_errors(scores: Array, word: int) -> float:
    highest, total, own = scores.max(), 0.0, scores[word]
    for at in range(len(scores)):
        scores[at] = np.exp(scores[at] - highest)
        total += scores[at]
    for at in range(len(scores)):
        scores[at] = (at == word) - scores[at] / total
    return math.log(total) + highest - own


@kernel
def descend(
    model: Float32sOut,
    width: int,
    inputs: int,
    starts: Int64s,
    members: Int32s,
    words: Int32s,
    reaches: Int64s,
    negatives: Matrix,
    cbow: bool,
    softmax: bool,
    first_rate: float,
    last_rate: float,
) -> tuple[float, int]:
    """Predict each word from each word near it, or with `cbow` from their mean."""
    targets = np.arange(len(starts) - 1 if softmax else negatives.shape[1] + 1)
    scores, work = np.empty(len(targets), np.float32), np.empty(2 * width, np.float32)
    loss, examples = 0.0, 0
    for at in range(len(words)):
        if at + 1 < len(words):
            _fetch(model, inputs + max(words[at + 1], 0), width)
            for sample in range(negatives.shape[1]):
                _fetch(model, inputs + negatives[at + 1, sample], width)
            upcoming = max(words[min(at + 4, len(words) - 1)], 0)
            for member in range(starts[upcoming], starts[upcoming + 1]):
                _fetch(model, members[member], width)
        low, high = at, at + 1
        while low > max(at - reaches[at], 0) and words[low - 1] != BREAK:
            low -= 1
        while high < min(at + 1 + reaches[at], len(words)) and words[high] != BREAK:
            high += 1
        if words[at] == BREAK or high - low == 1:
            continue
        if not softmax:
            targets[0] = words[at]
            for sample in range(negatives.shape[1]):
                targets[sample + 1] = negatives[at, sample]
        rate = np.float32(first_rate + (last_rate - first_rate) * at / len(words))
        together, sources = (high - low, high - low - 1) if cbow else (1, 1)
        for first in range(low, high, together):
            if first == at and not cbow:
                continue
            work[:] = 0  # the mean, then its step
            for near in range(first, first + together):
                start, stop = starts[words[near]], starts[words[near] + 1]
                weight = _ONE / np.float32(sources * (stop - start))
                for member in range(start, stop if near != at else start):
                    add_scaled(work, 0, weight, model, members[member] * width, width)
            for target in range(len(targets)):
                scores[target] = dot(work, 0, model, (inputs + targets[target]) * width, width)
            loss += (
                _softmax_errors(scores, words[at]) if softmax else _sampled_errors(scores, targets)
            )
            for target in range(len(targets)):
                row, step = (inputs + targets[target]) * width, rate * scores[target]
                add_scaled(work, width, step, model, row, width)
                add_scaled(model, row, step, work, 0, width)
            for near in range(first, first + together):
                start, stop = starts[words[near]], starts[words[near] + 1]
                for member in range(start, stop if near != at else start):
                    add_scaled(model, members[member] * width, _ONE, work, width, width)
            examples += 1
    return loss, examples


def word_vectors(model: Array, starts: Array, members: Array) -> Array:
    means = np.zeros((len(starts) - 1, model.shape[1]), np.float32)
    _average(model.reshape(-1), model.shape[1], starts, members, means.reshape(-1))
    return means


@kernel
def _average(
    model: Float32s, width: int, starts: Int64s, members: Int32s, means: Float32sOut
) -> None:
    for word in range(len(starts) - 1):
        weight = _ONE / np.float32(starts[word + 1] - starts[word])
        for member in range(starts[word], starts[word + 1]):
            add_scaled(means, word * width, weight, model, members[member] * width, width)
