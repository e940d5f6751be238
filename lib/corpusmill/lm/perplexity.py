"""The perplexity of texts, in one process that holds a part of the model at a time."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array
from corpusmill.lm.encoding import Encoder
from corpusmill.lm.markers import spell
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.predict import perplexity_result
from corpusmill.lm.symbols import FIRST_WORD, PAD, UNKNOWN, Shape
from corpusmill.store.records import Json

_WINDOWS_AT_ONCE = 1 << 23


def measure_perplexity(model: Mixture, batches: Iterable[pa.Array]) -> Json:
    # `unknown_prob` is for filtering. Here a model without <unk> gives an unknown word 0.
    ngram = replace(model.ngram, metadata=model.ngram.metadata | {"unknown_prob": 0})
    model = replace(model, ngram=ngram)
    encoder = Encoder(ngram.vocabulary, UNKNOWN)
    total, tokens, oov, zeros, example = 0.0, 0, 0, 0, list[str]()
    for texts in batches:
        encoded = encoder.encode([texts])
        oov += int((encoded.words == UNKNOWN).sum())
        runs = encoded.windows(ngram.shape, _WINDOWS_AT_ONCE)
        for windows, values in (part for run, _ in runs for part in model.scored(run)):
            impossible = np.flatnonzero(np.isinf(values))
            if len(impossible) and not zeros:
                example = spell(ngram.vocabulary, _clearest_ngram(ngram.shape, windows[impossible]))
            total += float(values.sum())
            tokens += len(values)
            zeros += len(impossible)
    return perplexity_result(total, tokens, oov, zeros, example)


def _clearest_ngram(shape: Shape, windows: Array) -> list[int]:
    """Return the ids of the window with the fewest unknown words, which says the most."""
    fields = [*range(shape.order - 2, -1, -1), shape.order - 1]
    symbols = np.array([shape.layout.unpack(windows, field) for field in fields])
    clearest = symbols[:, (symbols == UNKNOWN).sum(axis=0).argmin()]
    return (clearest[clearest != PAD] - FIRST_WORD).tolist()
