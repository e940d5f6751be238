"""What one task leaves in a scratch file for later ones: an array, counts or Arrow rows."""

import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, aligned_zeros
from corpusmill.kernels.counts import Counts
from corpusmill.store.storage import Storage


@dataclass(frozen=True)
class ScratchArray:
    storage: Storage
    name: str
    dtype: str
    shape: tuple[int, ...]

    @classmethod
    def of(cls, storage: Storage, array: Array) -> "ScratchArray":
        name = _write(storage, np.ascontiguousarray(array).reshape(-1).data)
        return cls(storage, name, array.dtype.str, array.shape)

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        rows = aligned_zeros((len(range(len(self))[start:stop]), *self.shape[1:]), self.dtype)
        return self.read_into(rows, start)

    def read_into(self, rows: Array, start: int = 0) -> Array:
        if rows.size:
            with self.storage.open(self.name) as file:
                file.seek(start * rows[:1].nbytes)
                if file.readinto(rows.reshape(-1).view(np.uint8)) != rows.nbytes:
                    raise OSError(f"{self.storage.location}/{self.name} is cut off")
        return rows

    def delete(self) -> None:
        self.storage.delete(self.name)


@dataclass(frozen=True)
class ScratchCounts:
    """Rows of integers, packed as they are in a shuffle. They are read whole."""

    storage: Storage
    name: str

    @classmethod
    def of(cls, storage: Storage, rows: Array) -> "ScratchCounts":
        return cls(storage, _write(storage, Counts(rows).encode()))

    def read(self) -> Counts:
        with self.storage.open(self.name) as file:
            return Counts.decode(file.read())


def _write(storage: Storage, content: bytes | memoryview) -> str:
    name = uuid.uuid4().hex
    with storage.write(name, durable=False) as stream:
        stream.write(content)
    return name


@dataclass(frozen=True)
class ScratchRows:
    """Rows in a scratch file."""

    scratch: Storage
    name: str
    rows: int

    def batches(self) -> Iterator[pa.Table]:
        with self.scratch.open(self.name) as file:
            yield from (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(file))


def save(scratch: Storage, tables: Iterable[pa.Table]) -> ScratchRows | None:
    """Write the tables to one scratch file. Returns None if they have no rows."""
    filled = filter(len, tables)
    first = next(filled, None)
    if first is None:
        return None
    name, rows = f"{uuid.uuid4().hex}.arrows", 0
    with (
        scratch.write(name, durable=False) as file,
        pa.ipc.new_stream(file, first.schema) as writer,
    ):
        for table in chain([first], filled):
            writer.write_table(table.combine_chunks())
            rows += len(table)
    return ScratchRows(scratch, name, rows)
