"""The ranks of an earlier snapshot as a start for today's nodes. Both are in the order of ids."""

import numpy as np
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.tables import NODES, PAGERANK
from corpusmill.store.reader import Tables

_NODES_AT_ONCE = 1 << 18


def earlier_ranks(earlier: Tables, matrix: LinkMatrix, piece: int) -> Array:
    """A node that is new gets 1 / n."""
    first, end = matrix.span(piece)
    ranks = np.full(end - first, 1 / matrix.nodes)
    for start in range(first, end, _NODES_AT_ONCE):
        ids = contiguous(
            matrix.tables[NODES].slice(start, min(start + _NODES_AT_ONCE, end), ["id"])[0]
        )
        bounds = earlier[NODES].scan((ids[0].as_py(),), (ids[-1].as_py(),), ["node"])
        nodes = [rows["node"][at].as_py() for rows in bounds for at in (0, -1)]
        for old in range(nodes[0], nodes[-1] + 1, _NODES_AT_ONCE) if nodes else ():
            rows = earlier[PAGERANK].slice(old, old + _NODES_AT_ONCE, ["id", "pagerank"])
            places = to_numpy(pc.index_in(rows["id"], ids).fill_null(-1))
            ranks[start - first + places[places >= 0]] = to_numpy(rows["pagerank"])[places >= 0]
    return ranks
