"""The rows of a query as CSV, JSON or Parquet."""

import csv
import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from corpusmill.errors import InputError
from corpusmill.sql.query import QueryResult
from corpusmill.sql.values import NOT_IN_PYTHON, plain, true_value
from corpusmill.store.records import Json

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _distinct_names(given: list[str]) -> list[str]:
    """A query may give two columns one name. The later gets a number."""
    names: list[str] = []
    for name in given:
        candidates = chain([name], (f"{name}_{n}" for n in range(1, len(given))))
        names.append(next(candidate for candidate in candidates if candidate not in names))
    return names


def plain_rows(result: QueryResult) -> Iterator[Json]:
    names, kinds = _distinct_names(result.relation.columns), result.relation.types
    for batch in result.batches(NOT_IN_PYTHON):
        columns = map(_true_values, batch.columns, kinds)
        yield from (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))


def _true_values(column: pa.Array, kind: Any) -> list[Any]:
    convert = partial(true_value, kind=kind) if NOT_IN_PYTHON.search(str(kind)) else plain
    return list(map(convert, column.to_pylist()))


def _write_parquet(reader: pa.RecordBatchReader, stream: Any) -> int:
    names = _distinct_names(reader.schema.names)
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
    result: QueryResult,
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
        return _write_parquet(result.batches(), stream)
    if format == "csv":
        return _write_csv(result, raw, stream, escape, line_end)
    return _write_json(result, stream)


def _write_csv(
    result: QueryResult, raw: bool, stream: Any, escape: Callable[[str], str] | None, line_end: str
) -> int:
    def cell(value: Any) -> Any:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False)
        is_formula = type(value) is str and value.lstrip(" \n").startswith(_FORMULA_STARTS)
        return f"'{value}" if is_formula and not raw else value

    def line(cells: Any) -> str:
        text, values = io.StringIO(), list(map(cell, cells))
        if escape:
            values = [escape(value) if isinstance(value, str) else value for value in values]
        csv.writer(text).writerow(values)  # it quotes only the line breaks of its own line end
        return text.getvalue().removesuffix("\r\n") + line_end

    stream.write(line(_distinct_names(result.relation.columns)).encode())
    count = 0
    for row in plain_rows(result):
        stream.write(line(row.values()).encode())
        count += 1
    return count


def _write_json(result: QueryResult, stream: Any) -> int:
    count = 0
    stream.write(b"[")
    for count, row in enumerate(plain_rows(result), 1):
        stream.write(((",\n" if count > 1 else "") + json.dumps(row)).encode())
    stream.write(b"]\n")
    return count
