"""Random nested records come back equal after a build, a refresh, compaction and an export."""

import io
import json
import random
from base64 import b64encode
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpusmill
from tests.support.random_records import NAMES, arrow_maker, json_maker, read_export


def json_file(draw, ids):
    makers = {name: json_maker(draw) for name in draw.sample(NAMES, 5)}
    records = [
        {"id": id, "text": f"tea {draw.random()}"}
        | {name: make() for name, make in makers.items() if draw.random() < 0.9}
        for id in ids
    ]
    return ".jsonl", records, records


def parquet_file(draw, ids):
    columns = {"id": ids, "text": [f"tea {draw.random()}" for _ in ids]}
    for name in draw.sample(NAMES, 5):
        kind, make = arrow_maker(draw)
        columns[name] = pa.array([make() for _ in ids], kind)
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content, row_group_size=4)
    return ".parquet", content.getvalue(), pa.table(columns).to_pylist()


def as_json(value):
    """How the manual says that JSON spells each type."""
    if isinstance(value, list):
        is_map = value and isinstance(value[0], tuple)
        return as_json(dict(value)) if is_map else list(map(as_json, value))
    if isinstance(value, dict):
        return {name: as_json(member) for name, member in value.items()}
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, date):
        return value.isoformat()
    return str(value) if isinstance(value, Decimal) else value


def same(found, given):
    """A typed column may widen a number, and fill a missing member with null."""
    if isinstance(given, dict):
        names = {*given, *found}
        return isinstance(found, dict) and all(same(found.get(n), given.get(n)) for n in names)
    if isinstance(given, list):
        if isinstance(found, dict):  # a map, in JSON
            found = list(found.items())
        return len(found) == len(given) and all(map(same, found, given))
    if isinstance(given, tuple):
        return same(list(found), list(given))
    is_equal = found == given and isinstance(found, bool) == isinstance(given, bool)
    return is_equal or (isinstance(found, str) and found == as_json(given))


def check(root, expected, is_json, number):
    for format in ("jsonl", "parquet"):
        folder = root.folder / f"{format}-{number}"
        root.open().export("documents", folder, format=format)
        found = read_export(folder)
        assert found.keys() == expected.keys()
        for id, record in expected.items():
            for name, value in record.items():
                assert same(found[id].get(name), value), (
                    format,
                    id,
                    name,
                    found[id].get(name),
                    value,
                )
                if format == "jsonl" and is_json:
                    spelled = json.dumps(found[id].get(name), sort_keys=True)
                    assert spelled == json.dumps(value, sort_keys=True)


SEEDS = [*range(9), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(9, 300))]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_value_comes_back(root, seed):
    draw, expected = random.Random(seed), {}
    makers = [[json_file], [parquet_file], [json_file, parquet_file]][seed % 3]

    def files(night, groups):
        made = {}
        for number, ids in enumerate(groups):
            extension, content, records = draw.choice(makers)(draw, ids)
            made[f"{night}-{number}{extension}"] = content
            expected.update({record["id"]: record for record in records})
        return made

    root.build(files("first", [[f"{file}{row}" for row in range(6)] for file in "ab"]))
    check(root, expected, seed % 3 == 0, 1)
    root.refresh(files("second", [["a0", "b1", "c0", "c1"]]), delete=["a3"])
    del expected["a3"]
    check(root, expected, seed % 3 == 0, 2)
    before = root.open().view("documents")
    root.refresh(compact=True)
    assert len(root.open().tables()["documents"]["files"]) == 1
    check(root, expected, seed % 3 == 0, 3)
    after = root.open().view("documents")
    assert sorted(after.column_names) == sorted(before.column_names)
    assert corpusmill.verify(root.path)["ok"]
