"""SQL over the views, in DuckDB. Arrow reads the files, so it needs no extension for any root."""

import re
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import duckdb
import pyarrow as pa

from corpusmill.errors import CorpusmillError, InputError, raised_in
from corpusmill.pipeline.catalog import known_views, require_plugins
from corpusmill.sql.dataset import CheckedDataset
from corpusmill.sql.resolve import resolve
from corpusmill.sql.values import NOT_IN_ARROW, with_texts
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot

_COMMENT = re.compile(r"--[^\n]*|/\*.*?\*/", re.DOTALL)


@dataclass(frozen=True)
class QueryResult:
    connection: Any
    relation: Any

    def batches(self, spelled: re.Pattern[str] = NOT_IN_ARROW) -> pa.RecordBatchReader:
        """Run the query. Values of the types that `spelled` names come as text."""
        return batches_of(self.connection, with_texts(self.relation, spelled))


@contextmanager
def run_query(snapshot: Snapshot, query: str) -> Iterator[QueryResult]:
    """Run one statement. Only the views that it names are opened."""
    if re.search("[\ud800-\udfff]", query):
        raise InputError("the statement is not UTF-8")
    built = [name for name, view in known_views(snapshot).items() if view.stage in snapshot.stages]
    if re.fullmatch(r"\s*show\s+(all\s+)?tables[\s;]*", _COMMENT.sub(" ", query), re.IGNORECASE):
        query, words = f"SELECT unnest({built}) AS name", set()
    else:
        words = set(re.findall(r"\w+", query.lower()))
    with connect() as connection:
        try:
            if len(connection.extract_statements(query)) != 1:
                raise InputError("give one SQL statement, such as: SHOW TABLES")
            for name in built:
                if name in words:
                    _create_view(connection, snapshot, name)
            if (result := _interruptibly(connection, connection.sql, query)) is None:
                raise InputError("the statement gives no rows. A root is changed only by builds.")
            yield QueryResult(connection, result)
        except duckdb.CatalogException as error:
            for name in sorted(words & (known_views().keys() - set(built))):
                if f"name {name} " in str(error).lower():
                    resolve(snapshot, name)  # says how to build it
            require_plugins(snapshot, "stages")
            raise InputError(f"{error}\nThe views are: {', '.join(built)}") from None


@contextmanager
def connect() -> Iterator[Any]:
    """A DuckDB that spills to a temporary folder, installs nothing, and raises our errors."""
    with tempfile.TemporaryDirectory() as spill:
        options: Any = {"autoinstall_known_extensions": False, "temp_directory": spill}
        with duckdb.connect(config=options) as connection:
            try:
                connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
                yield connection
            except BrokenPipeError:
                raise
            except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
                raise CorpusmillError(str(error)) from None
            except duckdb.Error as error:
                raise _cause_of(error) from None


def _cause_of(error: Exception) -> CorpusmillError:
    """Our own error for an unreadable table, or else a fault of the query."""
    return raised_in(str(error)) or InputError(str(error))


def _interruptibly(connection: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    """Run `work` on another thread, since Ctrl-C goes unnoticed while DuckDB has this one."""
    with ThreadPoolExecutor(1) as thread:
        future = thread.submit(work, *arguments)
        try:
            return future.result()
        finally:
            while not future.done():
                connection.interrupt()
                wait([future], 0.1)


def batches_of(connection: Any, result: Any) -> pa.RecordBatchReader:
    reader = _interruptibly(connection, result.to_arrow_reader, 1 << 16)
    return pa.RecordBatchReader.from_batches(reader.schema, _batches(connection, reader))


def _batches(connection: Any, reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    try:
        while (batch := _interruptibly(connection, next, reader, None)) is not None:
            yield batch
    except OSError as error:  # the query failed midway, and the output is not to blame
        raise _cause_of(error) from None


def _create_view(connection: Any, snapshot: Snapshot, name: str) -> None:
    view = resolve(snapshot, name)
    snapshot.warn_if_behind(view.stage)
    names = {table: f"_{name}_{table}" for table in view.tables}
    for table, source in view.tables.items():
        dataset = CheckedDataset(source) if isinstance(source, StoredTable) else source
        connection.register(names[table], dataset)
    select = view.sql.format_map(names).replace("`", '"')
    connection.execute(f"CREATE VIEW {name} AS {select}")
