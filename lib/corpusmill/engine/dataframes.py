"""A stored table as a Spark DataFrame."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pyarrow as pa

from corpusmill.store.reader import StoredTable


def scan_table(session: Any, stored: StoredTable) -> Any:
    return scan_pieces(session, stored.labelled_schema(), len(stored.files), partial(_file, stored))


def scan_pieces(
    session: Any, schema: pa.Schema, count: int, read: Callable[[int], Iterable[pa.RecordBatch]]
) -> Any:
    """One task for each partition, which it reads itself, so no Hadoop connector is needed."""
    from pyspark.sql.pandas.types import from_arrow_schema

    def read_all(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (rows for batch in numbers for n in batch.column(0).to_pylist() for rows in read(n))

    return session.range(0, count, 1, max(count, 1)).mapInArrow(read_all, from_arrow_schema(schema))


def _file(stored: StoredTable, number: int) -> Iterator[pa.RecordBatch]:
    for rows in stored.only([stored.files[number]]).labelled_batches():
        yield from rows.to_batches()
