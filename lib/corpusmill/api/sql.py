"""SQL over the views, and what a refresh did. Both load DuckDB when they are called."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from corpusmill.api.arguments import Location, check_output_format
from corpusmill.api.root import OpenRoot, Queries
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.engine.dataframes import scan_chunks, scan_table
from corpusmill.io.exports import write_export
from corpusmill.io.locations import absolute
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import load_snapshot

_WORTH_SPARK_BYTES = 512 << 20


class SqlQueries(Queries):
    def sql(self, query: str) -> pa.Table:
        """One DuckDB statement over the views, which hide dead rows and show words and ids."""
        from corpusmill.sql.query import run_query

        with run_query(self._root.snapshot(), query) as result:
            return result.batches().read_all()

    def view(self, name: str, spark: Any = None) -> Any:
        """One of those views as an Arrow table, or as a DataFrame of the given SparkSession."""
        from corpusmill.sql.resolve import resolve

        view = resolve(self._root.snapshot(), name)
        if spark is None:
            return self.sql(f"SELECT * FROM {name}")
        frames = {
            table: scan_table(spark, own)
            if isinstance(own, StoredTable)
            else scan_chunks(spark, own.schema, len(own.segments), own.batches)
            for table, own in view.tables.items()
        }
        self._root.snapshot(view.stage)
        return spark.sql(view.sql, **frames)


def export_documents(root: OpenRoot, location: str, spark: Any = None, **given: Any) -> Json:
    from corpusmill.engine.spark_session import is_submitted
    from corpusmill.pipeline.job import run_job
    from corpusmill.sql.jobs.export_documents import ExportOptions, export_job

    options = ExportOptions(**given)
    check_output_format(options.format)
    snapshot = root.snapshot("ingest")
    folder = empty_folder(location, root.settings)
    job = export_job(snapshot, root.blocklist.version, folder, options)
    size_bytes = sum(file.plain_bytes for file in snapshot.tables("ingest")[DOCUMENTS].files)
    is_quicker_here = spark is None and size_bytes < _WORTH_SPARK_BYTES and not is_submitted()
    return run_job(job, root.settings, False if is_quicker_here else spark)


def diff(
    root: Location,
    from_snapshot: int | None = None,
    to_snapshot: int | None = None,
    *,
    output: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The sorted ids that were `added`, `changed` and `removed` between two snapshots.

    By default these are the latest and the one before it. Snapshot 0 is the empty root. With
    `output` the ids go to that file, a line for each if it ends in .jsonl, and their counts are
    returned. Nothing here starts Java.
    """
    from corpusmill.sql.diff import KINDS, changes, changes_format

    opened = OpenRoot(root, to_snapshot, settings)
    later = opened.snapshot()
    number = later.number - 1 if from_snapshot is None else from_snapshot
    earlier = load_snapshot(later.storage, number) if number else None
    found = changes(earlier, later)
    if output is None:
        ids: dict[str, list[str]] = {kind: [] for kind in KINDS}
        for kind, id in found:
            ids[kind].append(id)
        return ids
    location = absolute(output)
    counts = Counter[str]()
    write_export(changes_format(found, location, counts), location, opened.endpoint)
    return {"output": location} | {kind: counts[kind] for kind in KINDS}
