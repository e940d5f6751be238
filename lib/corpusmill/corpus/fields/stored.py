"""The columns of `documents` in which one segment stores fields."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, contiguous, map_leaves, to_arrow, to_numpy
from corpusmill.corpus.fields.json_values import json_texts, json_values, parse_json
from corpusmill.corpus.fields.types import JSON, MOST_COLUMNS, column_type, type_of_values
from corpusmill.corpus.tables import DOCUMENTS, OTHER_FIELDS, column_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.table import Table

_NAME, _IS_JSON = b"corpusmill.field", b"corpusmill.json"
"""The keys in a column's metadata."""
_MOST_TYPES = 8
"""A field with more types in one segment is stored as JSON."""
_LEAST_SHARE = 0.01
"""Of too many fields, only those that this share of the rows has get columns."""


@dataclass(frozen=True)
class Cells:
    """The values that some rows have in one field, all of one type."""

    name: str | None
    """None for JSON objects, each of the fields that a row has outside the columns."""
    rows: Array
    values: pa.Array
    is_json: bool = False

    @classmethod
    def of_values(cls, name: str, rows: Array, values: Sequence[Any]) -> "Cells":
        kind = column_type(type_of_values(values, exact=True))
        if kind != JSON:
            with suppress(UnicodeEncodeError):  # half a surrogate pair
                return cls(name, rows, pa.array(values, kind))
        return cls(name, rows, json_texts(values), is_json=True)

    def as_python(self) -> list[Any]:
        return parse_json(self.values) if self.is_json else json_values(self.values)

    def as_json(self) -> "Cells":
        if self.is_json:
            return self
        return replace(self, values=json_texts(self.as_python()), is_json=True)

    def among(self, kept: Array) -> "Cells":
        """The cells of the kept rows that are not null."""
        wanted = kept[self.rows] & to_numpy(self.values.is_valid())
        return replace(self, rows=self.rows[wanted], values=self.values.filter(to_arrow(wanted)))

    def dense(self, rows: int) -> pa.Array:
        """A value for each of so many rows."""
        places = np.full(rows, -1)
        places[self.rows] = np.arange(len(self.rows))
        if np.array_equal(places, np.arange(len(self.values))):
            return self.values
        return self.values.take(pa.array(places, mask=places < 0))


def json_column(name: str) -> pa.Field:
    """A column of JSON texts. The mark lasts in Parquet, so that an export reads back as it was."""
    return pa.field(name, pa.string(), metadata={_IS_JSON: b"true"})


def holds_json(column: pa.Field) -> bool:
    return _IS_JSON in (column.metadata or {})


def others_column() -> pa.Field:
    """The column of the fields that have none of their own."""
    return pa.field(OTHER_FIELDS, pa.string(), metadata={_IS_JSON: b"fields"})


def holds_others(column: pa.Field) -> bool:
    return (column.metadata or {}).get(_IS_JSON) == b"fields"


def field_columns(schema: pa.Schema) -> list[pa.Field]:
    """The columns that store fields. In an older segment, one may be named like one of ours."""
    own = {column.name: column.type for column in DOCUMENTS.columns}
    return [c for c in schema if c.type != own.get(c.name) or _NAME in (c.metadata or {})]


def field_in(column: pa.Field, named: Collection[str]) -> str | None:
    """The field that a column stores. One of format 1 is known by the setting that named it."""
    if _NAME in (column.metadata or {}):
        return column.metadata[_NAME].decode()
    if holds_others(column):
        return None
    stored_as = column_of(column.name)
    return next((name for name in named if column_of(name) == stored_as), column.name)


def cells_in(documents: pa.Table, named: Collection[str]) -> Iterator[Cells]:
    for column in field_columns(documents.schema):
        values = contiguous(documents[column.name]).cast(map_leaves(column.type, lambda leaf: leaf))
        yield Cells(field_in(column, named), np.arange(len(values)), values, holds_json(column))


def kept_cells(documents: StoredTable, kept: Array, named: Collection[str]) -> Iterator[Cells]:
    """The fields of some rows of a segment. One that only other rows have leaves no trace."""
    columns = [column.name for column in field_columns(documents.stored_schema())]
    for cells in cells_in(documents.read(columns), named):
        left = cells.among(kept)
        if len(left.rows) or cells.values.null_count == len(cells.values):
            yield left


def with_own_columns(counts: Mapping[str, int], rows: int, named: Collection[str]) -> list[str]:
    """The fields that get columns: all, or if they are too many, the named and the commonest."""
    if len(counts) <= MOST_COLUMNS:
        return list(counts)
    common = [name for name, count in counts.items() if count >= rows * _LEAST_SHARE]
    common.sort(key=lambda name: -counts[name])
    chosen = {*named, *common[:MOST_COLUMNS]}
    return [name for name in counts if name in chosen]


def with_fields(
    documents: dict[str, Any], every: Sequence[Cells], named: Collection[str]
) -> tuple[Table, dict[str, Any]]:
    """The table of a segment's documents, and its columns: those given, then the fields'."""
    rows = len(documents["row"])
    by_name: dict[str | None, list[Cells]] = defaultdict(list)
    counts = Counter[str](dict.fromkeys(named, 0))
    for cells in every:
        by_name[cells.name].append(cells)
        if cells.name is not None:
            counts[cells.name] += len(cells.values) - cells.values.null_count
    declared, columns = list(DOCUMENTS.columns), dict(documents)
    for name in with_own_columns(counts, rows, named):
        for cells in _one_of_each_type(by_name.pop(name, [])):
            metadata = {_NAME: name.encode()} | ({_IS_JSON: b"true"} if cells.is_json else {})
            stored_name = free_name(column_of(name) or "field_", columns)
            declared.append(pa.field(stored_name, cells.values.type, metadata=metadata))
            columns[stored_name] = cells.dense(rows)
    if by_name:
        declared.append(others_column())
        columns[OTHER_FIELDS] = as_objects([c for some in by_name.values() for c in some], rows)
    return documents_table(declared), columns


def documents_table(columns: Sequence[pa.Field]) -> Table:
    has_fields = len(columns) > len(DOCUMENTS.columns)
    return replace(DOCUMENTS, columns=tuple(columns), stores_schema=has_fields)


def free_name(name: str, taken: Collection[str]) -> str:
    """Number a name until it is free. `taken` is in lower case, since SQL ignores case."""
    free, number = name, 1
    while free.lower() in taken:
        number += 1
        free = f"{name}_{number}"
    return free


def _one_of_each_type(some: list[Cells]) -> Iterator[Cells]:
    def grouped(every: list[Cells]) -> list[list[Cells]]:
        groups = defaultdict(list)
        for cells in every:
            groups[cells.is_json, cells.values.type].append(cells)
        return list(groups.values())

    groups = grouped([c for c in some if not pa.types.is_null(c.values.type)] or some)
    if len(groups) > _MOST_TYPES:
        groups = grouped([cells.as_json() for cells in some])
    for group in groups:
        rows = np.concatenate([cells.rows for cells in group])
        yield replace(group[0], rows=rows, values=pa.concat_arrays([c.values for c in group]))


def as_objects(every: Sequence[Cells], rows: int) -> pa.Array:
    """For each row, a JSON object of its values among these cells; null if it has none."""
    objects: list[dict[str, Any]] = [{} for _ in range(rows)]
    for cells in every:
        for row, value in zip(cells.rows.tolist(), cells.as_python(), strict=True):
            if value is not None:
                objects[row].update(value if cells.name is None else {cells.name: value})
    return json_texts(each or None for each in objects)
