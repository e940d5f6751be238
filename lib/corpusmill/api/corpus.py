"""`Corpus`, which joins the queries of every subject, and tells what a root holds."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from corpusmill.api.arguments import Location
from corpusmill.api.exports import Exports
from corpusmill.api.graph import GraphQueries
from corpusmill.api.index import IndexQueries
from corpusmill.api.ngrams import NgramQueries
from corpusmill.api.root import OpenRoot
from corpusmill.api.search import SearchQueries
from corpusmill.api.sql import SqlQueries
from corpusmill.api.vectors import VectorQueries
from corpusmill.engine.dataframes import scan_table
from corpusmill.ingest.root_status import describe_root, list_rejects
from corpusmill.io.exports import write_export
from corpusmill.io.locations import absolute
from corpusmill.pipeline.catalog import describe_tables, stored_table
from corpusmill.store.blocklist import load_blocklist
from corpusmill.store.reader import StoredTable


def open(
    root: Location, *, snapshot: int | None = None, settings: Mapping[str, Any] | None = None
) -> "Corpus":
    """A snapshot of a root, by default the latest. `settings` are never saved."""
    return Corpus(root, snapshot=snapshot, settings=settings)


class Corpus(
    SearchQueries, IndexQueries, GraphQueries, NgramQueries, VectorQueries, SqlQueries, Exports
):
    """Answers from one snapshot, whatever is published later. Only a large export starts Java.

    Only a block takes effect in a corpus that is already open.
    """

    def __init__(
        self,
        root: Location,
        *,
        snapshot: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._root = OpenRoot(root, snapshot, settings)

    def status(self) -> dict[str, Any]:
        """The snapshot's counts, stages and settings, the root's blocks, and its last run."""
        blocks = []
        if (blocklist := load_blocklist(self._root.storage)).files:
            from corpusmill.ingest.takedown.rules import lines_of

            blocks = lines_of(blocklist)
        return describe_root(self._root.storage, self._root.stored) | {"blocks": blocks}

    def rejects(self, *, last_run: bool = False) -> list[dict[str, Any]]:
        """File, position and reason of each reject of the snapshot, or of the last run."""
        snapshot = self._root.snapshot() if self._root.stored else None
        return list(list_rejects(self._root.storage, snapshot, last_run))

    def tables(self) -> dict[str, Any]:
        """Rows, bytes and Parquet files of each table that has rows."""
        return describe_tables(self._root.snapshot())

    def table(self, name: str) -> pa.Table:
        """A whole table as stored, in memory."""
        stored = self._stored(name)
        return pa.concat_tables(
            [stored.labelled_schema().empty_table(), *stored.labelled_batches()]
        )

    def dataframe(self, name: str, spark: Any) -> Any:
        """A table as stored, as a DataFrame of the given SparkSession."""
        return scan_table(spark, self._stored(name))

    def _stored(self, name: str) -> StoredTable:
        from corpusmill.corpus.fields.reader import with_catalog

        snapshot = self._root.snapshot()
        return with_catalog(stored_table(snapshot, name), snapshot)

    def report(self, output: Location) -> dict[str, Any]:
        """Write one HTML page that needs no network. Only an earlier report is overwritten."""
        from corpusmill.report.page import report_format

        format, warnings = report_format(self._root.snapshot())
        location = absolute(output)
        size_bytes = write_export(format, location, self._root.endpoint)
        return {"output": location, "bytes": size_bytes, "warnings": warnings}
