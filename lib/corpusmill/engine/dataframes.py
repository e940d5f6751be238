"""Converting between Spark DataFrames and Arrow batches, in tasks."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from corpusmill.arrays import map_leaves
from corpusmill.store.reader import StoredTable

Result = TypeVar("Result")

_MOST_TASKS = 1024
"""Each task of a scan gets the list of all chunks, so tasks must not grow with those."""
_SIGNED = {8: pa.int16(), 16: pa.int32(), 32: pa.int64(), 64: pa.decimal128(20)}


def is_spark_frame(value: object) -> bool:
    return hasattr(type(value), "mapInArrow")


def map_partitions(frame: Any, work: Callable[[Iterator[pa.RecordBatch]], Result]) -> list[Result]:
    """Call `work` with the batches of each partition. Results must be small."""
    names = frame.columns

    def run(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        result = work(
            pa.record_batch(list(map(_with_offsets, batch.columns)), names) for batch in batches
        )
        yield pa.record_batch({"result": [pickle.dumps(result)]})

    numbered = frame.toDF(*(f"c{at}" for at in range(len(names))))  # Spark would parse a dot
    return [pickle.loads(row[0]) for row in numbered.mapInArrow(run, "result binary").collect()]


def _with_offsets(column: pa.Array) -> pa.Array:
    """Spark 3.5 sends no offsets for strings within lists that are all empty. A copy has them."""
    return column.take(np.arange(len(column))) if pa.types.is_nested(column.type) else column


def scan_table(session: Any, stored: StoredTable) -> Any:
    return scan_chunks(session, stored.labelled_schema(), len(stored.files), partial(_file, stored))


def scan_chunks(
    session: Any, schema: pa.Schema, count: int, read: Callable[[int], Iterable[pa.RecordBatch]]
) -> Any:
    """A DataFrame of `count` chunks. Tasks `read` them, so no Hadoop connector is needed."""
    from pyspark.sql.pandas.types import from_arrow_schema

    in_spark = pa.schema(column.with_type(map_leaves(column.type, _in_spark)) for column in schema)

    def read_all(numbers: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in numbers:
            for number in batch.column(0).to_pylist():
                yield from (rows.cast(in_spark, safe=False) for rows in read(number))

    spark_schema = from_arrow_schema(in_spark, prefer_timestamp_ntz=True)
    return session.range(0, count, 1, min(max(count, 1), _MOST_TASKS)).mapInArrow(
        read_all, spark_schema
    )


def _in_spark(kind: pa.DataType) -> pa.DataType:
    """Spark has no unsigned integer, no binary of a fixed size, and no time below microseconds."""
    if pa.types.is_unsigned_integer(kind):
        return _SIGNED[kind.bit_width]
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_float16(kind):
        return pa.float32()
    return pa.binary() if pa.types.is_fixed_size_binary(kind) else kind


def _file(stored: StoredTable, number: int) -> Iterator[pa.RecordBatch]:
    for rows in stored.only([stored.files[number]]).labelled_batches():
        yield from rows.to_batches()
