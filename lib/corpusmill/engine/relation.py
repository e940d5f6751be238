"""Grouping Arrow rows by a string, for work that takes several such steps.

The result of a step lies in scratch files, one for each key range.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.engine.executor import Item, Result
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.rows import Rows
from corpusmill.store.storage import Storage

_NUMBER_DIGITS = 10
_ROW_BYTES = 120
_ROWS_WORTH_A_TASK = 10_000


@dataclass(frozen=True)
class Source:
    """The keyed rows that one task makes, and about how many there are."""

    blocks: Callable[[], Iterable[Rows]]
    rows: int


def keyed(relation: Iterable[ScratchRows], key: Callable[[pa.Table], Rows]) -> list[Source]:
    return [Source(partial(_keyed, saved, key), saved.rows) for saved in relation]


def _keyed(saved: ScratchRows, key: Callable[[pa.Table], Rows]) -> Iterator[Rows]:
    return map(key, saved.batches())


def by_key(
    workspace: Workspace,
    sources: Sequence[Source],
    consume: Callable[[KeyRange[Rows]], Result],
    same_distribution: bool = False,
) -> list[Result]:
    """Shuffle rows that all have the same columns. Those of one key arrive in one chunk.

    `same_distribution` is as for `choose_boundaries`.
    """
    size_bytes = _ROW_BYTES * sum(source.rows for source in sources)
    boundaries = choose_boundaries(
        workspace.executor, _first_block, sources, size_bytes, same_distribution
    )
    batches = _batched(sources, workspace.executor.slots)
    return shuffle_blocks(workspace.executor, Rows, _blocks, batches, boundaries, consume)


def _batched(sources: Sequence[Source], slots: int) -> list[list[Source]]:
    """Small sources share a task until it equals the largest, as long as every slot has one."""
    rows = [source.rows for source in sources]
    tasks = max(-(-sum(rows) // max([*rows, _ROWS_WORTH_A_TASK])), slots)
    batches: list[list[Source]] = [[] for _ in range(min(tasks, len(sources)))]
    loads = [(0, task) for task in range(len(batches))]
    for source in sorted(sources, key=lambda source: -source.rows):
        load, task = loads[0]
        batches[task].append(source)
        heapq.heapreplace(loads, (load + max(source.rows, 1), task))
    return batches


def _blocks(sources: list[Source]) -> Iterator[Rows]:
    return chain.from_iterable(source.blocks() for source in sources)


def _first_block(source: Source) -> Rows:
    return next(iter(source.blocks()), Rows.presorted(pa.nulls(0, pa.string())))


def group(
    workspace: Workspace, sources: Sequence[Source], transform: Callable[[Rows], pa.Table]
) -> list[ScratchRows]:
    """Save what `transform` makes of each chunk."""
    if not sources:
        return []
    ranges = by_key(workspace, sources, partial(_save, workspace.scratch, transform))
    return [saved for saved in ranges if saved]


def _save(
    scratch: Storage, transform: Callable[[Rows], pa.Table], arrived: KeyRange[Rows]
) -> ScratchRows | None:
    return save(scratch, map(transform, arrived.chunks))


def to_segments(
    workspace: Workspace,
    sources: Sequence[Source],
    segments: Sequence[Item],
    receive: Callable[[Item, pa.Table | None], Result],
) -> list[Result]:
    """Call `receive` for each segment, with the rows that `for_segment` keyed to its number.

    A task gets only its own segments.
    """
    executor = workspace.executor
    ranges = max(len(executor.batches(segments)), 1)
    cuts = [len(segments) * index // ranges for index in range(ranges + 1)]
    boundaries = [f"{cut:0{_NUMBER_DIGITS}d}" for cut in cuts[1:-1]]
    own = [dict(enumerate(segments[start:stop], start)) for start, stop in pairwise(cuts)]
    batches, deliver = _batched(sources, executor.slots), partial(_deliver, receive)
    results = shuffle_blocks(executor, Rows, _blocks, batches, boundaries, deliver, own=own)
    return list(chain.from_iterable(results))


def for_segment(table: pa.Table) -> Rows:
    keys = pc.utf8_lpad(table["segment"].cast(pa.string()), _NUMBER_DIGITS, "0")
    return Rows.of(keys, **dict(zip(table.column_names, table.columns, strict=True)))


def _deliver(
    receive: Callable[[Item, pa.Table | None], Result], arrived: KeyRange[Rows]
) -> list[Result]:
    segments: dict[int, Item] = arrived.own
    results = {}
    for rows in arrived.chunks:
        starts = np.flatnonzero(rows.key_starts()).tolist()
        for start, stop in zip(starts, [*starts[1:], len(rows)], strict=True):
            number = int(rows.key(start))
            results[number] = receive(segments[number], rows.slice(start, stop).table)
    return [results[n] if n in results else receive(each, None) for n, each in segments.items()]
