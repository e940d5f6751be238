"""The fields of a snapshot: for each its name, its column in views, and its type."""

import re
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from corpusmill.arrays import map_leaves
from corpusmill.corpus.fields.stored import free_name, json_column, others_column
from corpusmill.corpus.fields.types import JSON, column_type, deserialize_type, serialize_type
from corpusmill.corpus.tables import DOCUMENTS, INTERNAL_COLUMNS, OTHER_FIELDS, OWN_NAMES, column_of
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

_UNSAFE_IN_SQL = re.compile(r"[`\"{}$\\\x00-\x1f\x7f]")


@dataclass(frozen=True)
class Field:
    name: str | None
    """As the input has it. None for the column of those that have none of their own."""
    column: str
    type: pa.DataType | None
    """None if the field is to be read as text."""
    is_in_every_document: bool = False

    @property
    def arrow(self) -> pa.Field:
        if self.name is None:
            return others_column()
        if self.type == JSON:
            return json_column(self.column)
        return pa.field(self.column, pa.string() if self.type is None else self.type)


def make_catalog(
    types: Mapping[str, pa.DataType],
    named: Collection[str],
    in_every_document: Collection[str] = (),
    has_others: bool = False,
) -> list[Json]:
    """The catalog as ingest's statistics hold it. A field that is always null is a string."""
    taken = set(OWN_NAMES)
    columns = {name: column_of(name) if name in named else _column_for(name) for name in types}
    # A contested column goes to a field that a setting names, then to one that is spelled like it.
    for name in sorted(types, key=lambda name: (name not in named, name != columns[name].lower())):
        columns[name] = free_name(columns[name], taken)
        taken.add(columns[name].lower())
    entries = []
    for name, kind in types.items():
        kind = map_leaves(column_type(kind), lambda k: pa.string() if pa.types.is_null(k) else k)
        entries.append(Field(name, columns[name], kind, name in in_every_document))
    if has_others:
        entries.append(Field(None, OTHER_FIELDS, JSON))
    return [vars(f) | {"type": b64encode(serialize_type(f.type)).decode()} for f in entries]


def _column_for(name: str) -> str:
    column = _UNSAFE_IN_SQL.sub("_", name)
    return f"field_{column}" if not column or column.lower() in OWN_NAMES else column


def fields_of(snapshot: Snapshot) -> list[Field]:
    return read_catalog(snapshot.manifest("ingest").output.stats["fields"])


def read_catalog(entries: list[Json]) -> list[Field]:
    return [Field(**e | {"type": deserialize_type(b64decode(e["type"]))}) for e in entries]


def view_columns(fields: Sequence[Field]) -> list[str]:
    """The columns of the view `documents`."""
    own = [name for name in DOCUMENTS.schema.names if name not in INTERNAL_COLUMNS]
    return own + [field.column for field in fields]


def text_field(name: str) -> Field:
    """A field that a setting has named, to be read as text under `column_of(name)`."""
    return Field(name, column_of(name), None)


def find_text_field(fields: list[Field], wanted: str) -> Field | None:
    """As `text_field`, for any field of a snapshot, in whatever letter case it is spelled."""
    if column_of(wanted) in OWN_NAMES:
        return text_field(wanted)
    matching = [f for f in fields if f.name is not None and column_of(f.name) == column_of(wanted)]
    matching.sort(key=lambda field: field.name != wanted)
    return replace(text_field(wanted), name=matching[0].name) if matching else None


def as_written(fields: Sequence[Field]) -> list[Field]:
    """The fields for JSON output. A type would make 1.0 of 1 beside 0.5, or add null members."""

    def is_exact(kind: pa.DataType) -> bool:
        may_be_widened = (pa.types.is_nested, pa.types.is_floating, pa.types.is_decimal)
        return not any(is_kind(kind) for is_kind in may_be_widened)

    return [field if is_exact(field.type) else replace(field, type=JSON) for field in fields]
