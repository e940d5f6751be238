"""Sending values that were worked out by key back to the segments whose rows they belong to."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Generic, TypeVar

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.engine.executor import Executor, Item, Result
from corpusmill.engine.shuffle import KeyRange, Note, shuffle_blocks
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.jit import Int64s, Int64sOut, MatrixOut, kernel
from corpusmill.kernels.radix import sort_order

_ROW_BITS = 32
_ROWS_WORTH_A_FILE = 20_000
_ROWS_WORTH_LINING_UP = 2_000
ABSENT = -1

Receiver = TypeVar("Receiver")


@dataclass(frozen=True)
class Target(Generic[Receiver]):
    """A segment that waits for a value for each of its rows."""

    segment: Receiver
    """Its name, or whatever else `receive` needs. Only one task gets it."""
    rows: int


def addressed(segments: Array, rows: Array, *values: Array) -> Counts:
    """Non-negative values for distinct rows, segments given by their number among the targets."""
    keys = segments.astype(np.int64) << _ROW_BITS | rows
    firsts = offsets_of(np.bincount(segments))
    # No address comes twice, so values can ride along as later words of the key and as the count.
    block = np.empty((len(keys), 1 + len(values)), np.int64)
    for column, cells in enumerate([keys, *values]):
        _distribute(keys, np.ascontiguousarray(cells, np.int64), firsts.copy(), block, column)
    if (block[1:, 0] < block[:-1, 0]).any():  # rows that are codes in byte order ascend already
        block = block.take(sort_order(block[:, 0]), axis=0)
    return Counts(block)


@kernel
def _distribute(
    keys: Int64s, cells: Int64s, free: Int64sOut, block: MatrixOut, column: int
) -> None:
    """Fill one column of the block, each cell in the next `free` row of its key's segment."""
    for at in range(len(keys)):
        segment = np.uint64(keys[at] >> _ROW_BITS)
        block[np.uint64(free[segment]), np.uint64(column)] = cells[at]
        free[segment] += 1


class _Addressed(Counts):
    @classmethod
    def merge(cls, blocks: Sequence[Counts]) -> Counts:
        """Senders mostly hold separate ranges of a segment's rows, which need only be lined up."""
        runs = sum((b.key(-1)[0] >> _ROW_BITS) - (b.key(0)[0] >> _ROW_BITS) + 1 for b in blocks)
        if sum(map(len, blocks)) < runs * _ROWS_WORTH_LINING_UP:
            return Counts.merge(blocks)
        return Counts.merge(sorted(map(Counts, _by_segment(blocks)), key=lambda run: run.key(0)))


def scatter(
    executor: Executor,
    produce: Callable[[Item], Iterable[Counts | Note]],
    items: Sequence[Item],
    targets: Sequence[Target[Receiver]],
    receive: Callable[[Receiver, Array], Result],
    width: int,
) -> tuple[list[Result], list[Any]]:
    """Call `receive` with each target's segment and `width` values a row, ABSENT where none came.

    Returns its results in the order of the targets, and the values of all notes.
    """
    cuts = _even_cuts(targets, executor.partitions_for(16 * sum(target.rows for target in targets)))
    boundaries = [(cut << _ROW_BITS,) for cut in cuts[1:-1]]
    own = [dict(enumerate(targets[start:stop], start)) for start, stop in pairwise(cuts)]
    consume = partial(_deliver, width, receive)
    kind: type[Counts] = _Addressed
    outcomes = shuffle_blocks(executor, kind, produce, items, boundaries, consume, own=own)
    results = [result for results, _ in outcomes for result in results]
    return results, [note for _, notes in outcomes for note in notes]


def _even_cuts(targets: Sequence[Target[Any]], partitions: int) -> list[int]:
    """The first target of each range, and the end. A target goes where its middle falls."""
    work = np.array([target.rows + _ROWS_WORTH_A_FILE for target in targets])
    ranges = (np.cumsum(work) - work // 2) * partitions // max(work.sum(), 1)
    return [0, *(np.flatnonzero(np.diff(ranges)) + 1).tolist(), len(targets)]


def _deliver(
    width: int, receive: Callable[[Receiver, Array], Result], arrived: KeyRange[Counts]
) -> tuple[list[Result], list[Any]]:
    results = []
    runs = _by_segment(arrived.chunks)
    run = next(runs, None)
    for number, target in arrived.own.items():
        values = np.full((target.rows, width), ABSENT, np.int64)
        while run is not None and run[0, 0] >> _ROW_BITS == number:
            values[run[:, 0] - (number << _ROW_BITS)] = run[:, 1:]
            run = next(runs, None)
        results.append(receive(target.segment, values))
    return results, arrived.notes


def _by_segment(chunks: Iterable[Counts]) -> Iterator[Array]:
    for chunk in chunks:
        yield from np.split(chunk.rows, np.flatnonzero(np.diff(chunk.rows[:, 0] >> _ROW_BITS)) + 1)
