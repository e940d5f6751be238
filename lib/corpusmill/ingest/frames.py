"""DataFrames as input. Each is staged as Parquet for one run, and then read as a file would be.

The root remembers it as a file with a name such as `dataframe:1`, and a hash of its rows.
"""

import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from corpusmill.corpus.tables import DUPLICATES
from corpusmill.engine.dataframes import is_spark_frame, map_partitions
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile
from corpusmill.ingest.formats.portable import portable
from corpusmill.ingest.row_hashes import row_hashes
from corpusmill.ingest.source_manifest import read_source_manifest
from corpusmill.pipeline.options import FRAME
from corpusmill.store.layout import MARKER
from corpusmill.store.leases import writing
from corpusmill.store.records import create_record, fingerprint
from corpusmill.store.runs import new_run_id
from corpusmill.store.storage import Storage, storage_at
from corpusmill.store.table_set import Tables

_GROUP_BYTES = 4 << 20


@dataclass(frozen=True)
class _Part:
    name: str
    size_bytes: int
    rows: int
    row_sum: int
    """Of the hashes of its rows, which no order changes."""
    in_order: str


@dataclass(frozen=True)
class StagedFrame:
    folder: Storage
    parts: list[_Part]
    content: str
    """The same for the same rows, however they are ordered and partitioned."""

    def file(self, location: str, is_links: bool) -> SourceFile:
        format = EDGE_FORMAT if is_links else "parquet"
        rows = sum(part.rows for part in self.parts)
        return SourceFile(location, location, rows, 0, format).with_details(content=self.content)

    def files_to_open(self, file: SourceFile) -> list[SourceFile]:
        files, rows_before = [], 0
        for part in self.parts:
            stored = replace(
                file,
                size_bytes=part.size_bytes,
                endpoint=self.folder.endpoint,
                stored_at=f"{self.folder.location}/{part.name}",
            )
            files.append(stored.with_details(rows_before=rows_before, part=part.in_order))
            rows_before += part.rows
        return files


def staging_folder(root: Storage, dry_run: bool, cleanup: ExitStack) -> Storage:
    """It lasts until `cleanup` closes. A dry run writes nothing in the root."""
    if dry_run:
        return storage_at(cleanup.enter_context(tempfile.TemporaryDirectory()))
    create_record(root, MARKER, {})
    cleanup.enter_context(writing(root))
    folder = root.within(f"scratch/{new_run_id()}")
    cleanup.callback(_remove, folder)
    return folder


def _remove(folder: Storage) -> None:
    with suppress(OSError):  # what is left is gc's to remove
        folder.delete_folder("")


def stage_frame(frame: Any, folder: Storage) -> StagedFrame:
    """The rows of a Spark DataFrame are written by its own tasks."""
    if is_spark_frame(frame):
        names = frame.columns
        parts = [part for some in map_partitions(frame, partial(_write, folder)) for part in some]
    else:
        reader = _arrow_reader(frame)
        names, parts = reader.schema.names, _write(folder, reader)
    if folder.sizes([part.name for part in parts[:1]]) == [None]:
        raise InputError(f"Spark's executors do not share {folder.location} with the driver")
    rows, row_sum = sum(part.rows for part in parts), sum(part.row_sum for part in parts)
    return StagedFrame(folder, parts, fingerprint([sorted(names), rows, row_sum % (1 << 64)]))


def location_in_refresh(
    staged: StagedFrame, is_links: bool, tables: Tables, generation: int
) -> str:
    """Where the root has these rows already, unless later ones replaced some; else a new name."""
    entries = list(read_source_manifest(tables).values())
    same = [e for e in entries if e.file == staged.file(e.file.location, is_links)]
    if same:
        latest = max(same, key=lambda entry: entry.generation or 0)
        is_newest = all((e.generation or 0) <= (latest.generation or 0) for e in entries)
        if is_newest or not _has_replaced_rows(tables, latest.file.location):
            return latest.file.location
    return f"{FRAME}{'links-' if is_links else ''}{generation}-{staged.content[:8]}"


def _has_replaced_rows(tables: Tables, location: str) -> bool:
    is_replaced = (pc.field("file") == location) & (pc.field("reason") == "id")
    return any(
        len(rows.filter(is_replaced)) for rows in tables[DUPLICATES].batches(["file", "reason"])
    )


def _arrow_reader(frame: Any) -> pa.RecordBatchReader:
    if type(frame).__module__.partition(".")[0] == "pandas":
        from corpusmill.ingest.formats.pandas_frames import from_pandas  # pandas is slow to load

        frame = from_pandas(frame)
    return pa.RecordBatchReader.from_stream(frame)


def _write(folder: Storage, batches: Iterable[pa.RecordBatch]) -> list[_Part]:
    groups = (portable(pa.table(group)) for batch in batches for group in _row_groups(batch))
    return [_write_part(folder, *some) for some in groupby(groups, lambda rows: rows.schema)]


def _row_groups(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    size = max(_GROUP_BYTES * len(batch) // (batch.nbytes + 1), 1)
    return (batch.slice(start, size) for start in range(0, len(batch), size))


def _write_part(folder: Storage, schema: pa.Schema, groups: Iterable[pa.Table]) -> _Part:
    name, in_order, rows, row_sum = f"{uuid.uuid4().hex}.parquet", xxhash.xxh3_64(), 0, 0
    with (
        folder.write(name, durable=False) as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=False, write_statistics=False) as writer,
    ):
        for group in groups:
            writer.write_table(group)
            hashes = row_hashes(group)
            in_order.update(hashes.tobytes())
            rows, row_sum = rows + len(group), row_sum + int(hashes.sum())
    return _Part(name, folder.sizes([name])[0] or 0, rows, row_sum, in_order.hexdigest())
