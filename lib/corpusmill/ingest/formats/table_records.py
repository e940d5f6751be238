"""Parquet and Arrow: a document for each row. Its other fields stay in their columns."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.corpus.fields.json_values import json_values, parse_json
from corpusmill.corpus.fields.stored import holds_json
from corpusmill.ingest.files.rejections import too_large
from corpusmill.ingest.formats.fields import FieldMap, FieldReader
from corpusmill.ingest.formats.portable import portable
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.table_files import Batch, arrow_batches, parquet_batches

_MOST_ROWS = 4096


def read_parquet(reading: Reading) -> Iterator[Record]:
    if not reading.split.start and (magic := reading.stream.peek(4)[:4]) != b"PAR1":
        return iter([Rejected(1, f"not a Parquet file (it starts with {magic!r})")])
    table = _TableReader(reading)
    return table.records(parquet_batches(reading, table.choose, _MOST_ROWS))


def read_arrow(reading: Reading) -> Iterator[Record]:
    table = _TableReader(reading)
    return table.records(arrow_batches(reading, table.choose, _MOST_ROWS))


class _TableReader:
    _fields: FieldMap

    def __init__(self, reading: Reading) -> None:
        self._settings = reading.settings
        file = replace(reading.split.file, details=None)  # batches have the partition's columns
        self._reader = FieldReader(file, reading.settings, only_named=reading.settings.typed)

    def choose(self, schema: pa.Schema) -> list[str]:
        names = [name for name in schema.names if not name.startswith("__index_level_")]  # pandas'
        self._fields = self._reader.field_map(tuple(names))
        if self._settings.keeps_every_field:
            return names
        return self._fields.used or names[:1]

    def records(self, batches: Iterator[Batch]) -> Iterator[Record]:
        most_bytes = self._settings.max_record_bytes
        for batch in batches:
            rows = portable(batch.rows)
            names = self._through_python(rows.schema)
            columns = [_python_values(rows.field(name), rows[name]) for name in names]
            typed = self._typed_fields(rows)
            for at, (position, *values) in enumerate(
                zip(batch.positions.tolist(), *columns, strict=True)
            ):
                row = dict(zip(names, values, strict=True))
                record = self._reader.document(position, row, self._fields)
                if isinstance(record, Document):
                    if len(record.text) > most_bytes:
                        record = too_large(position, self._settings)
                    elif typed.num_columns:
                        record.table_row = typed, at
                yield record

    def _through_python(self, schema: pa.Schema) -> list[str]:
        """The columns that give a part or a named field. A refusal needs all, to list them."""
        if not self._settings.typed or not self._fields.sources["text"]:
            return schema.names
        return self._fields.used

    def _typed_fields(self, rows: pa.Table) -> pa.Table:
        if not self._settings.typed:
            return pa.table({})
        names = {}
        if self._settings.keeps_every_field:
            unnamed = (c for c in rows.schema if c.name not in self._fields.named_as)
            names = {c.name: c.name for c in unnamed if not self._is_held_by_a_part(c)}
        names |= self._fields.named_as
        return rows.select(list(names)).rename_columns(list(names.values()))

    def _is_held_by_a_part(self, column: pa.Field) -> bool:
        is_text = column.type in (pa.string(), pa.null()) and not holds_json(column)
        return is_text and column.name in self._fields.as_they_stand


def _python_values(column: pa.Field, values: pa.ChunkedArray) -> list[Any]:
    if holds_json(column):
        return parse_json(values)
    try:
        return values.to_pylist(maps_as_pydicts="lossy")
    except (OverflowError, ValueError):  # a date past the year 9999
        return json_values(values)
