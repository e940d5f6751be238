"""Reading `documents` with the fields of a catalog, whatever columns each segment has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus.fields.catalog import Field, read_catalog
from corpusmill.corpus.fields.json_values import as_text, json_texts
from corpusmill.corpus.fields.stored import Cells, as_objects, cells_in, field_columns, field_in
from corpusmill.corpus.fields.types import JSON
from corpusmill.corpus.lines import without_masked_lines
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.store.reader import Names, StoredTable
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables


@dataclass(frozen=True)
class Documents(StoredTable):
    """`documents` with a column for each of `fields`. Only the columns asked for are read.

    A type holds the values of live rows. Where it is not the stored one, other rows read as null.
    """

    fields: tuple[Field, ...] = ()
    live_files: dict[str, DataFile] = field(default_factory=dict, compare=False)

    def stored_schema(self) -> pa.Schema:
        return pa.schema([*DOCUMENTS.columns, *(each.arrow for each in self.fields)])

    def _decode(
        self, parquet: pq.ParquetFile, file: DataFile, groups: list[int], columns: Names
    ) -> pa.Table:
        names = self.stored_schema().names if columns is None else columns
        wanted = [each for each in self.fields if each.column in names]
        declared = DOCUMENTS.schema.names
        own = [name for name in names if name in declared]
        if not wanted:
            return self._own_columns(parquet, file, groups, own)
        rows = self._own_columns(parquet, file, groups, own or ["row"])
        stored = self._stored_cells(parquet, groups, wanted)
        for each in wanted:
            if each.name is None:
                values = self._others(stored, len(rows))
            else:
                cells = [c for c in stored if c.name == each.name]
                cells += [_member(c, each.name) for c in stored if c.name is None]
                values = self._column(each, cells, file, groups, len(rows))
            rows = rows.append_column(each.arrow, values)
        return rows.select(names)

    def _own_columns(
        self, parquet: pq.ParquetFile, file: DataFile, groups: list[int], names: list[str]
    ) -> pa.Table:
        """A column of ours is null in a segment that stores a field under its name."""
        rows = super()._decode(parquet, file, groups, names)
        for column in field_columns(rows.schema):
            ours = DOCUMENTS.schema.field(column.name)
            at = rows.schema.get_field_index(column.name)
            rows = rows.set_column(at, ours, pa.nulls(len(rows), ours.type))
        return rows

    def _stored_cells(
        self, parquet: pq.ParquetFile, groups: list[int], wanted: list[Field]
    ) -> list[Cells]:
        """The columns that may hold the wanted fields."""
        with_columns = [each.name for each in self.fields if each.name is not None]
        names = {each.name for each in wanted}

        def is_needed(name: str | None) -> bool:
            return name is None or name in names or (None in names and name not in with_columns)

        stored = field_columns(parquet.schema_arrow)
        needed = [column.name for column in stored if is_needed(field_in(column, with_columns))]
        rows = parquet.read_row_groups(groups, needed, use_threads=False)
        return [_Parsed.of(c) if c.name is None else c for c in cells_in(rows, with_columns)]

    def _column(
        self, wanted: Field, every: list[Cells], file: DataFile, groups: list[int], rows: int
    ) -> pa.Array:
        kind, is_json = wanted.arrow.type, wanted.type == JSON
        if len(every) == 1 and (every[0].is_json, every[0].values.type) == (is_json, kind):
            return every[0].values
        kept = np.ones(rows, bool)
        if wanted.type is not None and not is_json:
            live = _live(StoredTable(self.storage, LIVE, (self.live_files[file.part],)))
            kept = live[self.row_numbers(file, groups, rows)]
        of_kept_rows = (cells.among(kept) for cells in every)
        present = [cells for cells in of_kept_rows if len(cells.rows)]
        if not present:
            return pa.nulls(rows, kind)
        values = pa.concat_arrays([_converted(cells, wanted) for cells in present])
        return Cells(wanted.name, np.concatenate([c.rows for c in present]), values).dense(rows)

    def _others(self, stored: list[Cells], rows: int) -> pa.Array:
        with_columns = {each.name for each in self.fields if each.name is not None}
        left = [_without(c, with_columns) if c.name is None else c for c in stored]
        return as_objects([cells for cells in left if cells.name not in with_columns], rows)


@dataclass(frozen=True)
class _Parsed(Cells):
    """JSON objects that are parsed once for all the fields that are sought in them."""

    objects: Sequence[Any] = ()

    @classmethod
    def of(cls, cells: Cells) -> "_Parsed":
        return cls(None, cells.rows, cells.values, True, cells.as_python())

    def as_python(self) -> list[Any]:
        return list(self.objects)


def _member(objects: Cells, name: str) -> Cells:
    values = (each and each.get(name) for each in objects.as_python())
    return Cells(name, objects.rows, json_texts(values), is_json=True)


def _without(objects: Cells, names: set[str]) -> Cells:
    left = [
        {k: v for k, v in (each or {}).items() if k not in names} for each in objects.as_python()
    ]
    return _Parsed(None, objects.rows, objects.values, True, left)


def _converted(cells: Cells, wanted: Field) -> pa.Array:
    if wanted.type is None:
        return pa.array(list(map(as_text, cells.as_python())), pa.string())
    if wanted.type == JSON:
        return cells.as_json().values
    if cells.is_json:
        return pa.array(cells.as_python(), wanted.type)
    return cells.values.cast(wanted.type)


@lru_cache(maxsize=8)
def _live(live: StoredTable) -> Array:
    return Segment("", Tables(live.storage, live.files)).live()


def documents_in(tables: Tables, fields: Sequence[Field]) -> Documents:
    """`tables` has `documents`, and `live` too unless the fields are read as text."""
    stored = tables[DOCUMENTS]
    live_files = {file.part: file for file in tables.if_any(LIVE).files}
    by_column = {each.column: each for each in fields if each.column not in DOCUMENTS.schema.names}
    added = tuple(by_column.values())
    return Documents(stored.storage, DOCUMENTS, stored.files, stored.mask, added, live_files)


def live_documents(segment: Segment, fields: Sequence[Field], columns: Names = None) -> pa.Table:
    """The live rows of a segment. If it comes with masked lines, `text` lacks them."""
    rows = documents_in(segment.tables, fields).read(columns)
    live, masked = segment.live(), segment.masked_lines()
    rows = without_masked_lines(rows, masked.filter(to_arrow(live[to_numpy(masked["row"])])))
    return rows if live.all() else rows.filter(live)


def with_catalog(stored: StoredTable, snapshot: Snapshot, seen_by: str = "ingest") -> StoredTable:
    """A table as users see it: `documents` with the snapshot's fields, and any other as it is."""
    if stored.table.name != DOCUMENTS.name or not stored.files:
        return stored
    ingest = snapshot.manifest("ingest", seen_by).output
    tables = Tables.listed(stored.storage, ingest.listing)
    return replace(documents_in(tables, read_catalog(ingest.stats["fields"])), mask=stored.mask)
