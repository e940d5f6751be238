"""Link weights on their way through the edge shuffle.

A weight rides as the last word of its link's key. The bits of a float that is not negative sort
as the float does, so an edge's weights arrive in order and their sum does not depend on the layout.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError


def as_key_word(weights: Array) -> Array:
    bad = weights[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise InputError(
            f"a link has the weight {bad[0]:g}, but PageRank needs finite weights of 0 or more. "
            "Correct the edge file, or ignore its weights with graph.weights=false."
        )
    return np.abs(weights).view(np.int64)  # -0.0 has a sign bit


def weighed_edges(chunks: Iterable[Array], summed: bool) -> Iterator[Array]:
    """From sorted rows of an edge's words, a weight and a count, one row for each edge.

    It holds the edge's words, and then the bits of the greatest weight or of the sum.
    """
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
