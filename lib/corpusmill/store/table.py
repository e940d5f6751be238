"""What a table is, and what is recorded of each of its files."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

Key = tuple[Any, ...]

FIRST_KEYS = "corpusmill.first_keys"
"""Parquet metadata: a JSON list of the first key of every row group."""


def column(name: str, kind: pa.DataType, description: str, nullable: bool = False) -> pa.Field:
    return pa.field(name, kind, nullable, {"description": description})


@dataclass(frozen=True)
class Table:
    """A declared Parquet table. Within one part, its files in order are sorted by `key`."""

    name: str
    description: str
    columns: tuple[pa.Field, ...]
    key: tuple[str, ...] = ()
    part: str | None = None
    """What the table is cut by. The value stands in each file's path, as in a Hive partition."""
    group_rows: int = 1 << 17
    skewed: tuple[str, ...] = ()
    """Integer columns with few values, one far the commonest, which a dictionary stores best."""

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(self.columns)


@dataclass(frozen=True)
class DataFile:
    """One immutable Parquet file, as a manifest lists it."""

    table: str
    part: str
    path: str
    rows: int
    size_bytes: int
    plain_bytes: int
    """Its size in memory."""
    checksum: str
    first: Key
    last: Key

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "DataFile":
        return cls(**{**fields, "first": tuple(fields["first"]), "last": tuple(fields["last"])})
