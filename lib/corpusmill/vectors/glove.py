"""GloVe by AdaGrad, with one sum of squares for each vector and one for its bias.

The model's rows are the words, and the words again as contexts. After a row's vector come its bias
and those two sums.
"""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import LANES, Array, aligned_zeros, in_lanes
from corpusmill.kernels.jit import Float32sOut, Int32s, kernel, prefetch
from corpusmill.kernels.simd import add_scaled, dot
from corpusmill.vectors.settings import GloveSettings
from corpusmill.vectors.training import Learn, centre_of

_FULL_WEIGHT, _POWER = 100, 0.75
_BIAS, _SQUARES, _BIAS_SQUARES = range(3)
_AHEAD = 6


@dataclass(frozen=True)
class Glove:
    settings: GloveSettings
    words: int

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * self.words, in_lanes(self.settings.dimensions) + LANES

    def initial(self) -> Array:
        model = aligned_zeros(self.shape)
        size = self.settings.dimensions
        draws = np.random.default_rng(self.settings.seed).random((len(model), size), np.float32)
        draws -= 0.5
        np.multiply(draws, 1 / size, out=model[:, :size])
        model[:, [_SQUARES - LANES, _BIAS_SQUARES - LANES]] = 1
        return model

    def learner(self, model: Array) -> Learn:
        arguments = model.shape[1], self.settings.dimensions, self.settings.learning_rate
        return lambda chunk, *_: descend(model.reshape(-1), *arguments, chunk.reshape(-1))

    def examples(self, word: Array, context: Array, counts: Array) -> Array:
        """Pack each pair as its two model rows and the bits of its log count and its weight."""
        weights = np.minimum(counts / _FULL_WEIGHT, 1) ** _POWER
        bits = [values.astype(np.float32).view(np.int32) for values in (np.log(counts), weights)]
        rows = word.astype(np.int32), context.astype(np.int32) + self.words
        return np.column_stack([*rows, *bits])

    def word_vectors(self, model: Array, counts: Array) -> Array:
        """Sum the two vectors of each word, and centre the sums.

        Biases absorb any shift of all vectors, so the loss ignores it; cosines are best at mean 0.
        """
        sums = (model[: self.words] + model[self.words :])[:, : self.settings.dimensions]
        return sums - centre_of(sums, counts)


@kernel
def descend(
    model: Float32sOut, width: int, dimensions: int, rate: float, examples: Int32s
) -> tuple[float, float, int]:
    values = examples.view(np.float32)
    length = width - LANES
    before = np.empty(length, np.float32)
    loss = untrained = 0.0
    for at in range(0, len(examples), 4):
        coming = min(at + 4 * _AHEAD, len(examples) - 4)
        for line in range(0, width, LANES):
            prefetch(model, examples[coming] * width + line)
            prefetch(model, examples[coming + 1] * width + line)
        word, context = examples[at] * width, examples[at + 1] * width
        error = dot(model, word, model, context, length) - values[at + 2]
        error += model[word + length + _BIAS] + model[context + length + _BIAS]
        slope = values[at + 3] * error
        loss += slope * error
        untrained += values[at + 3] * (1 + values[at + 2] ** 2)
        before[:] = 0
        add_scaled(before, 0, np.float32(1), model, word, length)
        for row, others, other in ((word, model, context), (context, before, 0)):
            state = row + length
            squares = slope * slope * dot(others, other, others, other, length) / dimensions
            model[state + _SQUARES] += squares
            model[state + _BIAS_SQUARES] += slope * slope
            step = np.float32(-rate) * slope
            add_scaled(model, row, step / np.sqrt(model[state + _SQUARES]), others, other, length)
            model[state + _BIAS] += step / np.sqrt(model[state + _BIAS_SQUARES])
    return loss, untrained, len(examples) // 4
