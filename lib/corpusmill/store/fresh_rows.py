"""The rows that a task has just written, kept for a next stage that would decode them at once."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

import pyarrow as pa

_MOST_BYTES = 96 << 20
"""A segment's documents and tokens. It is the room of Parquet's footers, which are few then."""


@dataclass
class _Kept:
    tables: Collection[str] = ()
    by_path: dict[str, list[pa.Table]] = field(default_factory=dict)
    size_bytes: int = 0


_kept = ContextVar[_Kept | None]("kept", default=None)


@contextmanager
def keeping_rows(tables: Collection[str]) -> Iterator[None]:
    """Within the block, files of these tables are also read from memory, as far as they fit."""
    token = _kept.set(_Kept(tables))
    try:
        yield
    finally:
        _kept.reset(token)


def keep(table: str, path: str, rows: pa.Table) -> None:
    """Note the next rows of a file. Nothing may change their buffers from here on."""
    kept = _kept.get()
    if kept is None or table not in kept.tables:
        return
    kept.size_bytes += rows.nbytes
    if kept.size_bytes <= _MOST_BYTES:
        kept.by_path.setdefault(path, []).append(rows)
    else:
        kept.by_path.pop(path, None)


def of_file(path: str) -> pa.Table | None:
    """All rows of a file, if they are kept."""
    kept = _kept.get()
    return pa.concat_tables(kept.by_path[path]) if kept and path in kept.by_path else None
