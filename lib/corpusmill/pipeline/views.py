"""A view shows stored tables without dead rows, and with words and ids in place of codes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any

import pyarrow as pa

from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table import require_plain_name
from corpusmill.store.table_set import Tables


@dataclass(frozen=True)
class Decoded:
    """Rows that Python makes a segment at a time, for a table that only its row order decodes."""

    schema: pa.Schema
    segments: Sequence[Any]
    read: Callable[[Any], pa.Table]

    def batches(self, number: int) -> Iterator[pa.RecordBatch]:
        return iter(self.read(self.segments[number]).cast(self.schema).to_batches(1 << 16))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        every = (batch for number in range(len(self.segments)) for batch in self.batches(number))
        return pa.RecordBatchReader.from_batches(self.schema, every).__arrow_c_stream__()


@dataclass(frozen=True)
class View:
    """A name that SQL can select from."""

    name: str
    description: str
    sql: str | Callable[[Snapshot], str]
    """SQL for both DuckDB and Spark. Braces name a stored table; backticks quote a column."""
    stage: str = ""
    """The stage that must be built. A view that a stage lists need not say it."""
    decode: Callable[[Tables], Decoded] | None = None
    """A function that gives the rows that stand for its one table."""

    def __post_init__(self) -> None:
        require_plain_name("view", self.name)


def tables_in(sql: str) -> list[str]:
    return list(dict.fromkeys(name for _, name, *_ in Formatter().parse(sql) if name))


def as_stored(table: str, description: str, stage: str, columns: str = "*") -> View:
    return View(table, description, f"SELECT {columns} FROM {{{table}}}", stage)


def named_pairs(
    table: str, ends: tuple[str, str], names: str, key: str, shown: str, *more: str
) -> str:
    """SQL for a table of pairs of numbers, each of which is a `key` of `names`."""
    first, second = ends
    columns = ", ".join([f"a.{shown} AS {first}", f"b.{shown} AS {second}", *more])
    return (
        f"SELECT {columns} FROM {{{table}}} t "
        f"JOIN {{{names}}} a ON a.{key} = t.{first} JOIN {{{names}}} b ON b.{key} = t.{second}"
    )
