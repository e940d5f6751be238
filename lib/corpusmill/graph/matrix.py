"""The link matrix in square blocks, so that a product needs two pieces of a vector at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.graph.tables import DEGREES, EDGES, WEIGHTED_EDGES
from corpusmill.kernels.jit import Floats, FloatsOut, Int32s, Int64s, Int64sOut, kernel
from corpusmill.store.reader import StoredTable, Tables

_NODE_BYTES = 64
"""The vectors that an iteration holds at once, per node of a piece."""
_EDGE_BYTES = _WEIGHT_BYTES = 8
_EDGES_WORTH_A_TASK = 4_000_000
_BAND_NODES, _MOST_BANDS = 1 << 17, 16
_NO_WEIGHTS = np.empty(0)

Entries = tuple[int, Array, Array]
"""Edges of one block: the piece that they read, their places in it, and those that they add to."""
_Block = tuple[int, Array, Array, Array]
"""Entries and their weights, of which a matrix without weights has none."""


def fits_one_task(nodes: int, edges: int, budget_bytes: int, weighted: bool = False) -> bool:
    edge_bytes = _EDGE_BYTES + _WEIGHT_BYTES * weighted
    return _NODE_BYTES * nodes + edge_bytes * edges <= budget_bytes * 3 // 4


def nodes_per_block(
    nodes: int,
    edges: int,
    budget_bytes: int,
    slots: int,
    weighted: bool = False,
    blocks: int | None = None,
) -> int:
    """Unless given, as few pieces as fit the budget, but one for each slot if there are several."""
    pieces = blocks or 1
    if not blocks and not fits_one_task(nodes, edges, budget_bytes, weighted):
        for_memory = -(-nodes * _NODE_BYTES // (budget_bytes // 2))
        pieces = max(for_memory, min(slots, -(-edges // _EDGES_WORTH_A_TASK)), 2)
        if pieces > slots:  # no slot idles in the last round of tasks
            pieces += -pieces % slots
    return max(-(-nodes // pieces), 1)


@dataclass(frozen=True)
class LinkMatrix:
    tables: Tables
    nodes: int
    block_nodes: int
    weighted: bool = False

    @property
    def pieces(self) -> range:
        return range(-(-self.nodes // self.block_nodes))

    def span(self, piece: int) -> tuple[int, int]:
        return piece * self.block_nodes, min((piece + 1) * self.block_nodes, self.nodes)

    def size(self, piece: int) -> int:
        return len(range(*self.span(piece)))

    def out_degrees(self, piece: int) -> Array:
        return to_numpy(self.tables[DEGREES].slice(*self.span(piece), ["out_degree"])[0])

    def count_edges(self, piece: int, threads: int = 1) -> tuple[Array, Array]:
        """The edges into each node of the piece, and those out of it, from one column each."""
        start, stop = self.span(piece)
        into, out_of = np.zeros((2, stop - start), np.int64)
        targets = self._stripe(piece).batches(["target"])
        sources = chain.from_iterable(
            self._stripe(stripe).scan((start,), (stop - 1,), ["source"]) for stripe in self.pieces
        )

        def tally(batches: Iterable[pa.Table], counts: Array) -> None:
            for rows in batches:
                _tally(to_numpy(rows[0]), start, counts)

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(tally, (targets, sources), (into, out_of)))
        return into, out_of

    def product(self, piece: int, vector: Callable[[int], Array], backward: bool = False) -> Array:
        """For each node of the piece, the vector summed over the nodes that link to it.

        Backward, over the nodes that it links to. `vector` gives one piece at a time.
        """
        sums = np.zeros(self.size(piece))
        _add_blocks(vector, sums, self._blocks(piece, backward))
        return sums

    def entries(self, piece: int, backward: bool) -> Iterable[Entries]:
        return (block[:3] for block in self._blocks(piece, backward))

    def _blocks(self, piece: int, backward: bool) -> Iterable[_Block]:
        return self._edges_out_of(piece) if backward else self._edges_into(piece)

    def _stripe(self, piece: int) -> StoredTable:
        return self.tables[WEIGHTED_EDGES if self.weighted else EDGES].part(piece)

    def _edges_into(self, piece: int) -> Iterator[_Block]:
        return self._edges_among(self._stripe(piece), piece)

    def _edges_among(self, stored: StoredTable, piece: int) -> Iterator[_Block]:
        for rows in stored.batches():
            sources = to_numpy(rows["source"])
            first, last = sources[[0, -1]] // self.block_nodes
            cuts = np.searchsorted(sources, np.arange(first, last + 2) * self.block_nodes)
            for step in np.flatnonzero(np.diff(cuts)).tolist():
                block = rows.slice(cuts[step], cuts[step + 1] - cuts[step])
                yield int(first + step), *self._local(block, int(first + step), piece)

    def _edges_out_of(self, piece: int) -> Iterator[_Block]:
        start, stop = self.span(piece)
        for stripe in self.pieces:
            for rows in self._stripe(stripe).scan((start,), (stop - 1,)):
                sources, targets, weights = self._local(rows, piece, stripe)
                yield stripe, targets, sources, weights

    def _local(
        self, rows: pa.Table, source_piece: int, target_piece: int
    ) -> tuple[Array, Array, Array]:
        return (
            _places(to_numpy(rows["source"]), source_piece * self.block_nodes),
            _places(to_numpy(rows["target"]), target_piece * self.block_nodes),
            to_numpy(rows["weight"]) if self.weighted else _NO_WEIGHTS,
        )


@dataclass(frozen=True)
class HeldMatrix(LinkMatrix):
    """Reads each edge once and keeps it, for a task that runs all iterations."""

    threads: int = 1
    _stripes: dict[int, list[list[_Block]]] = field(default_factory=dict)
    _degrees: dict[int, Array] = field(default_factory=dict)

    def out_degrees(self, piece: int) -> Array:
        if piece not in self._degrees:
            self._degrees[piece] = super().out_degrees(piece)
        return self._degrees[piece]

    def product(self, piece: int, vector: Callable[[int], Array], backward: bool = False) -> Array:
        """No two bands add to the same sum, so threads change no result."""
        if backward or len(self._bands(piece)) == 1:
            return super().product(piece, vector, backward)
        sums = np.zeros(self.size(piece))
        with ThreadPoolExecutor(self.threads) as threads:
            list(threads.map(partial(_add_blocks, vector, sums), self._bands(piece)))
        return sums

    def _blocks(self, piece: int, backward: bool) -> Iterable[_Block]:
        if not backward:
            return chain.from_iterable(self._bands(piece))
        return [
            (stripe, targets, sources, weights)
            for stripe in self.pieces
            for source_piece, sources, targets, weights in self._blocks(stripe, False)
            if source_piece == piece
        ]

    def _bands(self, piece: int) -> list[list[_Block]]:
        if piece not in self._stripes:
            self._stripes[piece] = self._in_bands(piece)
        return self._stripes[piece]

    def _in_bands(self, piece: int) -> list[list[_Block]]:
        """Edges by range of targets, so that sums stay in the CPU's cache."""
        count = -(-self.size(piece) // _BAND_NODES)
        count += -count % self.threads if count > 1 else 0
        count = min(count, _MOST_BANDS)
        stripe = self._stripe(piece)
        files = [stripe.only([file]) for file in stripe.files]
        with ThreadPoolExecutor(self.threads) as threads:
            parts = list(threads.map(partial(self._banded, piece, count), files))
        return [[block for bands in parts for block in bands[band]] for band in range(count)]

    def _banded(self, piece: int, count: int, stored: StoredTable) -> list[list[_Block]]:
        width, bands = -(-self.size(piece) // count), [list[_Block]() for _ in range(count)]
        for other, sources, targets, weights in self._edges_among(stored, piece):
            cuts, sources, targets, weights = _by_band(sources, targets, weights, width, count)
            for band, (start, stop) in zip(bands, pairwise(cuts), strict=True):
                band.append((other, sources[start:stop], targets[start:stop], weights[start:stop]))
        return bands


def _add_blocks(vector: Callable[[int], Array], sums: Array, blocks: Iterable[_Block]) -> None:
    loaded, values = -1, sums
    for other, reads, adds, weights in blocks:
        if other != loaded:
            loaded, values = other, vector(other)
        _add_along(reads, adds, weights, values, sums)


@kernel
def _tally(nodes: Int64s, first: int, counts: Int64sOut) -> None:
    for node in nodes:
        counts[np.uint64(node - first)] += 1


@kernel
def _places(nodes: Int64s, first: int) -> Array:
    places = np.empty(len(nodes), np.int32)
    for at in range(len(nodes)):
        places[at] = nodes[at] - first
    return places


@kernel
def _by_band(
    sources: Int32s, targets: Int32s, weights: Floats, width: int, count: int
) -> tuple[Array, Array, Array, Array]:
    """Where each band starts and the last ends, and the edges in stable order of bands."""
    bands, cuts = np.empty(len(targets), np.uint8), np.zeros(count + 1, np.int64)
    for edge in range(len(targets)):
        bands[edge] = np.uint32(targets[edge]) // np.uint32(width)
        cuts[bands[edge] + 1] += 1
    cuts = np.cumsum(cuts)
    places, order = cuts.copy(), np.empty(len(targets), np.uint32)
    for edge in range(len(targets)):
        order[np.uint64(places[bands[edge]])] = edge
        places[bands[edge]] += 1
    return cuts, sources[order], targets[order], weights[order[: len(weights)]]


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
