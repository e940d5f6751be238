"""Reading the files that a manifest lists: whole, by row number or by key.

Every byte is checked before it is decoded. A nullable column that a file lacks reads as nulls, so a
table can gain one without its files being written again.
"""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import CorpusmillError, LostFile
from corpusmill.store import fresh_rows
from corpusmill.store.bounded_cache import BoundedCache
from corpusmill.store.checked_file import footer_span, open_checked
from corpusmill.store.checksums import DamagedFile
from corpusmill.store.storage import Span, Storage
from corpusmill.store.table import FIRST_KEYS, DataFile, Key, Table

Names = Sequence[str] | None

_FOOTERS_BYTES = 96 << 20
_CHUNK_BYTES, _SCHEMA_GROUPS = 650, 8
"""What Arrow holds for a column of a row group, and as many row groups as the schema weighs."""
_footers = BoundedCache(_FOOTERS_BYTES)


class Mask(Protocol):
    """Leaves out or alters the rows that an answer must not show."""

    def needs(self, table: Table) -> Names:
        """The columns that it looks at. None if it leaves the table as it is."""

    def apply(self, table: Table, part: str, rows: pa.Table, numbers: Array) -> pa.Table:
        """`numbers` are the places of the rows in their file."""

    def as_stored(self) -> "Mask":
        """The mask for showing tables one by one, where no other table says which rows count."""


@dataclass(frozen=True)
class _Footer:
    metadata: pq.FileMetaData
    first_keys: list[Key]
    group_rows: int
    schema: pa.Schema
    names: frozenset[str]

    @property
    def nbytes(self) -> int:
        """In memory. The largest count as less, or they would be read again for each row group."""
        chunks = (self.metadata.num_row_groups + _SCHEMA_GROUPS) * self.metadata.num_columns
        return min(_CHUNK_BYTES * chunks, _FOOTERS_BYTES // 4)


@contextmanager
def _opened(
    storage: Storage, file: DataFile, needed: Callable[[], Iterable[Span]]
) -> Iterator[pa.NativeFile]:
    try:
        with open_checked(storage, file, needed) as source:
            yield source
    except (OSError, pa.ArrowInvalid) as error:
        start, cause = f"cannot read {storage.location}/{file.path}", str(error).strip()
        if isinstance(error, FileNotFoundError):
            raise LostFile(f"{start}: it is missing. {storage.how_to_mend()}") from None
        if isinstance(error, DamagedFile):
            raise LostFile(f"{start}: it is damaged: {cause}. {storage.how_to_mend()}") from None
        raise CorpusmillError(f"{start}: {cause}") from None


def forget_footers() -> None:
    _footers.clear()


def _read_footer(storage: Storage, file: DataFile) -> _Footer:
    with _opened(storage, file, partial(footer_span, file)) as source:
        parquet = pq.ParquetFile(source, pre_buffer=False)
        # `metadata.schema` would make a cycle, and the footer would outlive its place in the cache.
        metadata, schema = parquet.metadata, parquet.schema_arrow
    keys = [tuple(key) for key in json.loads(metadata.metadata[FIRST_KEYS.encode()])]
    return _Footer(metadata, keys, metadata.row_group(0).num_rows, schema, frozenset(schema.names))


@dataclass(frozen=True)
class StoredTable:
    """The files of one table, or of one part of it.

    A mask applies to what is scanned. It does not to `rows`, nor to what is read by its number.
    """

    storage: Storage
    table: Table
    files: tuple[DataFile, ...]
    mask: Mask | None = None

    @property
    def rows(self) -> int:
        return sum(file.rows for file in self.files)

    def only(self, files: Iterable[DataFile]) -> "StoredTable":
        return replace(self, files=tuple(files))

    def each_file(self) -> list["StoredTable"]:
        """A table of each single file, as the items of a step that maps over files."""
        return [self.only([file]) for file in self.files]

    def unmasked(self) -> "StoredTable":
        return replace(self, mask=None) if self.mask else self

    def visible_rows(self) -> int:
        return sum(map(len, self.batches(self.table.key))) if self.mask else self.rows

    def part(self, label: object) -> "StoredTable":
        return self.only(file for file in self.files if file.part == str(label))

    def batches(self, columns: Names = None, groups_at_once: int = 1) -> Iterator[pa.Table]:
        """Every row, so many row groups at a time."""
        for file in self.files:
            groups = range(len(self._footer(file).first_keys))
            for first in groups[::groups_at_once]:
                some = list(groups[first : first + groups_at_once])
                if len(rows := self.groups(file, some, columns)):
                    yield rows

    def read(self, columns: Names = None) -> pa.Table:
        return self._concat(self.batches(columns, groups_at_once=1 << 10), columns)

    def stored_schema(self) -> pa.Schema:
        """The declared columns, and any more that the first file has."""
        if not self.files:
            return self.table.schema
        file = self.files[0]
        schema = self._footer(file).schema
        for place, field in self._lacking(file):
            schema = schema.insert(place, field)
        return schema

    def labelled_schema(self) -> pa.Schema:
        """The columns as stored, after one for the part if the table has parts."""
        label = [pa.field(self.table.part, pa.string(), False)] if self.table.part else []
        return pa.schema([*label, *self.stored_schema()])

    def labelled_batches(self) -> Iterator[pa.Table]:
        schema = self.labelled_schema()
        for file in self.files:
            for rows in self.only([file]).batches():
                label = [pa.repeat(file.part, len(rows))] if self.table.part else []
                yield pa.Table.from_arrays([*label, *rows.columns], schema=schema)

    def array(self, name: str) -> Array:
        return to_numpy(self.read([name])[name])

    def sum(self, name: str, power: int = 1) -> float:
        """Sum a numeric column, or its squares."""
        return sum((to_numpy(rows[0]) ** power).sum().item() for rows in self.batches([name]))

    def slice(self, start: int, stop: int, columns: Names = None) -> pa.Table:
        """Rows by number, reading only the row groups that hold them."""
        chunks = []
        for file in self.files:
            low, high = max(start, 0), min(stop, file.rows)
            if low < high:
                size = self._footer(file).group_rows
                numbers = list(range(low // size, (high - 1) // size + 1))
                rows = self._rows(file, numbers, columns)
                chunks.append(rows.slice(low % size, high - low))
            start, stop = start - file.rows, stop - file.rows
        return self._concat(chunks, columns)

    def values(self, name: str, rows: Array) -> list[Any]:
        """One column at the given row numbers, reading each row group once."""
        found: list[Any] = [None] * len(rows)
        start = 0
        for file in self.files:
            wanted: dict[int, list[int]] = defaultdict(list)
            for at in np.flatnonzero((rows >= start) & (rows < start + file.rows)).tolist():
                wanted[int(rows[at] - start) // self._footer(file).group_rows].append(at)
            groups = self.unmasked()._groups(file, wanted, [name])
            for places, group in zip(wanted.values(), groups, strict=False):
                cells, size = group[name], self._footer(file).group_rows
                for at in places:
                    found[at] = cells[int(rows[at] - start) % size].as_py()
            start += file.rows
        return found

    def scan(self, low: Key, high: Key, columns: Names = None) -> Iterator[pa.Table]:
        """Rows whose key starts with something from `low` to `high`, both included."""
        width = len(low)
        names = self.table.key[:width]
        wanted = None if columns is None else list(dict.fromkeys([*names, *columns]))
        for file, pairs in groupby(self.groups_between(low, high), itemgetter(0)):
            for group in self._groups(file, map(itemgetter(1), pairs), wanted):
                start, stop = _span(group, names, low, high)
                if start < stop:
                    yield group.slice(start, stop - start)

    def groups_between(self, low: Key, high: Key) -> Iterator[tuple[DataFile, int]]:
        """The row groups that may hold such rows."""
        start = itemgetter(slice(len(low)))
        for file in self.files_between(low, high):
            firsts = self._footer(file).first_keys
            begin = max(bisect_left(firsts, low, key=start) - 1, 0)
            yield from ((file, n) for n in range(begin, bisect_right(firsts, high, key=start)))

    def files_between(self, low: Key, high: Key) -> list[DataFile]:
        width = len(low)
        return [f for f in self.files if f.last[:width] >= low and f.first[:width] <= high]

    def first_keys(self, file: DataFile) -> list[Key]:
        """The key with which each row group starts."""
        return self._footer(file).first_keys

    def row_numbers(self, file: DataFile, groups: list[int], rows: int) -> Array:
        """The places in their file of the rows of some groups, which are so many."""
        size = self._footer(file).group_rows
        return (np.array(groups)[:, None] * size + np.arange(size)).ravel()[:rows]

    def footer(self, file: DataFile) -> pq.FileMetaData:
        return self._footer(file).metadata

    def group(self, file: DataFile, number: int, columns: Names = None) -> pa.Table:
        return self._rows(file, [number], columns)

    def groups(self, file: DataFile, numbers: list[int], columns: Names = None) -> pa.Table:
        if self.mask is None:
            return self._rows(file, numbers, columns)
        needed = self.mask.needs(self.table) or ()
        wanted = None if columns is None else list(dict.fromkeys([*columns, *needed]))
        rows = self._rows(file, numbers, wanted)
        places = self.row_numbers(file, numbers, len(rows))
        rows = self.mask.apply(self.table, file.part, rows, places)
        return rows if columns is None else rows.select(columns)

    def groups_near(self, keys: Array) -> Iterator[tuple[DataFile, int]]:
        """The row groups that may hold one of these sorted values of the first key column."""
        for file in self.files:
            if np.searchsorted(keys, file.first[0]) == np.searchsorted(keys, file.last[0], "right"):
                continue
            lows = [key[0] for key in self._footer(file).first_keys]
            highs = [*lows[1:], file.last[0]]
            holding = np.searchsorted(keys, lows) < np.searchsorted(keys, highs, "right")
            yield from ((file, number) for number in np.flatnonzero(holding).tolist())

    def scan_near(self, keys: Array) -> Iterator[pa.Table]:
        """Read the whole of each row group that `groups_near` names."""
        for file, pairs in groupby(self.groups_near(keys), itemgetter(0)):
            yield from self._groups(file, map(itemgetter(1), pairs), None)

    def lookup(self, *key: Any, columns: Names = None) -> list[dict[str, Any]]:
        """The rows whose key starts with these values."""
        return [row for rows in self.scan(key, key, columns) for row in rows.to_pylist()]

    def _footer(self, file: DataFile) -> _Footer:
        return _footers.keep((self.storage, file), _read_footer, self.storage, file)

    def _groups(self, file: DataFile, groups: Iterable[int], columns: Names) -> Iterator[pa.Table]:
        for group in groups:
            if len(rows := self.groups(file, [group], columns)):
                yield rows

    def _lacking(self, file: DataFile) -> list[tuple[int, pa.Field]]:
        """The declared columns that a file does not have, each with its place."""
        names = self._footer(file).names
        declared = enumerate(self.table.columns)
        return [(at, field) for at, field in declared if field.nullable and field.name not in names]

    def _rows(self, file: DataFile, groups: list[int], columns: Names) -> pa.Table:
        if (fresh := fresh_rows.of_file(file.path)) is not None:
            size = self._footer(file).group_rows
            rows = pa.concat_tables(fresh.slice(group * size, size) for group in groups)
            return rows if columns is None else rows.select(columns)
        metadata = self._footer(file).metadata
        with _opened(self.storage, file, partial(_chunks, metadata, groups, columns)) as source:
            parquet = pq.ParquetFile(source, metadata=metadata, pre_buffer=False)
            return self._decode(parquet, file, groups, columns)

    def _decode(
        self, parquet: pq.ParquetFile, file: DataFile, groups: list[int], columns: Names
    ) -> pa.Table:
        rows = parquet.read_row_groups(groups, columns, use_threads=False)
        lacking = [(at, f) for at, f in self._lacking(file) if columns is None or f.name in columns]
        for place, field in lacking:
            at = place if columns is None else rows.num_columns
            rows = rows.add_column(at, field, pa.nulls(len(rows), field.type))
        return rows.select(columns) if lacking and columns else rows

    def _concat(self, chunks: Iterable[pa.Table], columns: Names) -> pa.Table:
        if found := list(chunks):
            return pa.concat_tables(found)
        empty = pa.Table.from_batches([], self.only(()).stored_schema())
        return empty if columns is None else empty.select(columns)


def _chunks(metadata: pq.FileMetaData, groups: list[int], columns: Names) -> Iterator[Span]:
    """Where these columns of these row groups lie."""
    for group in map(metadata.row_group, groups):
        for chunk in map(group.column, range(group.num_columns)):
            path = chunk.path_in_schema
            if columns is None or any(f"{path}.".startswith(f"{name}.") for name in columns):
                start = chunk.dictionary_page_offset or chunk.data_page_offset
                yield start, start + chunk.total_compressed_size


def _span(rows: pa.Table, names: Sequence[str], low: Key, high: Key) -> tuple[int, int]:
    cells = [rows[name] for name in names]

    def key(at: int) -> Key:
        return tuple(cell[at].as_py() for cell in cells)

    places = range(len(rows))
    return bisect_left(places, low, key=key), bisect_right(places, high, key=key)
