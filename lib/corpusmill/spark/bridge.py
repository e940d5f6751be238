"""A stored table as a Spark DataFrame."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from corpusmill.store.reader import StoredTable


def scan_table(session: Any, stored: StoredTable) -> Any:
    """One task for each file, which it reads itself, so no Hadoop connector is needed."""
    from pyspark.sql.pandas.types import from_arrow_schema

    schema = from_arrow_schema(stored.labelled_schema())
    files = session.range(0, len(stored.files), 1, max(len(stored.files), 1))
    return files.mapInArrow(partial(_read_files, stored), schema)


def _read_files(stored: StoredTable, numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in numbers:
        for number in batch.column(0).to_pylist():
            for rows in stored.only([stored.files[number]]).labelled_batches():
                yield from rows.to_batches()
