"""The current files of a Delta table, from its log."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from corpusmill.arrays import to_numpy
from corpusmill.errors import InputError
from corpusmill.ingest.files.delta_mirror import DeltaMirror
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.files.table_details import Partition, packed_deletions
from corpusmill.io.locations import OBJECT_STORES, absolute

_PHYSICAL_NAME = "delta.columnMapping.physicalName"
AS_DATAFRAME = "in Python, corpusmill.build(spark.read.format({!r}).load(TABLE), ROOT)"


def delta_files(table: str, endpoint: str | None) -> list[SourceFile]:
    """The table's data files, each named by its location. Only the log is read."""
    try:
        import deltalake
    except ModuleNotFoundError:
        raise InputError(
            f"{table} is a Delta table, whose folder also holds rows that were deleted. To read "
            "it, pip install 'corpusmill[delta]'. Or pass it as a DataFrame: "
            + AS_DATAFRAME.format("delta")
        ) from None
    if not table.startswith(OBJECT_STORES):
        with _failures_of_the_log(table):
            return list(_files(deltalake.DeltaTable(table), table, endpoint))
    with TemporaryDirectory() as folder:
        mirror = DeltaMirror(table, endpoint, Path(folder))
        mirror.fetch_log()
        with _failures_of_the_log(table):
            opened = deltalake.DeltaTable(folder)
        if _has_deletion_vectors(opened):
            mirror.fetch_deletion_vectors()
        with _failures_of_the_log(table):
            return list(_files(opened, table, endpoint))


@contextmanager
def _failures_of_the_log(table: str) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except (DeltaError, pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"cannot read the log of the Delta table {table}: {cause}") from None


def _files(opened: Any, table: str, endpoint: str | None) -> Iterator[SourceFile]:
    actions = pa.table(opened.get_add_actions())
    partitions = _partitions(actions)
    names = None
    if opened.metadata().configuration.get("delta.columnMapping.mode", "none") != "none":
        names = dict(_logical_names(opened.schema()))
    deletions = dict(_deletions(opened))
    rows = actions.select(["path", "size_bytes", "modification_time"]).to_pylist()
    for row, partition in zip(rows, partitions, strict=True):
        path = unquote(row["path"])
        location = absolute(path) if "://" in path else f"{table}/{path}"
        modified_ns = row["modification_time"] * 10**6
        file = SourceFile(location, location, row["size_bytes"], modified_ns, endpoint=endpoint)
        deleted = deletions.get(path.rpartition("/")[2])
        yield file.with_details(partition=partition, names=names, deletions=deleted)


def _partitions(actions: pa.Table) -> list[Partition]:
    partitions: list[Partition] = [{} for _ in range(len(actions))]
    if "partition" in actions.column_names:
        values = actions["partition"]
        for column, cells in zip(values.type, values.flatten(), strict=True):
            texts = cells.cast(pa.string()).to_pylist()
            for partition, text in zip(partitions, texts, strict=True):
                partition[column.name] = str(column.type), text
    return partitions


def _logical_names(kind: Any) -> Iterator[tuple[str, str]]:
    """Where columns can be renamed, files know each by a name that is unique in the table."""
    for member in getattr(kind, "fields", ()):
        yield member.metadata[_PHYSICAL_NAME], member.name
        yield from _logical_names(member.type)
    for inner in ("element_type", "key_type", "value_type"):
        if hasattr(kind, inner):
            yield from _logical_names(getattr(kind, inner))


def _has_deletion_vectors(opened: Any) -> bool:
    return "deletionVectors" in (opened.protocol().reader_features or ())


def _deletions(opened: Any) -> Iterator[tuple[str, str]]:
    """The deletion vector of each file that has one, by the file's name, which is unique."""
    if not _has_deletion_vectors(opened):
        return
    for batch in pa.RecordBatchReader.from_stream(opened.deletion_vectors()):
        for uri, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            yield unquote(uri).rpartition("/")[2], packed_deletions(to_numpy(kept.values))
