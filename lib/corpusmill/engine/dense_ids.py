"""Numbering the distinct strings of all segments by their rank in UTF-8 byte order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, to_numpy
from corpusmill.engine.relation import Source, by_key
from corpusmill.engine.scatter import Target, addressed, scatter
from corpusmill.engine.shuffle import KeyRange, Note
from corpusmill.engine.workspace import Workspace
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter, write_table

NO_CODE = -1
"""The code of a string whose id no segment waits for."""

_Write = Callable[[Array], list[DataFile]]

_DISTINCT = Table(
    "distinct",
    "The strings of one key range.",
    (column("key", pa.string(), "The string."), column("count", pa.int64(), "Its summed count.")),
)
_MEMBERS = Table(
    "members",
    "Where the strings of one key range came from.",
    (
        column("segment", pa.int32(), "The segment's number."),
        column("code", pa.int32(), "The string's code there."),
        column("rank", pa.int64(), "The string's rank within the key range."),
        column("count", pa.int64(), "Its summed count."),
    ),
)


@dataclass(frozen=True)
class Numbering:
    """Where the result goes."""

    names: Table
    """The table whose three columns get id, string and summed count, in this order."""
    ids: Table
    """The table with `id` and summed `count` for each code of each segment; -1 if not listed."""
    ids_storage: Storage
    counted_only: bool = False
    """Whether to leave out the strings whose counts sum to 0."""
    same_distribution: bool = False
    """Whether the sources have one distribution of keys, as for `choose_boundaries`."""


def listed(strings: Column, segment: Array | int, code: Array | int, count: Array | int) -> Rows:
    """Strings to number, each with its place among the targets and what it adds to its count."""
    segments, codes = (np.full(len(strings), values, np.int32) for values in (segment, code))
    counts = np.full(len(strings), count, np.int64)
    return Rows.presorted(strings, segment=segments, code=codes, count=counts)


def assign_ids(
    workspace: Workspace,
    numbering: Numbering,
    sources: Sequence[Source],
    targets: list[Target[str]],
    also_write: Sequence[_Write] = (),
) -> tuple[list[DataFile], list[DataFile]]:
    """Number the strings, and return the files of the names and those of the ids.

    `also_write` has a function for each target. It gets the ids, and its files join the latter.
    """
    executor = workspace.executor
    ranges = by_key(
        workspace,
        sources,
        partial(_rank, workspace.scratch, numbering.counted_only),
        numbering.same_distribution,
    )
    first_ids = np.cumsum([0] + [tables[_DISTINCT].rows for tables in ranges]).tolist()
    ids, names = scatter(
        executor,
        partial(_publish, workspace.storage, numbering.names, executor.budget_bytes),
        list(zip(ranges, first_ids, strict=False)),
        [Target((t.segment, also), t.rows) for t, also in zip_longest(targets, also_write)],
        partial(_write_ids, numbering.ids_storage, numbering.ids),
        width=2,
    )
    return sorted(names, key=lambda file: file.first), [file for files in ids for file in files]


def _rank(scratch: Storage, counted_only: bool, arrived: KeyRange[Rows]) -> Tables:
    with TableWriter(scratch, _DISTINCT) as distinct, TableWriter(scratch, _MEMBERS) as members:
        for rows in arrived.chunks:
            starts = rows.key_starts()
            firsts, strings = np.flatnonzero(starts), np.cumsum(starts) - 1
            counts = np.add.reduceat(rows["count"], firsts)
            kept = counts >= (1 if counted_only else 0)
            wanted = (rows["code"] != NO_CODE) & kept[strings]
            ranks = np.cumsum(kept)[strings[wanted]] - 1
            firsts, counts = firsts[kept], counts[kept]
            members.append(
                segment=rows["segment"][wanted],
                code=rows["code"][wanted],
                rank=distinct.rows + ranks,
                count=counts[ranks],
            )
            distinct.append(key=take(rows.keys, firsts), count=counts)
    return Tables(scratch, (*distinct.files, *members.files))


def _publish(
    storage: Storage, names: Table, budget_bytes: int, item: tuple[Tables, int]
) -> Iterator[Counts | Note]:
    tables, first_id = item
    with TableWriter(storage, names) as writer:
        for rows in tables[_DISTINCT].batches():
            ids = first_id + writer.rows + np.arange(len(rows))
            writer.append(**dict(zip(names.schema.names, [ids, *rows.columns], strict=True)))
    yield from (Note(0, file) for file in writer.files)
    members, step = tables[_MEMBERS], max(budget_bytes // 256, _MEMBERS.group_rows)
    for start in range(0, members.rows, step):
        segment, code, rank, count = map(to_numpy, members.slice(start, start + step).columns)
        yield addressed(segment, code, rank + first_id, count)


def _write_ids(
    storage: Storage, table: Table, target: tuple[str, _Write | None], values: Array
) -> list[DataFile]:
    segment, also_write = target
    ids, counts = values.T
    files = write_table(storage, table, segment, code=np.arange(len(ids)), id=ids, count=counts)
    return files + (also_write(ids) if also_write else [])
