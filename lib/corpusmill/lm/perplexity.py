"""The perplexity of texts, in one process and bounded memory."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from corpusmill.lm.encoding import Encoder
from corpusmill.lm.join import blocks_near, log10_probs
from corpusmill.lm.model import Model
from corpusmill.lm.predict import summary, zero_probability
from corpusmill.lm.spelling import spelt
from corpusmill.lm.symbols import FIRST_WORD, PAD, UNKNOWN, Shape
from corpusmill.store.arrays import Array
from corpusmill.store.records import Json

_BUDGET_BYTES = 512 << 20


def measure_perplexity(model: Model, batches: Iterable[pa.Array]) -> Json:
    encoder, shape = Encoder(model.vocabulary, UNKNOWN), model.shape
    total, tokens, oov, zeros, example = 0.0, 0, 0, 0, list[str]()
    for texts in batches:
        encoded = encoder.encode([texts])
        oov += int((encoded.words == UNKNOWN).sum())
        for windows in encoded.windows(shape, _BUDGET_BYTES):
            values = log10_probs(model, blocks_near(model, windows), windows)
            impossible = np.flatnonzero(np.isinf(values))
            if len(impossible) and not zeros:
                example = spelt(model.vocabulary, _ngram(shape, windows[impossible]))
            total, tokens = total + float(values.sum()), tokens + len(values)
            zeros += len(impossible)
    return summary(total, tokens, oov, zero_probability(zeros, example) if zeros else None)


def _ngram(shape: Shape, windows: Array) -> list[int]:
    """Of the one with the fewest unknown words, which says the most."""
    fields = [*range(shape.order - 2, -1, -1), shape.order - 1]
    symbols = np.array([shape.layout.unpack(windows, field) for field in fields])
    clearest = symbols[:, (symbols == UNKNOWN).sum(axis=0).argmin()]
    return (clearest[clearest != PAD] - FIRST_WORD).tolist()
