"""From texts or tokens to the rows that a linear model sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, hstack

from corpusmill.arrays import Array
from corpusmill.classify.settings import FeatureSettings
from corpusmill.classify.term_features import NamedCounts, count_terms
from corpusmill.classify.token_features import Sentences, window_features
from corpusmill.embedding.encoder import Encoder, stored_encoder
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.weighting import Weighting
from corpusmill.kernels.interner import Interner
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table import Table, column
from corpusmill.vectors.documents import pooled
from corpusmill.vectors.keyed_vectors import KeyedVectors, unit

FEATURES = Table(
    "features",
    "The named features, in byte order. Those of word vectors come after them.",
    (
        column("name", pa.string(), "Terms, or a token's distance and property."),
        column("df", pa.int64(), "The training examples that have it."),
    ),
    key=("name",),
)
_TF_FLOOR = 0.4

Inputs: TypeAlias = pa.Array | Sentences


class StoredEncoder(NamedTuple):
    table: StoredTable
    metadata: Json


@dataclass(frozen=True)
class Featurizer:
    """Gives the features of examples. It needs no training, and so selects and weighs none."""

    settings: FeatureSettings
    analyzer: Analyzer
    word_vectors: KeyedVectors | None
    encoder: StoredEncoder | None = None

    def named(self, inputs: Inputs) -> NamedCounts:
        """Count the sparse features: a token's window, or terms unless vectors replace them."""
        if isinstance(inputs, Sentences):
            return window_features(inputs, self.settings.window)
        if self.word_vectors or self.encoder:
            return NamedCounts(csr_array((len(inputs), 0)), pa.array([], pa.string()))
        return count_terms(self.analyzer, self.settings.ngrams, inputs)

    def dense(self, inputs: Inputs) -> list[Array]:
        """Return the matrices of dense features, each with a row for every example."""
        if self.encoder:
            return [_embedded(stored_encoder(*self.encoder, threads=1), inputs)]
        if self.word_vectors is None:
            return []
        if isinstance(inputs, Sentences):
            window = self.settings.window
            vectors = unit(self.word_vectors.vectors(inputs.distinct)[0])
            vectors[0] = 0  # it stands for the word beyond a sentence
            return [vectors[inputs.near(step)] for step in range(-window, window + 1)]
        vectors = pooled(self.word_vectors, inputs, self.settings.pooling)[0]
        return [unit(vectors) if self.settings.normalise else vectors]


def _embedded(encoder: Encoder, texts: pa.Array) -> Array:
    """Embed each text alone, since a batch would change the last bits. Passages are averaged."""
    blank = np.zeros_like(encoder.query("a"))
    each = [sum(encoder.documents([text]).vectors, blank) for text in texts.to_pylist()]
    return unit(np.reshape(each, (-1, len(blank))))


@dataclass(frozen=True)
class Features:
    """The features that training selected, which are the columns of a model's input."""

    featurizer: Featurizer
    stored: StoredTable
    examples: int
    """The number of training examples, for the idf."""

    @cached_property
    def _known(self) -> tuple[pa.Array, Array]:
        return self.stored.read(["name"])["name"], self.stored.array("df")

    def matrix(self, inputs: Inputs) -> csr_array:
        """Return a row for each example. It is the same to the last bit in any batch."""
        names, df = self._known
        known = Interner()
        known.add(names)
        counts, found_names = self.featurizer.named(inputs)
        columns = known.add(found_names)[counts.indices]
        kept = columns < len(df)
        rows = np.repeat(np.arange(len(inputs)), np.diff(counts.indptr))
        columns = columns[kept]
        values = counts.data[kept]
        if not isinstance(inputs, Sentences) and len(values):
            values = self._weighed(counts, rows[kept], values, columns)
        offsets = np.append(0, np.cumsum(kept))[counts.indptr]
        sparse = csr_array((values, columns, offsets), (len(inputs), len(df)))
        return hstack([sparse, *map(csr_array, self.featurizer.dense(inputs))], "csr", np.float64)

    def _weighed(self, counts: csr_array, rows: Array, tf: Array, columns: Array) -> Array:
        settings = self.featurizer.settings
        weighting = Weighting(settings.tf, settings.idf, _TF_FLOOR)
        starts = np.minimum(counts.indptr[:-1], len(counts.data))
        length = np.add.reduceat(np.append(counts.data, 0), starts)[rows]
        max_tf = np.maximum.reduceat(np.append(counts.data, 0), starts)[rows]
        values = weighting.of_tf(tf, length, max_tf)
        values = values * weighting.of_df(self._known[1], self.examples)[columns]
        if settings.normalise:
            values /= np.maximum(np.sqrt(np.bincount(rows, values * values)), 1e-300)[rows]
        return values
