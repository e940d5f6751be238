"""The link matrix in square blocks, so that a product holds two blocks of a vector at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.graph.levels import PAGE, Level
from corpusmill.kernels.jit import Floats, FloatsOut, Int32s, Int64s, Int64sOut, kernel
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table_set import Tables

_NODE_BYTES = 64
"""The vectors that an iteration holds at once, per node of a block."""
_EDGE_BYTES = _WEIGHT_BYTES = 8
_EDGES_WORTH_A_TASK = 4_000_000
_NO_WEIGHTS = np.empty(0)


class Edges(NamedTuple):
    """Edges between two blocks, along which a product adds `vector[reads]` to `sums[adds]`.

    Both are offsets within their blocks.
    """

    read_block: int
    """The block of the vector that `reads` refers to."""
    reads: Array
    adds: Array
    weights: Array
    """Empty if the matrix has no weights."""


def fits_one_task(nodes: int, edges: int, budget_bytes: int, weighted: bool = False) -> bool:
    edge_bytes = _EDGE_BYTES + _WEIGHT_BYTES if weighted else _EDGE_BYTES
    return _NODE_BYTES * nodes + edge_bytes * edges <= budget_bytes * 3 // 4


def nodes_per_block(
    nodes: int,
    edges: int,
    budget_bytes: int,
    slots: int,
    weighted: bool = False,
    blocks: int | None = None,
) -> int:
    """Unless `blocks` is given, use as few as fit the budget; if several, one for each slot."""
    if not blocks and not fits_one_task(nodes, edges, budget_bytes, weighted):
        for_memory = -(-nodes * _NODE_BYTES // (budget_bytes // 2))
        blocks = max(for_memory, min(slots, -(-edges // _EDGES_WORTH_A_TASK)), 2)
        if blocks > slots:  # no slot idles in the last round of tasks
            blocks += -blocks % slots
    return max(-(-nodes // (blocks or 1)), 1)


@dataclass(frozen=True)
class LinkMatrix:
    tables: Tables
    nodes: int
    block_nodes: int
    weighted: bool = False
    level: Level = PAGE
    always_distributed: bool = False
    """Whether `graph.blocks` asks for a job for each step, even if one task could run them all."""

    @staticmethod
    def of(tables: Tables, stats: Json, level: Level = PAGE) -> "LinkMatrix":
        """Open it by the stats of its stage. It has weights if `tables` has weighted edges."""
        shape = stats["nodes"], stats["block_nodes"]
        weighted = any(file.table == level.weighted_edges.name for file in tables.files)
        return LinkMatrix(tables, *shape, weighted, level, stats.get("spread", False))

    @property
    def blocks(self) -> range:
        return range(-(-self.nodes // self.block_nodes))

    def span(self, block: int) -> tuple[int, int]:
        return block * self.block_nodes, min((block + 1) * self.block_nodes, self.nodes)

    def size(self, block: int) -> int:
        return len(range(*self.span(block)))

    def id_batches(self, block: int, size: int) -> Iterator[tuple[int, Column]]:
        """Yield the ids of the block's nodes in batches, each with its offset in the block."""
        start, stop = self.span(block)
        nodes = self.tables[self.level.nodes]
        for first in range(start, stop, size):
            yield first - start, nodes.slice(first, min(first + size, stop), ["id"])[0]

    def out_degrees(self, block: int) -> Array:
        return to_numpy(self.tables[self.level.degrees].slice(*self.span(block), ["out_degree"])[0])

    def count_edges(self, block: int, threads: int = 1) -> tuple[Array, Array]:
        """Count the in-degree and out-degree of the block's nodes, reading one column for each."""
        start, stop = self.span(block)
        into, out_of = np.zeros((2, stop - start), np.int64)
        targets = self._stripe(block).batches(["target"])
        sources = chain.from_iterable(
            self._stripe(stripe).scan((start,), (stop - 1,), ["source"]) for stripe in self.blocks
        )

        def tally(batches: Iterable[pa.Table], counts: Array) -> None:
            for rows in batches:
                _tally(to_numpy(rows[0]), start, counts)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(tally, (targets, sources), (into, out_of)))
        return into, out_of

    def product(self, block: int, vector: Callable[[int], Array], backward: bool = False) -> Array:
        """For each node of the block, sum the vector over the nodes that link to it.

        If `backward`, sum over the nodes that it links to. `vector` returns one block at a time.
        """
        sums = np.zeros(self.size(block))
        add_products(vector, sums, self._edges(block, backward))
        return sums

    def _edges(self, block: int, backward: bool) -> Iterable[Edges]:
        if backward:
            return self._edges_out_of(block)
        return self._edges_into(block, self._stripe(block))

    def _stripe(self, block: int) -> StoredTable:
        table = self.level.weighted_edges if self.weighted else self.level.edges
        return self.tables[table].part(block)

    @property
    def _columns(self) -> list[str]:
        return ["source", "target", "weight"] if self.weighted else ["source", "target"]

    def _edges_into(self, block: int, stripe: StoredTable) -> Iterator[Edges]:
        for rows in stripe.batches(self._columns):
            sources = to_numpy(rows["source"])
            first, last = (sources[[0, -1]] // self.block_nodes).tolist()
            cuts = np.searchsorted(sources, np.arange(first, last + 2) * self.block_nodes)
            for at in np.flatnonzero(np.diff(cuts)).tolist():
                yield self._decode(rows.slice(cuts[at], cuts[at + 1] - cuts[at]), first + at, block)

    def _edges_out_of(self, block: int) -> Iterator[Edges]:
        start, stop = self.span(block)
        for stripe in self.blocks:
            for rows in self._stripe(stripe).scan((start,), (stop - 1,), self._columns):
                _, sources, targets, weights = self._decode(rows, block, stripe)
                yield Edges(stripe, targets, sources, weights)

    def _decode(self, rows: pa.Table, source_block: int, target_block: int) -> Edges:
        return Edges(
            source_block,
            _offsets(to_numpy(rows["source"]), source_block * self.block_nodes),
            _offsets(to_numpy(rows["target"]), target_block * self.block_nodes),
            to_numpy(rows["weight"]) if self.weighted else _NO_WEIGHTS,
        )


def add_products(vector: Callable[[int], Array], sums: Array, batches: Iterable[Edges]) -> None:
    for block, run in groupby(batches, attrgetter("read_block")):
        values = vector(block)
        for edges in run:
            _add_along(edges.reads, edges.adds, edges.weights, values, sums)


@kernel
def _tally(nodes: Int64s, first: int, counts: Int64sOut) -> None:
    for node in nodes:
        counts[np.uint64(node - first)] += 1


@kernel
def _offsets(nodes: Int64s, first: int) -> Array:
    offsets = np.empty(len(nodes), np.int32)
    for at in range(len(nodes)):
        offsets[at] = nodes[at] - first
    return offsets


@kernel
def _add_along(
    reads: Int32s, adds: Int32s, weights: Floats, values: Floats, sums: FloatsOut
) -> None:
    if len(weights):
        for edge in range(len(reads)):
            sums[np.uint32(adds[edge])] += values[np.uint32(reads[edge])] * weights[edge]
    else:
        for edge in range(len(reads)):
            sums[np.uint32(adds[edge])] += values[np.uint32(reads[edge])]
