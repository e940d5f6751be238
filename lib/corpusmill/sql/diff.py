"""The documents that differ between two snapshots. Only segments that differ are read."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa

from corpusmill.arrays import to_arrow
from corpusmill.corpus.kept import kept_tables
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, DROPPED, LIVE
from corpusmill.io.exports import ExportFormat
from corpusmill.pipeline.views import Decoded
from corpusmill.sql.query import batches_of, connect
from corpusmill.store.concurrency import read_each
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables

KINDS = ("added", "changed", "removed")

Changes = Iterator[tuple[str, str]]
"""Kinds with ids, in the order of KINDS and then of ids."""

_SEGMENTS_AT_ONCE = 16
_SCHEMA = pa.schema(
    {"id": pa.string(), "digest": pa.int64(), "title": pa.string(), "is_shown": pa.bool_()}
)
_QUERY = """
    SELECT CASE WHEN a.id IS NULL THEN 0 WHEN b.id IS NULL THEN 2 ELSE 1 END AS kind,
        coalesce(a.id, b.id) AS id
    FROM earlier a FULL JOIN later b ON a.id = b.id
    WHERE b.id IS NULL
        OR b.is_shown AND (a.id IS NULL OR a.digest <> b.digest OR a.title <> b.title)
    ORDER BY 1, 2
"""


def changes(earlier: Snapshot | None, later: Snapshot) -> Changes:
    """List what differs. A blocked document can only be removed, so that followers drop it."""
    before = kept_tables(earlier) if earlier else Tables(later.storage, ())
    sides = {"earlier": before, "later": kept_tables(later)}
    differing = {part for _, part, _ in _contents(before) ^ _contents(sides["later"])}
    with connect() as connection:
        for name, tables in sides.items():
            own = [file.part for file in tables[DOCUMENTS].files if file.part in differing]
            starts = range(0, len(own), _SEGMENTS_AT_ONCE)
            batches = [own[start : start + _SEGMENTS_AT_ONCE] for start in starts]
            connection.register(name, Decoded(_SCHEMA, batches, partial(_read, tables)))
        for rows in batches_of(connection, connection.sql(_QUERY)):
            for kind, id in zip(*rows.to_pydict().values(), strict=True):
                yield KINDS[kind], id


def _contents(tables: Tables) -> set[tuple[str, str, str]]:
    """Two snapshots that agree on these for a segment have the same documents in it."""
    files = (file for table in (DOCUMENTS, LIVE, DROPPED) for file in tables[table].files)
    return {(file.table, file.part, file.checksum) for file in files}


def _read(tables: Tables, names: list[str]) -> pa.Table:
    segments = [Segment(name, tables.part(name)) for name in names]
    return pa.concat_tables(
        rows.cast(_SCHEMA) for rows in read_each(tables.storage, _live_rows, segments)
    )


def _live_rows(segment: Segment) -> pa.Table:
    """A title counts apart from the digest, since a WAT record may have given it."""
    rows = segment[DOCUMENTS].read(["id", "title"])
    rows = rows.add_column(1, "digest", segment.content_digests())
    rows = rows.append_column("is_shown", to_arrow(segment.live()))
    return rows.filter(to_arrow(segment.unmasked().live()))


def changes_format(changes: Changes, location: str, counts: Counter[str]) -> ExportFormat:
    """One JSON object, or a line for each id. Writing it adds to `counts`."""

    def counted() -> Changes:
        for kind, id in changes:
            counts[kind] += 1
            yield kind, id

    def write(path: Path) -> None:
        as_text = _lines if location.lower().endswith((".jsonl", ".ndjson")) else _object
        with path.open("w", encoding="utf-8") as file:
            file.writelines(as_text(counted()))

    return ExportFormat("diff", write, _is_export)


def _lines(changes: Changes) -> Iterator[str]:
    return (f'{{"change": "{kind}", "id": {json.dumps(id)}}}\n' for kind, id in changes)


def _object(changes: Changes) -> Iterator[str]:
    change = next(changes, None)
    for kind in KINDS:
        yield f'{{"{kind}": [' if kind == KINDS[0] else f'\n], "{kind}": ['
        separator = "\n"
        while change and change[0] == kind:
            yield separator + json.dumps(change[1])
            separator, change = ",\n", next(changes, None)
    yield "\n]}\n"


def _is_export(file: pa.NativeFile) -> bool:
    starts = [f'{{"change": "{kind}", "id": ' for kind in KINDS] + [f'{{"{KINDS[0]}": [\n']
    return file.read(64).startswith(tuple(map(str.encode, starts)))
