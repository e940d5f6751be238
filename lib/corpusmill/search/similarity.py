"""The term-based models. Each scores a term as its weight times a function of its frequency.

That frequency is the sum over fields of what `part` gives. Where a model has bounds, both steps
rise with tf and fall with length, so the extremes of a block bound its scores.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.corpus.segments import Segment
from corpusmill.index.blocks import Blocks
from corpusmill.index.postings import Postings
from corpusmill.index.reader import IndexReader, field_lengths_of, lengths_of, max_tf_of
from corpusmill.index.tables import NORMS
from corpusmill.search.anchors import Anchors
from corpusmill.search.settings import SearchSettings

_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Similarity:
    name: str
    settings: SearchSettings
    index: IndexReader
    weights: Array
    """One for each field, anchor text last if it is searched."""
    anchors: Anchors | None

    @property
    def has_bounds(self) -> bool:
        """Blocks record neither norms nor the largest tf of their documents, nor anchor text."""
        return self.name not in ("ntfidf", "cosine") and self.anchors is None

    def idf(self, df: int) -> float:
        count = self.index.documents
        if self.name in ("bm25", "bm25f"):
            return math.log(1 + (count - df + 0.5) / (df + 0.5))
        return 1.0 if self.name in ("tf", "zones") or not df else math.log(count / df)

    def scores(self, postings: Postings, idf: float) -> tuple[Array, Array]:
        """The documents that hold a term in a searched field, and its score in each."""
        if not self._unweighted:
            postings = postings.take(self.weights[postings.fields] > 0)
        documents, fields, tf = postings
        if not len(documents):
            return documents, np.empty(0)

        def field_lengths() -> Array:
            return self._field_lengths(postings.documents)[np.arange(len(fields)), fields]

        frequency, new = self._part(fields, tf, field_lengths), run_starts(documents)
        if np.count_nonzero(new) < len(new):
            frequency, documents = np.bincount(np.cumsum(new) - 1, frequency), documents[new]
        if self.name == "ntfidf":
            floor, largest = self.settings.tf_floor, self.index.per_document(max_tf_of, documents)
            return documents, idf * (floor + (1 - floor) * frequency / np.maximum(largest, 1))
        if self.name == "cosine":
            norms = self.index.per_document(_norms_of, documents)
            return documents, idf * idf * frequency / np.where(norms > 0, norms, np.inf)
        return documents, idf * self._curve(frequency, lambda: self._lengths(documents))

    def bounds(self, blocks: Blocks, idf: float) -> Array:
        fields = np.arange(len(self.weights))
        parts = self._part(fields, blocks.max_tf, lambda: blocks.min_field_lengths)
        frequency = np.maximum(parts.sum(axis=1), _TINY)
        return idf * self._curve(frequency, lambda: self.weights.min() * blocks.min_lengths)

    def _part(self, fields: Array, tf: Array, field_lengths: Callable[[], Array]) -> Array:
        if self.name == "zones":
            return self.weights[fields] / self.weights.sum() * (tf > 0)
        weighted = tf if self._unweighted else self.weights[fields] * tf
        if self.name == "bm25f":
            damping = self._damping(field_lengths(), self._means[fields])
            return weighted / np.maximum(damping, _TINY)
        return weighted

    def _curve(self, frequency: Array, lengths: Callable[[], Array]) -> Array:
        k1 = self.settings.k1
        if self.name == "bm25":
            return frequency / (frequency + k1 * self._damping(lengths(), self._mean_length))
        if self.name == "bm25f":
            return frequency / (frequency + k1)
        if self.name == "wfidf":  # field weights can make a frequency below 1
            return np.where(frequency < 1, frequency, 1 + np.log(frequency))
        return frequency

    def _damping(self, lengths: Array, means: Array | float) -> Array:
        """Where no document has a word that counts, every document is of the mean length."""
        b = self.settings.b
        if isinstance(means, float):
            return lengths * (b / means) + (1 - b) if means else np.ones(len(lengths))
        return np.where(means > 0, lengths * (b / np.maximum(means, _TINY)) + (1 - b), 1)

    def _lengths(self, documents: Array) -> Array:
        if self._unweighted and self.anchors is None:
            return self.index.per_document(lengths_of, documents)
        return (self._field_lengths(documents) * self.weights).sum(axis=1)

    def _field_lengths(self, documents: Array) -> Array:
        lengths = self.index.per_document(field_lengths_of, documents)
        if self.anchors is None:
            return lengths
        return np.column_stack(
            [lengths, self.index.per_document(self.anchors.lengths_of, documents)]
        )

    @cached_property
    def _unweighted(self) -> bool:
        return bool((self.weights == 1).all())

    @cached_property
    def _means(self) -> Array:
        totals = [*self.index.field_totals, *([self.anchors.total] if self.anchors else [])]
        return np.array(totals) / max(self.index.documents, 1)

    @cached_property
    def _mean_length(self) -> float:
        return float(self._means @ self.weights)


def _norms_of(segment: Segment) -> Array:
    return segment[NORMS].array("norm")
