"""What a table is, and what is recorded of each of its files."""

import re
from dataclasses import dataclass, fields
from functools import lru_cache
from operator import attrgetter
from sys import intern
from types import ModuleType
from typing import Any, Literal

import pyarrow as pa

Key = tuple[Any, ...]

FIRST_KEYS = "corpusmill.first_keys"
"""Parquet metadata: a JSON list of the first key of every row group."""


def require_plain_name(what: str, name: str) -> None:
    """Names become folders of a root, and words of SQL."""
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"the name of a {what} takes a-z, 0-9 and _, and {name!r} does not")


def column(name: str, kind: pa.DataType, description: str, nullable: bool = False) -> pa.Field:
    """One column of a table."""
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
    rounded: tuple[str, ...] = ()
    """Float columns whose low bits are zero, which repay a stronger codec."""
    rebuild_gives: Literal["same rows", "other order", "other rows"] = "same rows"
    """How a fresh build compares with a refresh. `verify --rebuild` checks that."""
    grows_by_segment: bool = False
    """Whether it has rows for each segment although it is not cut by segment."""
    stores_schema: bool = False
    """Whether its files keep the Arrow schema, with the metadata of each column."""
    narrows: tuple[str, ...] = ()
    """It hides rows of these tables. A stage that reads all of them gets it too, unasked."""
    quotes_documents: bool = False
    """Whether its rows show something of their documents, so that a block must hide them."""
    optional: bool = False
    """Whether only a setting fills it. While it is empty, it is no part of any cache key."""

    def __post_init__(self) -> None:
        require_plain_name("table", self.name)

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(self.columns)


def declared_in(*modules: ModuleType) -> tuple[Table, ...]:
    """The tables that these modules name at their top level."""
    return tuple(each for m in modules for each in vars(m).values() if isinstance(each, Table))


@dataclass(frozen=True, slots=True)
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
    footer_bytes: int = 0
    """The size of its Parquet footer, if that is known, so that one read opens it."""
    origin: str = ""
    """For the links of an edge file, the location of that file."""

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "DataFile":
        return _compact(*(record.get(each.name, each.default) for each in _FIELDS))

    def __reduce__(self) -> tuple[Any, ...]:
        return _compact, _values_of(self)


_FIELDS = fields(DataFile)
_values_of = attrgetter(*(each.name for each in _FIELDS))


def _compact(table: str, part: str, *values: Any) -> DataFile:
    """The driver holds every file of a root, so files share their names and common keys."""
    path, rows, size_bytes, plain_bytes, checksum, first, last, *rest = values
    sizes, keys = (rows, size_bytes, plain_bytes), (_key(*first), _key(*last))
    return DataFile(intern(table), intern(part), path, *sizes, checksum, *keys, *rest)


@lru_cache(maxsize=1024, typed=True)
def _key(*values: Any) -> Key:
    return values
