"""The values of any Arrow type as JSON has them, and as plain text."""

import json
import math
from base64 import b64encode
from collections.abc import Iterable
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, contiguous, offsets_of, to_numpy
from corpusmill.corpus.fields.types import entries_of


def _as_string(value: object) -> str:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value)


encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=_as_string).encode


def json_values(column: Column) -> list[Any]:
    """Times are in ISO 8601, bytes in base64 and decimals in strings. NaN and infinity are None."""
    array = contiguous(column)
    if pa.types.is_union(array.type) or pa.types.is_run_end_encoded(array.type):
        return json.loads(encode(array.to_pylist()))  # they keep their nulls further down
    values = _present_values(array.drop_null())
    if not array.null_count:
        return values
    present = iter(values)
    return [next(present) if is_valid else None for is_valid in array.is_valid().to_pylist()]


def _present_values(array: pa.Array) -> list[Any]:
    kind = array.type
    if not len(array):
        return []
    if pa.types.is_struct(kind):
        members = zip(*map(json_values, array.flatten()), strict=True)
        return [dict(zip(kind.names, each, strict=True)) for each in members] or [{}] * len(array)
    if pa.types.is_map(kind):
        maps = ([tuple(e.values()) for e in each] for each in _present_values(entries_of(array)))
        return list(map(_as_object, maps))
    if pa.types.is_list(kind):
        items = json_values(array.flatten())
        offsets = offsets_of(to_numpy(pc.list_value_length(array))).tolist()
        return [items[start:stop] for start, stop in pairwise(offsets)]
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _iso_times(array)
    if pa.types.is_duration(kind):
        per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[kind.unit]
        return [count / per_second for count in array.cast(pa.int64()).to_pylist()]
    if pa.types.is_floating(kind):
        return [value if math.isfinite(value) else None for value in array.to_pylist()]
    if pa.types.is_binary(kind) or pa.types.is_decimal(kind):
        return list(map(_as_string, array.to_pylist()))
    return array.to_pylist()


def _as_object(pairs: list[tuple[Any, Any]]) -> dict[str, Any]:
    return {key if isinstance(key, str) else encode(key): value for key, value in pairs}


def _iso_times(array: pa.Array) -> list[str]:
    """NumPy spells them, since Python's dates end with the year 9999."""
    if pa.types.is_date(array.type):
        days = to_numpy(array.cast(pa.date32())).astype("datetime64[D]")
        return np.datetime_as_string(days).tolist()
    times = to_numpy(array).view(f"datetime64[{array.type.unit}]")
    seconds = times.astype("datetime64[s]")
    texts = np.where(times == seconds, np.datetime_as_string(seconds), np.datetime_as_string(times))
    zone = "+00:00" if array.type.tz else ""
    return [text + zone for text in texts.tolist()]


def json_texts(values: Iterable[Any]) -> pa.Array:
    """Half a surrogate pair, which JSON can spell and UTF-8 cannot, becomes a question mark."""
    texts = [None if v is None else encode(v).encode(errors="replace") for v in values]
    return pa.array(texts, pa.string())


def parse_json(texts: Column) -> list[Any]:
    return json.loads(f"[{','.join(text or 'null' for text in texts.to_pylist())}]")


def as_text(value: object) -> str | None:
    """What is indexed of a value, or learned as a label. A list or an object gives its JSON."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | bool):
        return encode(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
