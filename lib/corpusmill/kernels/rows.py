"""Blocks of Arrow rows keyed by their first column, a string. Merging keeps every row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, run_starts, to_arrow, to_numpy
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.strings import byte_order


@dataclass(frozen=True)
class Rows:
    table: pa.Table

    @classmethod
    def presorted(cls, keys: Any, **columns: Any) -> "Rows":
        arrays = [to_arrow(c) if isinstance(c, np.ndarray) else c for c in columns.values()]
        return cls(pa.Table.from_arrays([keys, *arrays], ["key", *columns]))

    @classmethod
    def of(cls, keys: Any, **columns: Any) -> "Rows":
        """Sort rows that come in any order."""
        return cls.presorted(keys, **columns).sorted()

    @property
    def keys(self) -> pa.Array:
        return contiguous(self.table["key"])

    def __getitem__(self, name: str) -> Array:
        return to_numpy(self.table[name])

    def key_starts(self) -> Array:
        """Whether each row is the first of its key."""
        starts = np.ones(len(self), bool)
        starts[1:] = to_numpy(pc.not_equal(self.keys[1:], self.keys[:-1]))
        return starts

    def is_alone(self) -> Array:
        """Whether each row is the only one of its key."""
        starts = self.key_starts()
        return starts & np.append(starts[1:], True)

    def groups(self, *within: Array) -> Array:
        """A number for each row, shared by those with its key and its values in `within`."""
        keys = np.cumsum(self.key_starts()) - 1
        varying = [values for values in within if (values != values[:1]).any()]
        return group_numbers(keys, *varying) if varying else keys

    def best(self, eligible: Array, *priorities: Array) -> Array:
        """As `best_of`, among the rows of each key."""
        return best_of(self.groups(), eligible, *priorities)

    def byte_order_priority(self, name: str) -> Array:
        """A priority for each row: the earlier its string is in byte order, the higher."""
        priorities = np.empty(len(self), np.int64)
        priorities[byte_order(self.table[name])[0]] = np.arange(len(self))[::-1]
        return priorities

    def take(self, places: Array) -> "Rows":
        return Rows(self.table.take(to_arrow(places)))

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def size_bytes(self) -> int:
        # Sorting takes some 48 bytes a row beside the rows themselves.
        return self.table.nbytes + 48 * len(self)

    @cached_property
    def _key_chunks(self) -> pa.ChunkedArray:
        return self.table["key"]

    def key(self, at: int) -> str:
        return self._key_chunks[at].as_py()

    def slice(self, start: int, stop: int) -> "Rows":
        return Rows(self.table.slice(start, stop - start))

    def encode(self) -> bytes:
        sink = pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(sink, self.table.schema, options=options) as writer:
            writer.write_table(self.table)
        return sink.getvalue().to_pybytes()

    @classmethod
    def decode(cls, message: bytes) -> "Rows":
        options = pa.ipc.IpcReadOptions(use_threads=False)
        return cls(pa.ipc.open_stream(message, options=options).read_all())

    @classmethod
    def merge(cls, blocks: Sequence["Rows"]) -> "Rows":
        if len(blocks) == 1:
            return blocks[0]
        return cls(pa.concat_tables(block.table for block in blocks).combine_chunks()).sorted()

    def sorted(self) -> "Rows":
        return self.take(byte_order(self.keys)[0])


def group_numbers(*columns: Array) -> Array:
    """Numbers from 0 up, equal for the rows that are equal in every column."""
    order = np.lexsort(columns[::-1])
    starts = np.any([run_starts(values[order]) for values in columns], axis=0)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(starts) - 1
    return numbers


def best_of(groups: Array, eligible: Array, *priorities: Array) -> Array:
    """For each row, the eligible row of its group with the highest priorities; -1 if none is.

    Priorities are non-negative integers, of which the first decides most.
    """
    at, best = np.flatnonzero(eligible), np.full(len(groups), -1)
    if len(at):
        at = at[sort_order(groups[at], *(priority[at] for priority in priorities))]
        last = np.append(groups[at][1:] != groups[at][:-1], True)
        best[groups[at[last]]] = at[last]
    return best[groups]
