"""The type of some values, and the narrowest type that holds two others without loss.

`widen` is associative, so the type of a field does not depend on how a corpus is cut into segments.
"""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import chain
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import map_leaves

JSON = pa.json_()
"""The type of values that no other type holds."""
MOST_COLUMNS = 200
"""Of fields, and of the members within one field."""

_MOST_DEPTH = 16
_SCALARS = {
    bool: pa.bool_(),
    float: pa.float64(),
    str: pa.string(),
    bytes: pa.binary(),
    date: pa.date32(),
}
_EXACT_IN_FLOAT = 1 << 53
_FITS_NANOSECONDS = (1 << 63) // 1000
_ANY_INTEGER = pa.decimal128(20)
_MOST_DIGITS = 38


def type_of_values(values: Sequence[Any], exact: bool = False, depth: int = 0) -> pa.DataType:
    """The type of Python values. If `exact`, 1 must not become 1.0, nor a missing member null."""
    kinds = set(map(type, values)) - {NoneType}
    if not kinds:
        return pa.null()
    if kinds == {int, float} and not exact:
        return widen(type_of_values([v for v in values if type(v) is int]), pa.float64())
    if len(kinds) > 1 or depth > _MOST_DEPTH:
        return JSON
    if kinds == {int}:
        largest = max(filter(None, values), default=0)
        least = min(filter(None, values), default=0)
        if largest >= 1 << 63 or least < -(1 << 63):
            return JSON
        return _extreme(pa.int64()) if max(largest, -least) > _EXACT_IN_FLOAT else pa.int64()
    if kinds == {list}:
        items = list(chain.from_iterable(filter(None, values)))
        return pa.list_(type_of_values(items, exact, depth + 1))
    if kinds == {dict}:
        return _type_of_objects([v for v in values if v is not None], exact, depth)
    if kinds == {datetime}:
        zones = {"UTC" if value.tzinfo else None for value in filter(None, values)}
        return pa.timestamp("us", zones.pop()) if len(zones) == 1 else JSON
    return _SCALARS.get(kinds.pop(), JSON)


def _type_of_objects(objects: list[dict[str, Any]], exact: bool, depth: int) -> pa.DataType:
    names = dict.fromkeys(chain.from_iterable(objects))
    if len(names) > MOST_COLUMNS or (exact and min(map(len, objects)) < len(names)):
        return JSON
    if not all(isinstance(name, str) and name.isprintable() for name in names):
        return JSON
    members = ([each.get(name) for each in objects] for name in names)
    kinds = [type_of_values(values, exact, depth + 1) for values in members]
    return pa.struct(zip(names, kinds, strict=True))


def type_of_array(array: pa.Array) -> pa.DataType:
    kind = array.type
    if pa.types.is_struct(kind):
        return pa.struct(zip(kind.names, map(type_of_array, array.flatten()), strict=True))
    if pa.types.is_map(kind):
        return pa.map_(*map(type_of_array, entries_of(array).flatten().flatten()))
    if pa.types.is_list(kind):
        return pa.list_(type_of_array(array.flatten()))
    if kind in (pa.int64(), pa.uint64()):
        return _extreme(kind) if _largest_magnitude(array) > _EXACT_IN_FLOAT else kind
    if pa.types.is_timestamp(kind) and kind.unit == "us":
        is_far = _largest_magnitude(array.cast(pa.int64())) > _FITS_NANOSECONDS
        return _extreme(kind) if is_far else kind
    return kind


def entries_of(maps: pa.Array) -> pa.Array:
    """Each map as a list of its keys with their values."""
    return maps.cast(pa.list_(pa.struct([maps.type.key_field, maps.type.item_field])))


def _largest_magnitude(integers: pa.Array) -> int:
    return max(abs(value or 0) for value in pc.min_max(integers).as_py().values())


def _extreme(kind: pa.DataType) -> pa.DataType:
    """Marks integers that a float would round, and times that nanoseconds cannot count."""
    return pa.opaque(kind, "extreme", "corpusmill")


def _unmarked(kind: pa.DataType) -> pa.DataType:
    return kind.storage_type if isinstance(kind, pa.OpaqueType) else kind


def widen(a: pa.DataType, b: pa.DataType) -> pa.DataType:
    if a == b or pa.types.is_null(b):
        return a
    if pa.types.is_null(a):
        return b
    if pa.types.is_struct(a) and pa.types.is_struct(b):
        members: dict[str, pa.DataType] = {}
        for member in (*a, *b):
            members[member.name] = widen(members.get(member.name, pa.null()), member.type)
        return pa.struct(members) if len(members) <= MOST_COLUMNS else JSON
    if pa.types.is_map(a) and pa.types.is_map(b):
        return pa.map_(widen(a.key_type, b.key_type), widen(a.item_type, b.item_type))
    if pa.types.is_list(a) and pa.types.is_list(b):
        return pa.list_(widen(a.value_type, b.value_type))
    is_extreme = isinstance(a, pa.OpaqueType) or isinstance(b, pa.OpaqueType)
    kind = _widen_scalars(_unmarked(a), _unmarked(b))
    if kind == pa.int64() and _extreme(pa.uint64()) in (a, b):
        return _ANY_INTEGER
    if not is_extreme or kind == JSON or pa.types.is_decimal(kind):
        return kind
    is_lossy = pa.types.is_floating(kind) or (pa.types.is_timestamp(kind) and kind.unit == "ns")
    return JSON if is_lossy else _extreme(kind)


def _widen_scalars(a: pa.DataType, b: pa.DataType) -> pa.DataType:
    if a == b:
        return a
    if pa.types.is_timestamp(a) and pa.types.is_timestamp(b) and a.tz == b.tz:
        return pa.timestamp("ns", a.tz)
    if pa.types.is_integer(a) and pa.types.is_integer(b):
        return pa.int64()
    if all(pa.types.is_integer(kind) or pa.types.is_floating(kind) for kind in (a, b)):
        return pa.float64()
    a, b = (_ANY_INTEGER if pa.types.is_integer(kind) else kind for kind in (a, b))
    if pa.types.is_decimal(a) and pa.types.is_decimal(b):
        scale = max(a.scale, b.scale)
        precision = max(a.precision - a.scale, b.precision - b.scale) + scale
        return pa.decimal128(precision, scale) if precision <= _MOST_DIGITS else JSON
    return JSON


def column_type(kind: pa.DataType) -> pa.DataType:
    """The type without marks, or JSON if Parquet, DuckDB or Spark would refuse it."""
    leaves = list(_leaves(kind, 0))
    if len(leaves) > MOST_COLUMNS or JSON in leaves:
        return JSON
    return map_leaves(kind, _unmarked)


def _leaves(kind: pa.DataType, depth: int) -> Iterator[pa.DataType]:
    if pa.types.is_struct(kind):
        names = {name.lower() for name in kind.names if name}
        if not names or len(names) < kind.num_fields or depth > _MOST_DEPTH:
            yield JSON
    elif not kind.num_fields:
        yield kind
    for number in range(kind.num_fields):
        yield from _leaves(kind.field(number).type, depth + 1)


def serialize_type(kind: pa.DataType) -> bytes:
    return pa.schema([("", kind)]).serialize().to_pybytes()


def deserialize_type(serialized: bytes) -> pa.DataType:
    return pa.ipc.read_schema(pa.py_buffer(serialized)).field(0).type
