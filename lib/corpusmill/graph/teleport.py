"""The nodes that a personalised PageRank jumps to, found by id one piece at a time."""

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

Ids = Callable[[], Iterable[pa.Array]]
"""Reads a list of ids in batches, in any order and with repeats."""


@dataclass(frozen=True)
class Found:
    """What one piece has of a list of ids."""

    places: ScratchArray
    unknown: int
    """How many of the ids that would lie in this piece are no node."""
    example: str | None


@dataclass(frozen=True)
class Teleport:
    """Each of its nodes is as likely as any other."""

    pieces: list[Found]

    @property
    def nodes(self) -> int:
        return sum(len(piece.places) for piece in self.pieces)

    def places(self, piece: int) -> Array:
        return self.pieces[piece].places.read()


def find_nodes(matrix: LinkMatrix, scratch: Storage, ids: Ids, piece: int) -> Found:
    first, end = matrix.span(piece)
    listed, unknown, example = np.zeros(end - first, bool), 0, None
    for wanted in _gathered(_within(matrix, piece, ids())):
        known = np.zeros(len(wanted), bool)
        for start in range(first, end, _IDS_AT_ONCE):
            nodes = matrix.tables[NODES].slice(start, min(start + _IDS_AT_ONCE, end), ["id"])[0]
            at = to_numpy(pc.index_in(nodes, wanted).fill_null(-1))
            listed[start - first + np.flatnonzero(at >= 0)] = known[at[at >= 0]] = True
        if not known.all():
            unknown += int((~known).sum())
            example = example or wanted[int(known.argmin())].as_py()
    return Found(
        ScratchArray.of(scratch, np.flatnonzero(listed).astype(np.int32)), unknown, example
    )


def _within(matrix: LinkMatrix, piece: int, batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Nodes are in the order of their ids, so any id belongs to exactly one piece."""
    first, end = matrix.span(piece)
    bounds = [
        (compare, matrix.tables[NODES].slice(node, node + 1, ["id"])[0][0])
        for compare, node in ((pc.greater_equal, first), (pc.less, end))
        if 0 < node < matrix.nodes
    ]
    for ids in batches:
        for compare, bound in bounds:
            ids = ids.filter(compare(ids, bound))
        yield ids


def _gathered(batches: Iterable[pa.Array]) -> Iterator[pa.Array]:
    """Distinct ids in batches large enough to repay a pass over the piece's nodes."""
    held: list[pa.Array] = []
    count = 0
    for ids in batches:
        held.append(ids)
        count += len(ids)
        if count >= _IDS_AT_ONCE:
            yield contiguous(pa.chunked_array(held).unique())
            held, count = [], 0
    if count:
        yield contiguous(pa.chunked_array(held).unique())
