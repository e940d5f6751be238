"""Which weight each link gets, and how the weights of repeated links combine.

In the edge shuffle, a weight is the last word of its link's key. The bits of a float that is not
negative sort as the float does, so weights arrive in order and sum the same in any partitioning.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import LINK_WEIGHTS
from corpusmill.errors import InputError
from corpusmill.graph.settings import GraphSettings
from corpusmill.store.table_set import Tables


@dataclass(frozen=True)
class EdgeWeighting:
    use_given: bool
    sum_repeats: bool

    @staticmethod
    def of(settings: GraphSettings, inputs: Tables) -> "EdgeWeighting | None":
        """Return None if every edge would weigh the same."""
        use_given = settings.weights and inputs[LINK_WEIGHTS].rows > 0
        if use_given or settings.repeated_links:
            return EdgeWeighting(use_given, settings.repeated_links)
        return None

    def link_weights(self, segment: Segment, links: int) -> Array:
        """Only edge files give weights, and all their links are live, so none needs filtering."""
        if self.use_given and segment[LINK_WEIGHTS].rows:
            return segment[LINK_WEIGHTS].array("weight")
        return np.ones(links)


def as_key_word(weights: Array) -> Array:
    """Return the bits of the weights as integers. `weights_of` reads them back."""
    bad = weights[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise InputError(
            f"a link has the weight {bad[0]:g}, but PageRank needs finite weights of 0 or more. "
            "Correct the edge file, or ignore its weights with graph.weights=false."
        )
    return np.abs(weights).view(np.int64)  # -0.0 has a sign bit


def combine_repeats(chunks: Iterable[Array], summed: bool) -> Iterator[Array]:
    """Turn sorted rows (edge key, weight, count) into (edge key, largest or summed weight)."""
    held: Array | None = None
    for chunk in chunks:
        # The last edge may go on in the next chunk, so it is held back as one link.
        rows = _combined(chunk if held is None else np.concatenate([held, chunk]), summed)
        held = np.append(rows[-1], 1).reshape(1, -1)
        if len(rows) > 1:
            yield rows[:-1]
    if held is not None:
        yield held[:, :-1]


def weights_of(rows: Array) -> Array:
    return rows[:, -1].copy().view(np.float64)


def _combined(rows: Array, summed: bool) -> Array:
    differs = (rows[1:, :-2] != rows[:-1, :-2]).any(axis=1)
    edges = rows[np.append(differs, True), :-1]
    if summed:
        # Unlike `reduceat`, `bincount` adds strictly from left to right.
        parts = weights_of(rows[:, :-1]) * rows[:, -1]
        edges[:, -1] = np.bincount(np.append(0, np.cumsum(differs)), parts).view(np.int64)
    return edges
