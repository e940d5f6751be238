"""The nodes that a personalised PageRank jumps to, found by id one block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import fsum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.engine.scratch import ScratchArray
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.tables import NODES
from corpusmill.store.storage import Storage

IDS_AT_ONCE = 1 << 18

ReadIds = Callable[[], Iterable[pa.Array]]
"""Reads a list of ids in batches, in any order and with repeats."""


@dataclass(frozen=True)
class TeleportBlock:
    offsets: ScratchArray
    weights: ScratchArray
    total_weight: float

    @staticmethod
    def of(scratch: Storage, offsets: Array, weights: Array) -> "TeleportBlock":
        saved = ScratchArray.of(scratch, offsets.astype(np.int32))
        return TeleportBlock(saved, ScratchArray.of(scratch, weights), float(weights.sum()))


class FoundIds(NamedTuple):
    nodes: TeleportBlock
    unknown: int
    """How many of the ids that would lie in this block are no node."""
    unknown_example: str | None


@dataclass(frozen=True)
class Teleport:
    """A jump lands on one of its nodes, in proportion to their weights."""

    blocks: list[TeleportBlock]
    is_start: bool = False
    """Whether the walk starts here too. A node that it cannot reach then never has any rank."""

    @property
    def total_weight(self) -> float:
        return fsum(block.total_weight for block in self.blocks)

    def spread(self, mass: float, block: int, ranks: Array) -> None:
        """Add to the ranks of a block its share of the mass that jumps."""
        own = self.blocks[block]
        ranks[own.offsets.read()] += mass * own.weights.read() / self.total_weight


def find_nodes(matrix: LinkMatrix, scratch: Storage, read_ids: ReadIds, block: int) -> FoundIds:
    listed = np.zeros(matrix.size(block), bool)
    unknown, example = 0, None
    for ids in _large_batches(_within(matrix, block, read_ids())):
        known = np.zeros(len(ids), bool)
        for offset, node_ids in matrix.id_batches(block, IDS_AT_ONCE):
            at = to_numpy(pc.index_in(node_ids, ids).fill_null(-1))
            listed[offset + np.flatnonzero(at >= 0)] = True
            known[at[at >= 0]] = True
        if not known.all():
            unknown += int((~known).sum())
            example = example or ids[int(known.argmin())].as_py()
    offsets = np.flatnonzero(listed)
    return FoundIds(TeleportBlock.of(scratch, offsets, np.ones(len(offsets))), unknown, example)


def _within(matrix: LinkMatrix, block: int, batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Keep the ids in the block's range. Nodes are sorted by id, so any id has one block."""
    first, end = matrix.span(block)
    nodes = matrix.tables[NODES]
    low = nodes.slice(first, first + 1, ["id"])["id"][0] if first > 0 else None
    high = nodes.slice(end, end + 1, ["id"])["id"][0] if end < matrix.nodes else None
    for ids in batches:
        if low is not None:
            ids = ids.filter(pc.greater_equal(ids, low))
        if high is not None:
            ids = ids.filter(pc.less(ids, high))
        yield ids


def _large_batches(batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Regroup ids into distinct batches large enough to repay a pass over the block's nodes."""
    pending: list[pa.Array] = []
    count = 0
    for ids in batches:
        pending.append(ids)
        count += len(ids)
        if count >= IDS_AT_ONCE:
            yield contiguous(pa.chunked_array(pending).unique())
            pending, count = [], 0
    if count:
        yield contiguous(pa.chunked_array(pending).unique())
