"""Links as the keys of the edge shuffle, and sorted keys as the rows of stripes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.edge_weights import as_key_word
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import Int32s, Int64sOut, Matrix, kernel, prefetch
from corpusmill.kernels.keys import KeyLayout

_LINKS_AHEAD = 32


@dataclass(frozen=True)
class EdgeKeys:
    """A key is the stripe, the source, the target's offset in it, and any weight or page."""

    nodes: int
    block_nodes: int
    self_links: bool

    @cached_property
    def layout(self) -> KeyLayout:
        return KeyLayout.of(-(-self.nodes // self.block_nodes), self.nodes, self.block_nodes)

    def count(self, nodes: Array, source: Array, target: Array, weights: Array | None) -> Counts:
        """Count the keys of links whose ends index `nodes`. A link with the node -1 is dropped."""
        if weights is None and self.layout.width == 1:
            # Packing per name, not per link, leaves two look-ups and an OR for each link.
            zeros = np.zeros(len(nodes), np.int64)
            names = np.column_stack(self._pack(nodes, zeros) + self._pack(zeros, nodes))
            names[nodes < 0] = -1
            keys = np.empty(len(source) + 1, np.int64)
            return Counts.of([keys[: _join(names, source, target, self.self_links, keys)]])
        source, target = nodes.take(source), nodes.take(target)
        kept = self._are_edges(source, target)
        extra = [] if weights is None else [as_key_word(weights[kept])]
        return Counts.of(self._pack(source[kept], target[kept]) + extra)

    def count_by_page(self, source: Array, target: Array, pages: Array) -> Counts:
        """Count the keys of links between nodes, keeping those of different pages apart."""
        kept = self._are_edges(source, target)
        return Counts.of([*self._pack(source[kept], target[kept]), pages[kept]])

    def _are_edges(self, source: Array, target: Array) -> Array:
        return ((source | target) >= 0) & ((source != target) | self.self_links)

    def _pack(self, source: Array, target: Array) -> list[Array]:
        stripes, offsets = np.divmod(target, self.block_nodes)
        return self.layout.pack([stripes, source, offsets])

    def by_stripe(self, chunks: Iterable[Array]) -> Iterator[tuple[int, Iterator[Array]]]:
        """Group chunks of sorted keys by stripe, cutting a chunk where the stripe changes."""
        runs = (
            rows
            for chunk in chunks
            for rows in np.split(chunk, np.flatnonzero(np.diff(self.layout.unpack(chunk, 0))) + 1)
        )
        return groupby(runs, lambda rows: int(self.layout.unpack(rows[:1], 0)[0]))

    def ends(self, stripe: int, rows: Array) -> dict[str, Array]:
        target = self.layout.unpack(rows, 2)
        target += stripe * self.block_nodes
        return {"source": self.layout.unpack(rows, 1), "target": target}


@kernel
def _join(names: Matrix, source: Int32s, target: Int32s, self_links: bool, keys: Int64sOut) -> int:
    """OR the source bits and target bits of each link's names. Return how many links are kept."""
    flat = names.reshape(-1)
    size = 0
    for link in range(len(source)):
        prefetch(flat, 2 * source[min(link + _LINKS_AHEAD, len(source) - 1)])
        prefetch(flat, 2 * target[min(link + _LINKS_AHEAD, len(source) - 1)])
        a, b = np.uint32(source[link]), np.uint32(target[link])
        keys[np.uint64(size)] = key = names[a, 0] | names[b, 1]
        size += (key >= 0) & ((names[a, 0] != names[b, 0]) | self_links)
    return size
