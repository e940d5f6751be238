"""The rows of a query as CSV, JSON or Parquet."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterator
from datetime import timedelta
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.errors import InputError
from corpusmill.store.records import Json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def plain(value: Any) -> Any:
    """The value as JSON can hold it. A number that is not finite is null."""
    if isinstance(value, Decimal):
        return int(value) if value == value.to_integral_value() else float(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, pa.MonthDayNano):
        return _interval(value)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, bytes):
        return value.hex()
    return value if value is None or isinstance(value, str | int) else str(value)


def _interval(value: pa.MonthDayNano) -> str:
    time = timedelta(microseconds=abs(value.nanoseconds) // 1000)
    sign = -1 if value.nanoseconds < 0 else 1
    months = f"{value.months} months " if value.months else ""
    clock = ("-" if sign < 0 else "") + str(time - timedelta(time.days))
    return f"{months}{value.days + sign * time.days} days {clock}"


def distinct_names(schema: pa.Schema) -> list[str]:
    names: list[str] = []
    for name in schema.names:
        candidates = chain([name], (f"{name}_{n}" for n in range(1, len(schema))))
        names.append(next(candidate for candidate in candidates if candidate not in names))
    return names


def plain_rows(reader: pa.RecordBatchReader) -> Iterator[Json]:
    names = distinct_names(reader.schema)
    for batch in reader:
        try:
            rows = batch.rename_columns(names).to_pylist()
        except OverflowError:
            raise InputError("a date is not in the years 1 to 9999. Cast it to VARCHAR.") from None
        yield from map(plain, rows)


def _write_parquet(reader: pa.RecordBatchReader, stream: Any) -> int:
    names = distinct_names(reader.schema)
    schema = pa.schema(map(pa.Field.with_name, reader.schema, names))
    try:
        writer = pq.ParquetWriter(stream, schema)
    except pa.ArrowNotImplementedError:
        raise InputError("Parquet holds no interval or union. Cast it to VARCHAR.") from None
    count = 0
    with writer:
        for batch in reader:
            writer.write_batch(batch.rename_columns(names))
            count += len(batch)
    return count


def write_result(
    reader: pa.RecordBatchReader,
    format: str,
    raw: bool,
    stream: Any,
    escape: Callable[[str], str] | None = None,
    line_end: str = "\r\n",
) -> int:
    """Write and count the rows. Unless `raw`, an apostrophe keeps CSV text from being a formula.

    `escape` is applied to each text of a CSV. JSON needs none, since it is printable ASCII.
    """
    if format == "parquet":
        return _write_parquet(reader, stream)

    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False)
        is_formula = isinstance(value, str) and value.lstrip(" \n").startswith(_FORMULA_STARTS)
        return f"'{value}" if is_formula and not raw else value

    def line(cells: Any) -> str:
        text, values = io.StringIO(), list(map(cell, cells))
        if escape:
            values = [escape(value) if isinstance(value, str) else value for value in values]
        csv.writer(text).writerow(values)  # it quotes only the line breaks of its own line end
        return text.getvalue().removesuffix("\r\n") + line_end

    count = 0
    if format == "csv":
        stream.write(line(distinct_names(reader.schema)).encode())
        for row in plain_rows(reader):
            stream.write(line(row.values()).encode())
            count += 1
        return count
    stream.write(b"[")
    for count, row in enumerate(plain_rows(reader), 1):
        stream.write(((",\n" if count > 1 else "") + json.dumps(row)).encode())
    stream.write(b"]\n")
    return count
