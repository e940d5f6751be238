"""The link matrix in square blocks, so that a product needs two pieces of a vector at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from corpusmill.blocks.jit import Floats, FloatsOut, Int32s, kernel
from corpusmill.graph.tables import DEGREES, EDGES
from corpusmill.store.arrays import Array, to_numpy
from corpusmill.store.reader import Tables

_NODE_BYTES = 64
"""The vectors that an iteration holds at once, per node of a piece."""
_EDGE_BYTES = 8
_EDGES_WORTH_A_TASK = 4_000_000

Entries = tuple[int, Array, Array]
"""Edges of one block: the piece that they read, their places in it, and those that they add to."""


def fits_one_task(nodes: int, edges: int, budget_bytes: int) -> bool:
    return _NODE_BYTES * nodes + _EDGE_BYTES * edges <= budget_bytes * 3 // 4


def nodes_per_block(nodes: int, edges: int, budget_bytes: int, slots: int) -> int:
    """As few pieces as fit the budget, but one for each slot if the work is spread at all."""
    pieces = 1
    if not fits_one_task(nodes, edges, budget_bytes):
        for_memory = -(-nodes * _NODE_BYTES // (budget_bytes // 2))
        pieces = max(for_memory, min(slots, -(-edges // _EDGES_WORTH_A_TASK)))
    return max(-(-nodes // pieces), 1)


@dataclass(frozen=True)
class LinkMatrix:
    tables: Tables
    nodes: int
    block_nodes: int

    @property
    def pieces(self) -> range:
        return range(-(-self.nodes // self.block_nodes))

    def span(self, piece: int) -> tuple[int, int]:
        return piece * self.block_nodes, min((piece + 1) * self.block_nodes, self.nodes)

    def size(self, piece: int) -> int:
        return len(range(*self.span(piece)))

    def out_degrees(self, piece: int) -> Array:
        return to_numpy(self.tables[DEGREES].slice(*self.span(piece), ["out_degree"])[0])

    def product(self, piece: int, vector: Callable[[int], Array], backward: bool = False) -> Array:
        """For each node of the piece, the vector summed over the nodes that link to it.

        Backward, over the nodes that it links to. `vector` gives one piece at a time.
        """
        sums = np.zeros(self.size(piece))
        loaded, values = -1, sums
        for other, reads, adds in self.entries(piece, backward):
            if other != loaded:
                loaded, values = other, vector(other)
            _add_along(reads, adds, values, sums)
        return sums

    def entries(self, piece: int, backward: bool) -> Iterable[Entries]:
        return self._edges_out_of(piece) if backward else self._edges_into(piece)

    def _edges_into(self, piece: int) -> Iterator[Entries]:
        for rows in self.tables[EDGES].part(piece).batches():
            sources = to_numpy(rows["source"])
            first, last = sources[[0, -1]] // self.block_nodes
            cuts = np.searchsorted(sources, np.arange(first, last + 2) * self.block_nodes)
            for step in np.flatnonzero(np.diff(cuts)).tolist():
                block = rows.slice(cuts[step], cuts[step + 1] - cuts[step])
                yield int(first + step), *self._local(block, first + step, piece)

    def _edges_out_of(self, piece: int) -> Iterator[Entries]:
        start, stop = self.span(piece)
        for stripe in self.pieces:
            for rows in self.tables[EDGES].part(stripe).scan((start,), (stop - 1,)):
                sources, targets = self._local(rows, piece, stripe)
                yield stripe, targets, sources

    def _local(self, rows: pa.Table, source_piece: int, target_piece: int) -> tuple[Array, Array]:
        sources = to_numpy(rows["source"]) - source_piece * self.block_nodes
        targets = to_numpy(rows["target"]) - target_piece * self.block_nodes
        return sources.astype(np.int32), targets.astype(np.int32)


@dataclass(frozen=True)
class HeldMatrix(LinkMatrix):
    """Reads each edge once and keeps it, for a task that runs all iterations."""

    _stripes: dict[int, list[Entries]] = field(default_factory=dict)
    _degrees: dict[int, Array] = field(default_factory=dict)

    def out_degrees(self, piece: int) -> Array:
        if piece not in self._degrees:
            self._degrees[piece] = super().out_degrees(piece)
        return self._degrees[piece]

    def entries(self, piece: int, backward: bool) -> Iterable[Entries]:
        if not self._stripes:
            self._stripes.update({stripe: list(self._edges_into(stripe)) for stripe in self.pieces})
        if not backward:
            return self._stripes[piece]
        return [
            (stripe, targets, sources)
            for stripe, blocks in self._stripes.items()
            for source_piece, sources, targets in blocks
            if source_piece == piece
        ]


@kernel
def _add_along(reads: Int32s, adds: Int32s, values: Floats, sums: FloatsOut) -> None:
    for edge in range(len(reads)):
        sums[np.uint32(adds[edge])] += values[np.uint32(reads[edge])]
