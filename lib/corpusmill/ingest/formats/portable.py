"""The columns of a table in the types that Parquet, DuckDB and Spark all have, without loss."""

import json
from contextlib import suppress

import pyarrow as pa

from corpusmill.arrays import contiguous, map_leaves
from corpusmill.corpus.fields.json_values import json_texts, json_values
from corpusmill.corpus.fields.stored import holds_json, json_column

_AS_STRING = (
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_time,
    pa.types.is_decimal256,
)
_AS_BINARY = (pa.types.is_large_binary, pa.types.is_binary_view, pa.types.is_fixed_size_binary)


def portable(rows: pa.Table) -> pa.Table:
    pairs = [_portable(*pair) for pair in zip(rows.schema, rows.columns, strict=True)]
    return pa.table([values for _, values in pairs], pa.schema(column for column, _ in pairs))


def _portable(column: pa.Field, chunks: pa.ChunkedArray) -> tuple[pa.Field, pa.Array]:
    values = contiguous(chunks)
    if isinstance(values.type, pa.UuidType):
        values = pa.array([value and str(value) for value in values.to_pylist()], pa.string())
    if isinstance(values.type, pa.JsonType) or (holds_json(column) and values.type == pa.string()):
        values = values.cast(pa.string())
        if _is_json(values):
            return (column if holds_json(column) else json_column(column.name)), values
    for leaf in (_usual, _with_nanoseconds, _with_bytes):
        # A cast may cut a time short, and a string may not be UTF-8.
        with suppress(pa.ArrowException, ValueError, TypeError):
            cast = values.cast(map_leaves(values.type, leaf))
            cast.validate(full=True)
            if "struct<>" not in str(cast.type):  # Parquet has no object without members
                return pa.field(column.name, cast.type), cast
    return json_column(column.name), json_texts(json_values(values))


def _is_json(texts: pa.Array) -> bool:
    try:
        for text in texts.drop_null().to_pylist():
            json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _usual(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return map_leaves(kind.storage_type, _usual)
    if pa.types.is_union(kind) or pa.types.is_interval(kind) or pa.types.is_run_end_encoded(kind):
        raise pa.ArrowNotImplementedError(f"Parquet has no {kind}")
    if any(is_kind(kind) for is_kind in _AS_STRING):
        return pa.string()
    if any(is_kind(kind) for is_kind in _AS_BINARY):
        return pa.binary()
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", "UTC" if kind.tz else None)
    if pa.types.is_duration(kind):
        return pa.duration("us")
    if pa.types.is_date(kind):
        return pa.date32()
    if pa.types.is_decimal(kind):
        return pa.decimal128(kind.precision, kind.scale)
    return pa.float32() if pa.types.is_float16(kind) else kind


def _with_nanoseconds(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind) and kind.unit == "ns":
        return pa.timestamp("ns", "UTC" if kind.tz else None)
    return kind if pa.types.is_duration(kind) else _usual(kind)


def _with_bytes(kind: pa.DataType) -> pa.DataType:
    kind = _with_nanoseconds(kind)
    return pa.binary() if pa.types.is_string(kind) else kind
