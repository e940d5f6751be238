"""The rows of a Parquet or Arrow file, as its table has them. Documents and links both use it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import Array, contiguous, map_leaves, to_arrow
from corpusmill.ingest.files.streams import CHUNK_BYTES, seekable
from corpusmill.ingest.files.table_details import kept_rows, partition_of
from corpusmill.ingest.formats.reading import Reading

Choose = Callable[[pa.Schema], list[str]]
"""Picks the columns to read."""

_BATCH_BYTES = 4 * CHUNK_BYTES


@dataclass(frozen=True)
class Batch:
    positions: Array
    """The number of each row in its file, from 1."""
    rows: pa.Table


def parquet_batches(reading: Reading, choose: Choose, most_rows: int) -> Iterator[Batch]:
    """A row group belongs to the split in which it starts. Damage raises OSError."""
    split, start = reading.split, 0
    try:
        parquet = pq.ParquetFile(
            seekable(reading),
            buffer_size=CHUNK_BYTES,
            pre_buffer=False,
            coerce_int96_timestamp_unit="us",
        )
        table = _Table(reading, _with_instants(parquet), choose)
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            offset = group.column(0).data_page_offset
            if offset < split.start or (split.stop is not None and offset >= split.stop):
                start += group.num_rows
                continue
            size = _rows_at_once(group.num_rows, group.total_byte_size, most_rows)
            for batch in parquet.iter_batches(size, [number], table.stored, use_threads=False):
                yield table.batch(start, batch)
                start += len(batch)
    except pa.ArrowException as error:
        raise OSError(str(error)) from None


def arrow_batches(reading: Reading, choose: Choose, most_rows: int) -> Iterator[Batch]:
    """Read an Arrow stream, as Hugging Face's `datasets` saves it, or a Feather file."""
    start = 0
    try:
        if reading.stream.peek(6).startswith(b"ARROW1"):
            reader = pa.ipc.open_file(seekable(reading))
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = reader = pa.ipc.open_stream(reading.stream)
        table = _Table(reading, reader.schema, choose)
        for whole in batches:
            whole.validate()
            size = _rows_at_once(len(whole), whole.nbytes, most_rows)
            for first in range(0, len(whole), size):
                yield table.batch(start + first, whole.slice(first, size))
            start += len(whole)
    except pa.ArrowException as error:
        raise OSError(str(error)) from None


def _rows_at_once(rows: int, size_bytes: int, most_rows: int) -> int:
    return min(max(_BATCH_BYTES * rows // (size_bytes + 1), 1), most_rows)


def _with_instants(parquet: pq.ParquetFile) -> pa.Schema:
    """Spark and Hive write instants as INT96, which Arrow takes for times without a zone."""
    paths = [leaf.path + "." for leaf in parquet.schema if leaf.physical_type == "INT96"]

    def in_utc(kind: pa.DataType) -> pa.DataType:
        return pa.timestamp("us", "UTC") if pa.types.is_timestamp(kind) else kind

    columns = (
        column.with_type(map_leaves(column.type, in_utc))
        if any(path.startswith(f"{column.name}.") for path in paths)
        else column
        for column in parquet.schema_arrow
    )
    return pa.schema(columns, parquet.schema_arrow.metadata)


class _Table:
    """What the table around a file adds: partition values, other names, and deleted rows."""

    def __init__(self, reading: Reading, schema: pa.Schema, choose: Choose) -> None:
        file = reading.split.file
        self._names, self._kept = file.detail("names"), kept_rows(file)
        self._first_position = (file.detail("rows_before") or 0) + 1
        self._partition = partition_of(file)
        last_of_name = {column.name: column for column in schema}
        shown = [c for c in last_of_name.values() if not self._names or c.name in self._names]
        self._stored = {self._renamed(column).name: column for column in shown}
        columns = list(map(self._renamed, shown))
        columns += [c for c in self._partition.schema if c.name not in self._stored]
        every = pa.schema(columns, schema.metadata)
        self._chosen = pa.schema(map(every.field, choose(every)))

    @property
    def stored(self) -> list[str]:
        """The columns to read. Without any, the rows could not be counted."""
        names = [name for name in self._chosen.names if name in self._stored]
        return [self._stored[name].name for name in names or list(self._stored)[:1]]

    def batch(self, start: int, stored: pa.RecordBatch) -> Batch:
        by_name = dict(zip(stored.schema.names, stored.columns, strict=True))
        columns = []
        for column in self._chosen:
            if source := self._stored.get(column.name):
                values = by_name[source.name]
                if values.type != column.type:
                    values = values.cast(source.type).view(column.type)
                columns.append(values)
            else:
                columns.append(pa.repeat(contiguous(self._partition[column.name])[0], len(stored)))
        rows, numbers = pa.table(columns, self._chosen), start + np.arange(len(stored))
        if self._kept is not None:
            kept = self._kept.take(numbers, mode="clip")
            rows, numbers = rows.filter(to_arrow(kept)), numbers[kept]
        return Batch(self._first_position + numbers, rows)

    def _renamed(self, column: pa.Field) -> pa.Field:
        if not self._names:
            return column
        kind = column.type
        if pa.types.is_struct(kind):
            kind = pa.struct(map(self._renamed, kind))
        elif pa.types.is_map(kind):
            kind = pa.map_(self._renamed(kind.key_field), self._renamed(kind.item_field))
        elif pa.types.is_list(kind):
            kind = pa.list_(self._renamed(kind.value_field))
        return column.with_name(self._names.get(column.name, column.name)).with_type(kind)
