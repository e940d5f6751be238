"""The nodes that a personalised PageRank jumps to, found by id one block at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, to_numpy
from corpusmill.engine.scratch import ScratchArray
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.tables import NODES
from corpusmill.store.storage import Storage

_IDS_AT_ONCE = 1 << 18

ReadIds = Callable[[], Iterable[pa.Array]]
"""Reads a list of ids in batches, in any order and with repeats."""


@dataclass(frozen=True)
class TeleportBlock:
    offsets: ScratchArray
    unknown: int
    """How many of the ids that would lie in this block are no node."""
    unknown_example: str | None


@dataclass(frozen=True)
class Teleport:
    """A jump is equally likely to land on any of its nodes."""

    blocks: list[TeleportBlock]

    @property
    def nodes(self) -> int:
        return sum(len(block.offsets) for block in self.blocks)

    def offsets(self, block: int) -> Array:
        return self.blocks[block].offsets.read()


def find_nodes(
    matrix: LinkMatrix, scratch: Storage, read_ids: ReadIds, block: int
) -> TeleportBlock:
    listed = np.zeros(matrix.size(block), bool)
    unknown, example = 0, None
    for ids in _large_batches(_within(matrix, block, read_ids())):
        known = np.zeros(len(ids), bool)
        for offset, node_ids in matrix.id_batches(block, _IDS_AT_ONCE):
            at = to_numpy(pc.index_in(node_ids, ids).fill_null(-1))
            listed[offset + np.flatnonzero(at >= 0)] = True
            known[at[at >= 0]] = True
        if not known.all():
            unknown += int((~known).sum())
            example = example or ids[int(known.argmin())].as_py()
    offsets = np.flatnonzero(listed).astype(np.int32)
    return TeleportBlock(ScratchArray.of(scratch, offsets), unknown, example)


def _within(matrix: LinkMatrix, block: int, batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Nodes are in the order of their ids, so any id belongs to exactly one block."""
    first, end = matrix.span(block)
    bounds = [
        (compare, matrix.tables[NODES].slice(node, node + 1, ["id"])[0][0])
        for compare, node in ((pc.greater_equal, first), (pc.less, end))
        if 0 < node < matrix.nodes
    ]
    for ids in batches:
        for compare, bound in bounds:
            ids = ids.filter(compare(ids, bound))
        yield ids


def _large_batches(batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Regroup ids into distinct batches large enough to repay a pass over the block's nodes."""
    pending: list[pa.Array] = []
    count = 0
    for ids in batches:
        pending.append(ids)
        count += len(ids)
        if count >= _IDS_AT_ONCE:
            yield contiguous(pa.chunked_array(pending).unique())
            pending, count = [], 0
    if count:
        yield contiguous(pa.chunked_array(pending).unique())
