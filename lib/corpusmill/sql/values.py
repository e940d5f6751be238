"""The values of a query, unchanged on their way to JSON, CSV or Arrow.

On the way through Arrow and Python some would change or fail, such as the largest UHUGEINT, the
zone of a TIMETZ, or a date past the year 9999. DuckDB spells those as text instead.
"""

import math
import re
from contextlib import suppress
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

import duckdb
import pyarrow as pa

NOT_IN_ARROW = re.compile(r"\b(UHUGEINT|BIGNUM|BIT|TIME WITH TIME ZONE|GEOMETRY|VARIANT)\b")
NOT_IN_PYTHON = re.compile(rf"{NOT_IN_ARROW.pattern}|\b(DATE\b|TIME)")


class Digits(str):
    """A number with more digits than a float has. CSV does not take its sign for a formula."""


def with_texts(relation: Any, spelled: re.Pattern[str]) -> Any:
    """The relation with text in place of each value whose type's name matches."""
    kinds = [_with_texts(kind, spelled) for kind in relation.types]
    if kinds == relation.types:
        return relation
    columns = (
        duckdb.SQLExpression(f"#{number}").cast(kind).alias(name)
        for number, (name, kind) in enumerate(zip(relation.columns, kinds, strict=True), 1)
    )
    return relation.select(*columns)


def _with_texts(kind: Any, spelled: re.Pattern[str]) -> Any:
    if kind.id == "enum" or not spelled.search(str(kind)):
        return kind
    if kind.id in ("list", "array"):
        return duckdb.list_type(_with_texts(kind.children[0][1], spelled))
    if kind.id == "map":
        return duckdb.map_type(*(_with_texts(each, spelled) for _, each in kind.children))
    if kind.id == "struct":
        return duckdb.struct_type({n: _with_texts(each, spelled) for n, each in kind.children})
    return duckdb.sqltype("VARCHAR")


def true_value(value: Any, kind: Any) -> Any:
    """As `plain`, for a value of this DuckDB type that has come through `with_texts`."""
    if value is None:
        return None
    if kind.id in ("list", "array"):
        return [true_value(item, kind.children[0][1]) for item in value]
    if kind.id == "map":
        (_, keys), (_, items) = kind.children
        return [[true_value(key, keys), true_value(item, items)] for key, item in value]
    if kind.id == "struct":
        members = zip(value.items(), kind.children, strict=True)
        return {name: true_value(member, each) for (name, member), (_, each) in members}
    if kind.id in ("uhugeint", "bignum"):
        return int(value)
    if kind.id.startswith("timestamp") and not re.search(r"\.\d{7}", value):
        with suppress(ValueError):
            return str(datetime.fromisoformat(value))
    return plain(value)


def plain(value: Any) -> Any:
    """The value as JSON can hold it. A number that is not finite is null."""
    if isinstance(value, Decimal):
        if value == value.to_integral_value():
            return int(value)
        return float(value) if Decimal(repr(float(value))) == value else Digits(f"{value:f}")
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
