"""Random nested records, and reading back what an export holds."""

import json
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

from tests.support.roots import read_jsonl

NAMES = ["score", "Score", "tags", "a b", "a.b", "language", "file", "kind", "größe", 'q"`{', ""]
SCALARS = {
    "small": lambda draw: draw.randrange(-9, 9),
    "large": lambda draw: draw.randrange(-(2**63), 2**63),
    "huge": lambda draw: draw.randrange(2**80),
    "float": lambda draw: draw.choice([draw.random(), 2.0, -1e300]),
    "bool": lambda draw: draw.random() < 0.5,
    "string": lambda draw: draw.choice(["", "7", "true", "[1]", "tea ☕", 'a\n"b"']),
}
TYPED = {
    pa.int8(): SCALARS["small"],
    pa.int64(): SCALARS["large"],
    pa.uint64(): lambda draw: draw.randrange(2**64),
    pa.float32(): lambda draw: draw.randrange(64) / 8,
    pa.float64(): SCALARS["float"],
    pa.bool_(): SCALARS["bool"],
    pa.large_string(): SCALARS["string"],
    pa.binary(): lambda draw: draw.randbytes(3),
    pa.decimal128(30, 4): lambda draw: Decimal(draw.randrange(10**25)).scaleb(-4),
    pa.date32(): lambda draw: date(1, 1, 1) + timedelta(draw.randrange(3_000_000)),
    pa.timestamp("us", "UTC"): lambda draw: datetime.fromtimestamp(draw.random() * 1e10, UTC),
}


def json_maker(draw, depth=0):
    """A function that draws values of one shape, with nulls and missing members."""
    shape = draw.choice([*SCALARS, *(["list", "object", "either"] * 2 if depth < 3 else [])])
    if shape in SCALARS:
        return lambda: None if draw.random() < 0.1 else SCALARS[shape](draw)
    inner = {name: json_maker(draw, depth + 1) for name in draw.sample(NAMES, 2)}
    first, second = inner.values()
    if shape == "list":
        return lambda: [first() for _ in range(draw.randrange(3))]
    if shape == "either":
        return lambda: draw.choice([first, second])()
    return lambda: {name: make() for name, make in inner.items() if draw.random() < 0.9}


def arrow_maker(draw, depth=0):
    """An Arrow type, and a function that draws its values."""
    shape = draw.choice([*TYPED, *(["list", "struct", "map"] * 2 if depth < 2 else [])])
    if not isinstance(shape, str):
        return shape, lambda: None if draw.random() < 0.1 else TYPED[shape](draw)
    (kind, make), (other_kind, make_other) = (arrow_maker(draw, depth + 1) for _ in range(2))
    if shape == "list":
        return pa.list_(kind), lambda: [make() for _ in range(draw.randrange(3))]
    if shape == "map":
        return pa.map_(pa.string(), kind), lambda: [
            (key, make()) for key in "kl"[draw.randrange(3) :]
        ]
    members = pa.struct({"x": kind, "y z": other_kind})
    return members, lambda: None if draw.random() < 0.1 else {"x": make(), "y z": make_other()}


def read_export(folder):
    """The records by id. A column of Parquet that is marked as JSON is parsed."""
    records = [record for path in folder.glob("*.jsonl") for record in read_jsonl(path)]
    for path in folder.glob("*.parquet"):
        table = pq.ParquetFile(path).read()
        marked = [c.name for c in table.schema if b"corpusmill.json" in (c.metadata or {})]
        for row in table.to_pylist():
            records.append(row | {name: json.loads(row[name] or "null") for name in marked})
    assert len({record["id"] for record in records}) == len(records)
    return {record["id"]: record for record in records}
