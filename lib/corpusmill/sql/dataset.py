"""A stored table as an Arrow dataset that reads through the checked reader.

DuckDB tells a dataset which columns and rows it wants. Arrow's own datasets would then read the
files without checking them.
"""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.dataset as ds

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
        """Each core decodes ahead of the query, by one run of row groups."""
        runs, cores = self._runs(), pa.cpu_count()
        with ThreadPoolExecutor(cores) as threads:
            ahead = deque(threads.submit(self._read, *run) for run in islice(runs, cores))
            while ahead:
                rows = ahead.popleft().result()
                ahead.extend(threads.submit(self._read, *run) for run in islice(runs, 1))
                yield from rows.to_batches()

    def _runs(self) -> Iterator[tuple[DataFile, list[int]]]:
        for file in self.stored.files:
            groups = self._groups(file)
            group_bytes = file.plain_bytes // self.stored.footer(file).num_row_groups
            step = max(_BYTES_AT_ONCE // max(group_bytes, 1), 1)
            for first in range(0, len(groups), step):
                yield file, groups[first : first + step]

    def _groups(self, file: DataFile) -> list[int]:
        """The row groups that the statistics in the footer do not rule out."""
        footer, table = self.stored.footer(file), self.stored.table
        if not any(map(self._is_tested, table.key[:1])):
            return list(range(footer.num_row_groups))
        sink = pa.BufferOutputStream()
        footer.write_metadata_file(sink)
        fragment = ds.ParquetFileFormat().make_fragment(sink.getvalue())
        return [group.id for group in fragment.subset(self.condition, self.schema).row_groups]

    def _read(self, file: DataFile, groups: list[int]) -> pa.Table:
        part = self.stored.table.part
        needed = [n for n in self.schema.names if n in self.columns or self._is_tested(n)]
        rows = self.stored.groups(file, groups, [name for name in needed if name != part])
        if part in needed:
            rows = rows.append_column(self.schema.field(part), pa.repeat(file.part, len(rows)))
        if self.condition is not None:
            rows = rows.filter(self.condition)
        return rows.select(self.columns)

    def _is_tested(self, name: str) -> bool:
        """Arrow does not list the columns of a condition. One too many does no harm."""
        return self.condition is not None and name in str(self.condition)
