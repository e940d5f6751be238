"""Links as the keys of the edge shuffle, and sorted keys as the rows of stripes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpusmill.blocks.counts import Counts
from corpusmill.blocks.jit import Int32s, Int64s, Matrix, kernel
from corpusmill.blocks.keys import KeyLayout
from corpusmill.graph.weights import as_key_word
from corpusmill.store.arrays import Array


@dataclass(frozen=True)
class EdgeKeys:
    """A key is the stripe, the source, the target's place in the stripe, and any weight."""

    nodes: int
    block_nodes: int
    self_links: bool

    @cached_property
    def layout(self) -> KeyLayout:
        return KeyLayout.of(-(-self.nodes // self.block_nodes), self.nodes, self.block_nodes)

    def counted(self, nodes: Array, source: Array, target: Array, weights: Array | None) -> Counts:
        """Ends are codes into `nodes`. A link to or from a code with the node -1 is dropped."""
        stripes, places = np.divmod(nodes, self.block_nodes)
        nothing = np.zeros(len(nodes), np.int64)
        # Packing per name, not per link, leaves two look-ups and an OR for each link.
        as_source = self.layout.pack([nothing, nodes, nothing])
        as_target = self.layout.pack([stripes, nothing, places])
        if weights is None and self.layout.width == 1:
            names = np.column_stack([*as_source, *as_target])
            names[nodes < 0] = -1
            keys = _kept_keys(names, source, target, self.self_links)
            keys.sort()  # without a payload, NumPy's vectorised sort beats the radix sort
            return Counts(_distinct(keys))
        words = [_joined(s, t, source, target) for s, t in zip(as_source, as_target, strict=True)]
        kept = _kept(nodes, source, target, self.self_links)
        extra = [] if weights is None else [as_key_word(weights[kept])]
        return Counts.of([word[kept] for word in words] + extra)

    def ends(self, stripe: int, rows: Array) -> dict[str, Array]:
        target = self.layout.unpack(rows, 2)
        target += stripe * self.block_nodes
        return {"source": self.layout.unpack(rows, 1), "target": target}


@kernel
def _joined(as_source: Int64s, as_target: Int64s, source: Int32s, target: Int32s) -> Array:
    words = np.empty(len(source), np.int64)
    for link in range(len(source)):
        words[link] = as_source[np.uint32(source[link])] | as_target[np.uint32(target[link])]
    return words


@kernel
def _kept(nodes: Int64s, source: Int32s, target: Int32s, self_links: bool) -> Array:
    kept = np.empty(len(source), np.bool_)
    for link in range(len(source)):
        a, b = nodes[np.uint32(source[link])], nodes[np.uint32(target[link])]
        kept[link] = ((a | b) >= 0) & ((a != b) | self_links)
    return kept


@kernel
def _kept_keys(names: Matrix, source: Int32s, target: Int32s, self_links: bool) -> Array:
    """Both of the above for keys of one word, with one far read for each end."""
    keys, size = np.empty(len(source) + 1, np.int64), 0
    for link in range(len(source)):
        a, b = np.uint32(source[link]), np.uint32(target[link])
        keys[size] = names[a, 0] | names[b, 1]
        size += (keys[size] >= 0) & ((names[a, 0] != names[b, 0]) | self_links)
    return keys[:size]


@kernel
def _distinct(keys: Int64s) -> Array:
    """Each of the sorted keys once, with a count of 1, which takes no byte in the shuffle."""
    rows, size, last = np.empty((len(keys) + 1, 2), np.int64), 0, -1
    for key in keys:
        rows[size, 0], rows[size, 1] = key, 1
        size += key != last
        last = key
    return rows[:size]
