"""A stored table as an Arrow dataset that reads through the checked reader.

DuckDB tells a dataset which columns and rows it wants. Arrow's own datasets would then read the
files without checking them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from corpusmill.io.read_ahead import read_ahead, threads_for
from corpusmill.store.reader import StoredTable
from corpusmill.store.table import DataFile

_BYTES_AT_ONCE = 4 << 20
"""Small row groups are read together up to this decoded size, to repay opening their file."""


class CheckedDataset(ds.Dataset):  # type: ignore[misc]
    """DuckDB uses only the `schema` and `scanner` of a dataset."""

    def __init__(self, stored: StoredTable) -> None:
        self._stored, self._schema = stored, stored.labelled_schema()

    @property
    def schema(self) -> pa.Schema:
        return self._schema

    def scanner(
        self, columns: list[str] | None = None, filter: ds.Expression | None = None
    ) -> "_Scanner":
        return _Scanner(self._stored, self._schema, columns or self._schema.names, filter)


@dataclass(frozen=True)
class _Scanner:
    stored: StoredTable
    schema: pa.Schema
    columns: list[str]
    condition: ds.Expression | None

    def to_reader(self) -> pa.RecordBatchReader:
        schema = pa.schema(map(self.schema.field, self.columns))
        return pa.RecordBatchReader.from_batches(schema, self._batches())

    def _batches(self) -> Iterator[pa.RecordBatch]:
        """Threads read footers and runs of row groups ahead of the query."""
        requests = threads_for(self.stored.storage.location)
        runs = chain.from_iterable(read_ahead(self._runs, self._files(), requests))
        for rows in read_ahead(self._read, runs, max(requests, pa.cpu_count())):
            yield from rows.to_batches()

    def _files(self) -> Sequence[DataFile]:
        """The files that their part and their range of keys do not rule out. None is opened."""
        files, table = self.stored.files, self.stored.table
        if self._tested.isdisjoint([table.part, *table.key[:1]]):
            return files
        every = ds.FileSystemDataset.from_paths(
            list(map(str, range(len(files)))),
            self.schema,
            ds.ParquetFileFormat(),
            fs.LocalFileSystem(),
            list(map(self._guarantee, files)),
        )
        return [files[int(fragment.path)] for fragment in every.get_fragments(self.condition)]

    def _guarantee(self, file: DataFile) -> ds.Expression:
        """What the manifest says of all rows of a file."""
        table, holds = self.stored.table, ds.scalar(True)
        if table.part in self._tested:
            holds &= ds.field(table.part) == file.part
        if table.key and table.key[0] in self._tested:
            column = self.schema.field(table.key[0])
            if not column.nullable:
                first, last = (pa.scalar(key[0], column.type) for key in (file.first, file.last))
                holds &= (ds.field(column.name) >= first) & (ds.field(column.name) <= last)
        return holds

    def _runs(self, file: DataFile) -> list[tuple[DataFile, list[int]]]:
        groups = self._groups(file)
        group_bytes = file.plain_bytes // self.stored.footer(file).num_row_groups
        step = max(_BYTES_AT_ONCE // max(group_bytes, 1), 1)
        return [(file, groups[first : first + step]) for first in range(0, len(groups), step)]

    def _groups(self, file: DataFile) -> list[int]:
        """The row groups that the statistics in the footer do not rule out."""
        footer, table = self.stored.footer(file), self.stored.table
        if self._tested.isdisjoint(table.key[:1]):
            return list(range(footer.num_row_groups))
        sink = pa.BufferOutputStream()
        footer.write_metadata_file(sink)
        fragment = ds.ParquetFileFormat().make_fragment(sink.getvalue())
        return [group.id for group in fragment.subset(self.condition, self.schema).row_groups]

    def _read(self, run: tuple[DataFile, list[int]]) -> pa.Table:
        (file, groups), part = run, self.stored.table.part
        needed = [n for n in self.schema.names if n in self.columns or n in self._tested]
        rows = self.stored.groups(file, groups, [name for name in needed if name != part])
        if part in needed:
            rows = rows.append_column(self.schema.field(part), pa.repeat(file.part, len(rows)))
        if self.condition is not None:
            rows = rows.filter(self.condition)
        return rows.select(self.columns)

    @cached_property
    def _tested(self) -> set[str]:
        """The columns of the condition, which Arrow does not list. One too many does no harm."""
        spelled = "" if self.condition is None else str(self.condition)
        return {name for name in self.schema.names if name in spelled}
