"""DataFrames and Arrow tables as input, and DataFrames as output."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from chispa import assert_df_equality
from pyspark.sql.functions import expr

import corpusmill
from corpusmill.engine.dataframes import scan_chunks
from tests.support.random_records import read_export
from tests.support.roots import (
    ALL_TABLES,
    LATER,
    Decoded,
    assert_same,
    demo_records,
)


def table(**texts):
    return pa.table({"id": list(texts), "text": list(texts.values())})


def build(root, inputs=(), **options):
    return corpusmill.build(inputs, root.path, **{"stages": "ingest"} | options)


@pytest.mark.parametrize("make", [pa.Table.from_pylist, pd.DataFrame])
def test_a_frame_gives_the_root_of_its_file(root, corpus, records, make):
    build(root, make([demo_records()[0] | records[0], *records[1:]]), stages=None, settings=LATER)
    assert_same(Decoded(root.open()), Decoded(corpus), ALL_TABLES)
    assert not list((root.path / "scratch").rglob("*.parquet"))


def test_the_same_rows_change_nothing(root):
    first, second = table(a="tea", b="milk", c="rum"), table(a="green tea", d="gin")
    build(root, first)
    assert not build(root, first.take([2, 0, 1]).select(["text", "id"]))["published"]
    assert not build(root, first.to_pandas())["published"]
    assert corpusmill.refresh(root.path, second)["changes"]["replaced"] == 1
    corpusmill.refresh(root.path, table(e="ale"))
    for again in (second, ()):
        assert not corpusmill.refresh(root.path, again, prune=True)["published"]
    assert root.texts() == {"a": "green tea", "b": "milk", "c": "rum", "d": "gin", "e": "ale"}
    with pytest.raises(corpusmill.InputError, match="built from other inputs"):
        build(root, second)


def test_a_build_follows_its_frame_and_keeps_deletions(root):
    build(root, table(a="tea", b="milk", c="rum", d="gin", e="ale"))
    root.refresh(delete=["e"])
    changes = build(root, table(a="milk", b="tea", c="rum", e="ale"))["changes"]
    assert changes == {"added": 0, "replaced": 2, "deleted": 1, "unchanged": 1}
    assert root.texts() == {"a": "milk", "b": "tea", "c": "rum"}
    with pytest.raises(corpusmill.CorpusmillError, match="shrink"):
        build(root, table(a="milk"))


def test_frames_and_files_together(root):
    root.write({"a.jsonl": [{"id": "a", "text": "tea"}]})
    build(root, [root.input, pa.table({"text": ["milk", "rum"]}), table(z="gin").slice(1)])
    assert root.texts() == {"a": "tea", "dataframe:1:1": "milk", "dataframe:1:2": "rum"}
    with pytest.raises(corpusmill.InputError, match="Pass that DataFrame again"):
        root.refresh(settings={"input.fields": ["author"]})


def test_links_in_a_frame(root):
    links = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "weight": [2, 1]})
    build(root, table(a="tea", b="milk"), links=links, stages="graph")
    assert not build(root, links=links, stages="graph")["published"]
    corpusmill.refresh(root.path, links=pa.table({"src": ["c"], "dst": ["a"]}))
    edges = root.open().sql("SELECT source || target AS edge FROM edges ORDER BY 1")
    assert edges["edge"].to_pylist() == ["ab", "bc", "ca"]


def test_pandas_index_and_mixed_objects(root):
    frame = pd.DataFrame({"id": ["a", "b"], "text": ["tea", None], "odd": [1, "x"], 0: [0.5, None]})
    build(root, frame.set_index("id"))
    found = root.open().view("documents").select(["id", "text", "odd", "0"]).to_pydict()
    assert found == {"id": ["a", "b"], "text": ["tea", ""], "odd": ["1", '"x"'], "0": [0.5, None]}


def test_what_is_no_frame_or_has_no_text_is_refused(root):
    with pytest.raises(corpusmill.InputError, match="and not dict"):
        build(root, [{"text": "tea"}])
    with pytest.raises(corpusmill.InputError, match=r'dataframe:1 row 1: no "text".*found: a, b'):
        build(root, pa.table({"a": [1], "b": ["tea"]}))
    assert build(root, pa.table({"a": [1], "b": ["tea"]}), settings={"input.text_field": "b"})


def test_a_dry_run_writes_nothing(root):
    assert "ingest" in build(root, table(a="tea"), dry_run=True)["stages"]
    assert not root.path.exists()
    build(root, table(a="tea"))
    for given in ((), table(a="tea"), table(b="milk")):
        assert "idf" in corpusmill.refresh(root.path, given, stages="idf", dry_run=True)["stages"]


def test_rows_that_return_to_an_earlier_state(root):
    build(root, table(a="tea", b="rum"))
    for text in ("milk", "gin", "milk"):
        corpusmill.refresh(root.path, table(a=text))
        assert root.texts()["a"] == text
    assert not corpusmill.refresh(root.path, table(a="milk"))["published"]
    corpusmill.refresh(root.path, table(a="tea", b="rum"))
    assert root.texts() == {"a": "tea", "b": "rum"}


def test_another_type_is_another_row(root):
    build(root, table(a="tea").append_column("ok", [[1]]))
    assert build(root, table(a="tea").append_column("ok", [[True]]))["changes"]["replaced"] == 1


def test_pandas_objects_keep_their_values(root, tmp_path):
    nested = {"n": np.int64(3), "ok": np.False_, "all": np.arange(2000), "none": [pd.NA, np.nan]}
    columns = {
        "nested": [nested, {"n": "x"}],
        "empty": [{}, {}],
        "when": [date(2024, 1, 1), datetime(2024, 1, 1, 10)],
        "month": pd.period_range("2024-01", periods=2, freq="M"),
        "many": [{f"{side}{key}": 1 for key in range(150)} for side in "ab"],
    }
    build(root, pd.DataFrame({"id": ["a", "b"], "text": "tea"} | columns))
    root.open().export("documents", tmp_path / "out", format="jsonl")
    found = read_export(tmp_path / "out")
    assert found["a"]["nested"] == {"n": 3, "ok": False, "all": [*range(2000)], "none": [None] * 2}
    assert [found["b"][name] for name in columns] == [
        *({"n": "x"}, {}, "2024-01-01T10:00:00", "2024-02", columns["many"][1])
    ]


@pytest.mark.parametrize(
    ("values", "shown"),
    [
        (pa.array([{}], pa.struct([])), {}),
        (pa.array([10**13], pa.timestamp("s")), "318857-05-20T17:46:40"),
        (pa.RunEndEncodedArray.from_arrays([1], [7]), 7),
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([7])]), 7),
        (pa.array(["{no"], pa.json_()), "{no"),
    ],
)
def test_arrow_types_that_parquet_lacks(root, tmp_path, values, shown):
    build(root, table(a="tea").append_column("odd", values))
    root.open().export("documents", tmp_path / "out", format="jsonl")
    assert read_export(tmp_path / "out")["a"]["odd"] == shown


def test_ids_of_links_that_are_numbers_and_strings(root):
    build(root, links=pd.DataFrame({"src": [1, "2"], "dst": ["2", 1]}), stages="graph")
    assert root.open().table("nodes")["id"].to_pylist() == ["1", "2"]


SCHEMA = (
    "id string, title string, text string, n int, big long, share float, ok boolean, day date, "
    "seen timestamp, wall timestamp_ntz, took interval day to second, price decimal(20,4), "
    "raw binary, tags array<string>, `a.b` map<string,int>, "
    "source struct<z:string,spans:array<struct<at:smallint>>>"
)


def test_a_spark_frame_goes_in_and_comes_out_equal(spark, tmp_path):
    full = ("a", "Tea", "green tea", 1, 2**62 + 1, 0.1, True, date(2024, 2, 29))
    full += (datetime(2024, 2, 29, 10, 0, 0, 1, UTC), datetime(2024, 1, 1), timedelta(1, 2, 3))
    full += (Decimal("1234567890123456.7891"), b"\xff", ["x", None], {"k": 1}, ("cc", [(3,)]))
    given = spark.createDataFrame([full, ("b", "", "milk", *[None] * 13)], SCHEMA)
    links = spark.createDataFrame([("a", "b")], "source string, target string")
    root, columns = tmp_path / "root", [f"`{name}`" for name in given.columns]
    result = corpusmill.build(given, root, links=links, stages="ingest")
    assert result["links"]["kept"] == 1
    again = given.repartition(3)
    assert not corpusmill.build(again, root, links=links, stages="ingest")["published"]
    corpus = corpusmill.open(root)
    corpus.export("documents", tmp_path / "out", spark=spark)
    exported = spark.read.parquet(str(tmp_path / "out"))
    exported = exported.withColumn("took", expr("INTERVAL 1 MICROSECOND * took"))
    for found in (corpus.view("documents", spark), corpus.dataframe("documents", spark), exported):
        assert_df_equality(found.select(columns).sort("id"), given.sort("id"), ignore_nullable=True)


def test_types_that_spark_lacks_come_out(spark):
    columns = {
        "key": pa.array([b"ab"], pa.binary(2)),
        "count": pa.array([2**64 - 1], pa.uint64()),
        "bytes": pa.array([[255]], pa.list_(pa.uint8(), 1)),
    }
    batch = pa.record_batch(columns)
    (row,) = scan_chunks(spark, batch.schema, 1, lambda _: [batch]).collect()
    assert tuple(row) == (b"ab", 2**64 - 1, [255])
