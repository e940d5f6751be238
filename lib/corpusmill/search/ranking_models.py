"""The term-based ranking models. To add one, write a subclass and name it in `CLASSIC_MODELS`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.corpus.segments import Segment
from corpusmill.errors import InputError
from corpusmill.index.block_max import Blocks
from corpusmill.index.postings import Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.tables import NORMS
from corpusmill.search.external_fields import ANCHOR, Anchors, ExternalFields
from corpusmill.search.settings import SearchSettings
from corpusmill.store.snapshot import Snapshot

_TINY = 1e-12

Lengths = Callable[[], Array]
"""Gives lengths on demand, so that they are read only for the models that use them."""


@dataclass(frozen=True, eq=False)
class Similarity(ABC):
    """Scores a term in a document from its idf and its frequency, which is summed over fields."""

    settings: SearchSettings
    index: IndexReader
    weights: Array
    """One for each of `fields`."""
    external: ExternalFields | None

    needs_norms: ClassVar[bool] = False
    scores_stop_words: ClassVar[bool] = True
    seeks_other_forms: ClassVar[bool] = False
    """Whether a query also seeks the parts of dotted names, and the long forms of clipped words."""
    prior_weight: ClassVar[float] = 0.4
    """Unless it is set."""
    external_names: ClassVar[tuple[str, ...]] = (ANCHOR,)

    @classmethod
    def open(
        cls,
        settings: SearchSettings,
        snapshot: Snapshot,
        index: IndexReader,
        given: dict[str, float],
    ) -> Self:
        """Open the model with the field weights that are given by name, or else with its own."""
        own = [name.lower() for name in index.fields]
        choices = list(dict.fromkeys([*own, *cls.external_names]))
        if unknown := given.keys() - set(choices):
            raise InputError(
                f"there is no field {min(unknown)!r}. Choose from: {', '.join(choices)}. "
                "To index another, build with input.fields."
            )
        weights = given or cls._default_weights(own)
        external = cls._open_external(snapshot, index, weights)
        by_field = [
            0.0 if external and name in external.replaces else weights.get(name, 0.0)
            for name in own
        ]
        if external:
            by_field += [weights.get(name, 0.0) for name in cls.external_names]
        return cls(settings, index, np.array(by_field), external)

    @classmethod
    def _default_weights(cls, own: list[str]) -> dict[str, float]:
        return dict.fromkeys(own, 1.0)

    @classmethod
    def _open_external(
        cls, snapshot: Snapshot, index: IndexReader, weights: dict[str, float]
    ) -> ExternalFields | None:
        """A field of the index that is named `anchor` takes the place of the links' text."""
        is_searched = weights.get(ANCHOR) and ANCHOR not in map(str.lower, index.fields)
        return Anchors(snapshot, index) if is_searched else None

    @cached_property
    def fields(self) -> list[str]:
        return [*self.index.fields, *(self.external_names if self.external else ())]

    @cached_property
    def weighs_fields_alike(self) -> bool:
        """Whether it searches all the fields of the index and no others, each with weight 1."""
        return self._unweighted and self.external is None

    def idf(self, df: int, cf: int) -> float:
        return math.log(self.index.documents / df) if df else 1.0

    def strength(self, idf: float) -> float:
        """Estimate what a good match of a term scores. The default weight of a prior follows it."""
        return idf

    def query_norm(self, term_weights: list[float]) -> float:
        """Return what all scores are divided by, given tf x idf of each term of the query."""
        return 1.0

    def field_frequency(self, fields: Array, tf: Array, field_lengths: Lengths) -> Array:
        """Return what each posting adds to the term's frequency in its document."""
        return tf if self._unweighted else self.weights[fields] * tf

    @abstractmethod
    def score(self, documents: Array, frequency: Array, idf: float) -> Array: ...

    def score_postings(self, postings: Postings, idf: float) -> tuple[Array, Array]:
        """Return the documents that hold a term in a searched field, and its score in each."""
        if not self._unweighted:
            postings = postings.take(self.weights[postings.fields] > 0)
        documents, fields, tf = postings
        if not len(documents):
            return documents, np.empty(0)

        def field_lengths() -> Array:
            return self._field_lengths(postings.documents)[np.arange(len(fields)), fields]

        frequency = self.field_frequency(fields, tf, field_lengths)
        new = run_starts(documents)
        if np.count_nonzero(new) < len(new):
            frequency, documents = np.bincount(np.cumsum(new) - 1, frequency), documents[new]
        return documents, self.score(documents, frequency, idf)

    def _lengths(self, documents: Array) -> Array:
        if self.weighs_fields_alike:
            return self.index.units.column("length", documents)
        return (self._field_lengths(documents) * self.weights).sum(axis=1)

    def _field_lengths(self, documents: Array) -> Array:
        if self.external is None:
            return self.index.units.column("field_lengths", documents)
        return self.index.segments.values(self.external.all_lengths_of, documents)

    @cached_property
    def _field_totals(self) -> Array:
        return np.array(
            [*self.index.field_totals, *(self.external.totals if self.external else ())]
        )

    @cached_property
    def _unweighted(self) -> bool:
        return bool((self.weights == 1).all())


class BoundedSimilarity(Similarity):
    """Scores by frequency and length alone. Only these models let a search skip blocks of postings.

    `field_frequency` and `term_score` must never fall with tf or rise with length, so that the
    extremes of a block bound its scores. Blocks record nothing else, such as norms.
    """

    def tf_weight(self, frequency: Array, lengths: Lengths) -> Array:
        return frequency

    def term_score(self, frequency: Array, lengths: Lengths, idf: float) -> Array:
        return idf * self.tf_weight(frequency, lengths)

    def score(self, documents: Array, frequency: Array, idf: float) -> Array:
        return self.term_score(frequency, lambda: self._lengths(documents), idf)

    def max_scores(self, blocks: Blocks, idf: float) -> Array:
        fields = np.arange(len(self.weights))
        by_field = self.field_frequency(fields, blocks.max_tf, lambda: blocks.min_field_lengths)
        frequency = np.maximum(by_field.sum(axis=1), _TINY)
        return self.term_score(frequency, lambda: self.weights.min() * blocks.min_lengths, idf)


class BM25(BoundedSimilarity):
    """Lucene's BM25.

    Where no document has a word that counts, every document is of the mean length.
    """

    def idf(self, df: int, cf: int) -> float:
        return math.log(1 + (self.index.documents - df + 0.5) / (df + 0.5))

    def tf_weight(self, frequency: Array, lengths: Lengths) -> Array:
        b, mean = self.settings.b, self._mean_length
        length_norm = lengths() * (b / mean) + (1 - b) if mean else np.ones(len(frequency))
        return frequency / (frequency + self.settings.k1 * length_norm)

    @cached_property
    def _mean_field_lengths(self) -> Array:
        return self._field_totals / max(self.index.documents, 1)

    @cached_property
    def _mean_length(self) -> float:
        return float(self._mean_field_lengths @ self.weights)


class BM25F(BM25):
    """Normalises each field by its own length, before the frequency saturates."""

    def field_frequency(self, fields: Array, tf: Array, field_lengths: Lengths) -> Array:
        slopes, floors = self._length_norms
        norms = field_lengths() * slopes[fields] + floors[fields]
        return super().field_frequency(fields, tf, field_lengths) / np.maximum(norms, _TINY)

    @cached_property
    def _field_b(self) -> Array:
        return np.full(len(self.weights), self.settings.b)

    @cached_property
    def _length_norms(self) -> tuple[Array, Array]:
        """The slope b / mean length and the floor 1 - b of each field.

        A field that is always empty is not normalised.
        """
        means = self._mean_field_lengths
        b = np.where(means > 0, self._field_b, 0)
        return b / np.maximum(means, _TINY), 1 - b

    def tf_weight(self, frequency: Array, lengths: Lengths) -> Array:
        return frequency / (frequency + self.settings.k1)


class QueryLikelihood(BoundedSimilarity):
    """Query likelihood with Dirichlet smoothing, as in Lucene.

    Its idf is -ln P(term) in the whole corpus.
    """

    def idf(self, df: int, cf: int) -> float:
        return math.log((self._field_totals.sum() + 1) / (cf + 1))

    def strength(self, idf: float) -> float:
        return math.log1p(math.exp(idf) / self.settings.mu)

    def term_score(self, frequency: Array, lengths: Lengths, idf: float) -> Array:
        mu = self.settings.mu
        scores = np.log1p(frequency * (math.exp(idf) / mu)) - np.log1p(lengths() / mu)
        return np.maximum(scores, 0)


class TfIdf(BoundedSimilarity):
    """Raw tf x ln(N / df)."""


class Tf(BoundedSimilarity):
    def idf(self, df: int, cf: int) -> float:
        return 1.0


class WeightedZones(Tf):
    def field_frequency(self, fields: Array, tf: Array, field_lengths: Lengths) -> Array:
        return self.weights[fields] / self.weights.sum() * (tf > 0)


class SublinearTfIdf(BoundedSimilarity):
    def tf_weight(self, frequency: Array, lengths: Lengths) -> Array:
        # Field weights can make a frequency below 1.
        return np.where(frequency < 1, frequency, 1 + np.log(frequency))


class MaxNormalisedTfIdf(Similarity):
    def score(self, documents: Array, frequency: Array, idf: float) -> Array:
        floor = self.settings.tf_floor
        max_tf = self.index.units.column("max_tf", documents)
        return idf * (floor + (1 - floor) * frequency / np.maximum(max_tf, 1))


class Cosine(Similarity):
    needs_norms = True
    scores_stop_words = False  # they are in no norm

    def query_norm(self, term_weights: list[float]) -> float:
        return math.hypot(*term_weights) or 1.0

    def score(self, documents: Array, frequency: Array, idf: float) -> Array:
        norms = self.index.segments.values(_norms_of, documents)
        return idf * idf * frequency / np.where(norms > 0, norms, np.inf)


def _norms_of(segment: Segment) -> Array:
    return segment[NORMS].array("norm")


CLASSIC_MODELS: dict[str, type[Similarity]] = {
    "bm25": BM25,
    "bm25f": BM25F,
    "ql": QueryLikelihood,
    "tf": Tf,
    "tfidf": TfIdf,
    "wfidf": SublinearTfIdf,
    "ntfidf": MaxNormalisedTfIdf,
    "cosine": Cosine,
    "zones": WeightedZones,
}
