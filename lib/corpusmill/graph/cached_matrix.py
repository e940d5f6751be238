"""The link matrix in memory, for a task that runs all iterations.

Each stripe is cut into bands, which are ranges of targets whose sums fit the CPU's cache.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise

import numpy as np

from corpusmill.arrays import Array
from corpusmill.graph.matrix import Edges, LinkMatrix, add_products
from corpusmill.kernels.jit import Floats, Int32s, kernel
from corpusmill.store.reader import StoredTable

_BAND_NODES, _MOST_BANDS = 1 << 17, 16


@dataclass(frozen=True)
class CachedMatrix(LinkMatrix):
    """Reads each edge once and keeps it."""

    threads: int = 1
    _stripes: dict[int, list[list[Edges]]] = field(default_factory=dict)
    _degrees: dict[int, Array] = field(default_factory=dict)

    def out_degrees(self, block: int) -> Array:
        if block not in self._degrees:
            self._degrees[block] = super().out_degrees(block)
        return self._degrees[block]

    def product(self, block: int, vector: Callable[[int], Array], backward: bool = False) -> Array:
        """No two bands add to the same sum, so threads change no result."""
        if backward or len(self._bands(block)) == 1:
            return super().product(block, vector, backward)
        sums = np.zeros(self.size(block))
        with ThreadPoolExecutor(self.threads) as threads:
            list(threads.map(partial(add_products, vector, sums), self._bands(block)))
        return sums

    def _edges(self, block: int, backward: bool) -> Iterable[Edges]:
        if not backward:
            return chain.from_iterable(self._bands(block))
        return [
            Edges(stripe, edges.adds, edges.reads, edges.weights)
            for stripe in self.blocks
            for edges in self._edges(stripe, backward=False)
            if edges.read_block == block
        ]

    def _bands(self, block: int) -> list[list[Edges]]:
        """Return the edges of each band of a stripe, reading them on first use."""
        if block not in self._stripes:
            count = -(-self.size(block) // _BAND_NODES)
            if count > 1:  # round up to a multiple of the threads
                count = min(count + -count % self.threads, _MOST_BANDS)
            files = self._stripe(block).each_file()
            with ThreadPoolExecutor(self.threads) as threads:
                read = list(threads.map(partial(self._read_bands, block, count), files))
            self._stripes[block] = [[e for bands in read for e in bands[n]] for n in range(count)]
        return self._stripes[block]

    def _read_bands(self, block: int, count: int, file: StoredTable) -> list[list[Edges]]:
        width = -(-self.size(block) // count)
        bands: list[list[Edges]] = [[] for _ in range(count)]
        for edges in self._edges_into(block, file):
            cuts, *columns = _by_band(edges.reads, edges.adds, edges.weights, width, count)
            for band, (start, stop) in zip(bands, pairwise(cuts), strict=True):
                band.append(Edges(edges.read_block, *(column[start:stop] for column in columns)))
        return bands


@kernel
def _by_band(
    sources: Int32s, targets: Int32s, weights: Floats, width: int, count: int
) -> tuple[Array, Array, Array, Array]:
    """Return the bounds of the bands, and the edges stably sorted by band."""
    bands = np.empty(len(targets), np.uint8)
    cuts = np.zeros(count + 1, np.int64)
    for edge in range(len(targets)):
        bands[edge] = np.uint32(targets[edge]) // np.uint32(width)
        cuts[bands[edge] + 1] += 1
    cuts = np.cumsum(cuts)
    free = cuts.copy()
    order = np.empty(len(targets), np.uint32)
    for edge in range(len(targets)):
        order[np.uint64(free[bands[edge]])] = edge
        free[bands[edge]] += 1
    return cuts, sources[order], targets[order], weights[order[: len(weights)]]
