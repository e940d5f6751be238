"""Starting PageRank from the ranks of the previous build. Both graphs are in the order of ids."""

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.tables import NODES, PAGERANK
from corpusmill.store.table_set import Tables

_NODES_AT_ONCE = 1 << 18


def may_start_warm(settings: PagerankSettings) -> bool:
    """Whether any start ends within 2d / (1 - d) tolerances of any other.

    Renormalizing is no contraction by d, so it has no such bound.
    """
    return settings.iterations is None and settings.damping < 1 and settings.dangling == "teleport"


def previous_ranks(previous: Tables, matrix: LinkMatrix, block: int) -> Array:
    """Return the rank that each node of the block had, or 1 / n for a new node."""
    ranks = np.full(matrix.size(block), 1 / matrix.nodes)
    for offset, ids in matrix.id_batches(block, _NODES_AT_ONCE):
        overlap = previous[NODES].scan((ids[0].as_py(),), (ids[-1].as_py(),), ["node"])
        bounds = [rows["node"][at].as_py() for rows in overlap for at in (0, -1)]
        if not bounds:
            continue
        for old in range(bounds[0], bounds[-1] + 1, _NODES_AT_ONCE):
            rows = previous[PAGERANK].slice(old, old + _NODES_AT_ONCE, ["id", "pagerank"])
            at = to_numpy(pc.index_in(rows["id"], contiguous(ids)).fill_null(-1))
            ranks[offset + at[at >= 0]] = to_numpy(rows["pagerank"])[at >= 0]
    return ranks
