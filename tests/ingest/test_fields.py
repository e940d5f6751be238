"""The other fields of a record, in the view `documents`."""

import gzip
import io
import json
from datetime import UTC, date, datetime
from uuid import UUID

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.store.reader import StoredTable
from tests.support.random_records import read_export
from tests.support.roots import jsonl, stages_that

RECORD = {
    "id": "a",
    "text": "green tea",
    "score": 0.25,
    "likes": 2**62 + 1,
    "isOpen": True,
    "tags": ["x, y", "z"],
    "source": {"name": "cc", "spans": [[0, 4]]},
    "note": "",
}


def parquet(**columns):
    content = io.BytesIO()
    pq.write_table(pa.table(columns), content)
    return content.getvalue()


def fields(root, *names):
    rows = root.open().view("documents").sort_by("id")
    return rows[names[0]].to_pylist() if len(names) == 1 else rows.select(names).to_pylist()


def field_names(root):
    names = root.open().view("documents").column_names
    return names[names.index("position") + 1 :]


def test_every_field_is_a_column_with_its_type(root):
    root.build({"a.jsonl": [RECORD]})
    assert fields(root, *RECORD) == [RECORD]
    assert root.open().table("documents").select(list(RECORD)).to_pylist() == [RECORD]
    answer = root.open().sql("SELECT source.name FROM documents WHERE score < 0.5 AND isOpen")
    assert answer.to_pylist() == [{"name": "cc"}]


def test_columns_narrow_the_set(root):
    root.build({"a.jsonl": [RECORD]}, settings={"input.columns": ["Score", "source.name", "note"]})
    assert field_names(root) == ["score", "source_name", "note"]
    assert fields(root, *field_names(root)) == [{"score": 0.25, "source_name": "cc", "note": ""}]
    root.refresh(settings={"input.columns": []})
    assert field_names(root) == []


def test_without_types_each_field_is_as_it_is_spelled(root):
    line = '{"id": "a", "text": "tea", "price": 1.50, "open": false, "tags": ["x"]}'
    root.build({"a.jsonl": line}, settings={"input.typed": False})
    assert fields(root, "price", "open", "tags") == [
        {"price": "1.50", "open": "false", "tags": '["x"]'}
    ]


def test_a_number_that_is_an_id_or_a_link_keeps_its_digits(root):
    line = '{"id": 1501.00010, "text": "tea", "links": [1.10], "size": ' + "9" * 5000 + "}"
    wrapped = '{"papers":\n[{"id": 2.50, "text": "milk", "score": 2.50}]}'
    root.build(
        {"a.jsonl": line, "b.json": wrapped, "c.jsonl": '{"id": 3.0, "text": "", "score": 1}'}
    )
    assert fields(root, "id") == ["1501.00010", "2.50", "3.0"]
    assert fields(root, "score") == [None, 2.5, 1]
    assert "1.10" in root.open().table("link_names")["name"].to_pylist()


def test_a_field_named_like_a_column_of_ours(root, tmp_path):
    record = {"id": 7, "text": "tea", "language": "tlh", "file": 3, "date": "some day", "kind": []}
    root.build({"a.jsonl": [record | {"title": "", "url": ""}]})
    assert field_names(root) == [f"field_{name}" for name in record if name != "text"]
    assert fields(root, "id", "field_id", "date") == [{"id": "7", "field_id": 7, "date": None}]
    root.open().export("documents", tmp_path / "out")
    found = read_export(tmp_path / "out")[7]
    assert {name: found[name] for name in record} == record
    assert (found["title"], found["url"]) == ("", "")
    assert found["corpusmill_file"] == str(root.input / "a.jsonl")


def test_the_type_follows_the_live_documents(root):
    root.build({"a.jsonl": [{"id": id, "text": "tea", "n": 1} for id in "abcdefgh"]})
    assert root.open().view("documents")["n"].type == pa.int64()
    root.refresh({"b.parquet": parquet(id=["i"], text=["tea"], n=[0.5])})
    assert fields(root, "n") == [1.0] * 8 + [0.5]
    others = [{"id": id, "text": "tea"} for id in "klmnop"]
    root.refresh({"c.jsonl": [{"id": "j", "text": "tea", "n": "many", "secret": 1}, *others]})
    assert fields(root, "n")[7:11] == ["1", "0.5", '"many"', None]
    root.refresh(delete=["j"])
    assert fields(root, "n")[7:10] == [1.0, 0.5, None]
    assert field_names(root) == ["n"]
    root.refresh(compact=True)
    corpusmill.gc(root.path, keep=1)
    stored = [path.read_bytes() for path in root.path.rglob("*") if path.is_file()]
    assert not any(b"secret" in content for content in stored)


def test_a_changed_field_replaces_a_document_but_never_rejects_or_restores_one(root):
    def night(views):
        return {
            "a.jsonl": [{"id": id, "text": id, "views": views + n} for n, id in enumerate("aabc")]
        }

    assert root.build(night(1))["records"]["rejected"] == 0
    root.refresh(delete=["c"])
    assert root.refresh(night(50))["changes"]["replaced"] == 2
    assert fields(root, "id", "views") == [{"id": "a", "views": 51}, {"id": "b", "views": 52}]
    assert corpusmill.diff(root.path)["changed"] == ["a", "b"]


@pytest.mark.parametrize("memory", ["256MB", "1MB"])
def test_thousands_of_keys_make_few_columns(root, tmp_path, memory):
    """`late` is rare where the other keys are, and common in the corpus."""
    records = [
        {"id": f"{n:04}", "text": "tea", "n": n, f"key{n}": [n], "by": {f"user{n}": 1}}
        for n in range(2500)
    ]
    records[7]["late"] = 0.5
    later = [{"id": f"{n}", "text": "tea", "late": n} for n in range(3000, 3100)]
    root.build({"a.jsonl": records}, settings={"spark.task_memory": memory})
    root.refresh({"b.jsonl": later})
    for compact in (False, True):
        root.refresh(compact=compact)
        assert sorted(field_names(root)) == ["by", "late", "n", "other_fields"]
        assert fields(root, "late", "other_fields")[7] == {
            "late": 0.5,
            "other_fields": '{"key7": [7]}',
        }
        root.open().export("documents", tmp_path / f"{compact}", format="jsonl")
        found = read_export(tmp_path / f"{compact}")
        assert all(record.items() <= found[record["id"]].items() for record in records + later)
    files = root.open().tables()["documents"]["files"]
    assert max(len(pq.read_schema(file)) for file in files) < 250


def test_an_export_of_many_keys_reads_back_as_it_was(root, tmp_path):
    records = [{"id": f"{n}", "text": "tea", f"k{n}": n, "odd": [n, "x"]} for n in range(300)]
    root.build({"a.jsonl": records})
    root.open().export("documents", tmp_path / "out")
    corpusmill.build(tmp_path / "out", tmp_path / "again", stages="ingest")
    corpusmill.open(tmp_path / "again").export("documents", tmp_path / "lines", format="jsonl")
    found = read_export(tmp_path / "lines")
    assert all(record.items() <= found[record["id"]].items() for record in records)


def test_odd_parquet_types_cost_no_document(root, tmp_path):
    columns = {
        "date": pa.array([253_402_300_800], pa.timestamp("s")),
        "nanos": pa.array([1], pa.timestamp("ns", "Europe/Oslo")),
        "kind_of": pa.array(["tea"]).dictionary_encode(),
        "vector": pa.array([[0.5, 1]], pa.list_(pa.float16(), 2)),
        "clock": pa.array([61], pa.time32("s")),
        "latin": pa.array([b"caf\xe9"]).view(pa.string()),
        "key": pa.array([bytes(16)], pa.uuid()),
        "raw": pa.array(['{"a": 1}'], pa.json_()),
        "nan": [float("nan")],
    }
    root.build({"a.parquet": parquet(id=["a"], text=["tea"], **columns)})
    root.open().export("documents", tmp_path / "out", format="jsonl")
    found = read_export(tmp_path / "out")["a"]
    assert [found[name] for name in columns] == [
        *("10000-01-01T00:00:00", "1970-01-01T00:00:00.000000001+00:00", "tea", [0.5, 1]),
        *("00:01:01.000", "Y2Fm6Q==", str(UUID(int=0)), {"a": 1}, None),
    ]


def test_what_pandas_writes(root):
    frame = pd.DataFrame({"text": ["tea", "milk"], "day": date(2024, 2, 29)}, index=[5, 9])
    frame["seen"] = pd.to_datetime("2024-02-29T10:00:00Z").as_unit("ns")
    root.build({"a.parquet": frame.to_parquet()})
    assert field_names(root) == ["day", "seen"]
    assert fields(root, "day", "seen")[0] == {
        "day": date(2024, 2, 29),
        "seen": datetime(2024, 2, 29, 10, tzinfo=UTC),
    }


def test_half_a_surrogate_pair_and_deep_nesting_cost_no_document(root):
    deep = "[" * 700 + "]" * 700
    line = r'{"id": "a", "text": "tea", "\ud800": "x\udc00", "in": {"\ud800": 1}, "deep": '
    root.build({"a.jsonl": line + deep + "}"})
    assert fields(root, "?", "in", "deep") == [{"?": "x?", "in": {"?": 1}, "deep": deep}]


def test_a_zone_is_indexed_and_keeps_its_type(root):
    records = [{"id": "a", "text": "tea", "Authors": ["Ann Lee", "Bo"], "year": 1999}]
    files = {"a.jsonl": records, "b.parquet": parquet(id=["b"], text=["tea"], year=[2001])}
    root.build(files, stages="idf", settings={"input.fields": ["authors", "year"]})
    assert fields(root, "authors") == [["Ann Lee", "Bo"], None]
    assert (root.open().match("authors:lee"), root.open().match("year:2001")) == (["a"], ["b"])


def test_stages_read_no_field(root, monkeypatch):
    root.build({"a.jsonl": [RECORD | {"links": ["a", "b"]}]})
    decode, read = StoredTable._decode, set()

    def noting(self, *arguments):
        rows = decode(self, *arguments)
        read.update(rows.column_names if self.table.name == "documents" else ())
        return rows

    monkeypatch.setattr(StoredTable, "_decode", noting)
    assert "ngrams" in stages_that("built", root.build(stages=None))
    assert "text" in read
    assert read.isdisjoint({"score", "likes", "tags", "source", "links"})


def test_scores_and_predictions_bring_the_fields(root, tmp_path):
    records = [
        RECORD
        | {"id": f"{n}", "text": ["green tea", "red wine"][n % 2], "label": n % 2, "Tokens": n}
        for n in range(8)
    ]
    root.build({"a.jsonl": records}, stages="ngrams")
    corpusmill.score_corpus(root.path, root.input, tmp_path / "scored", stupid_backoff=True)
    scored = read_export(tmp_path / "scored")["3"]
    assert (scored["source"], scored["field_Tokens"]) == (RECORD["source"], 3)
    corpusmill.train_classifier(root.path, "label", tmp_path / "model")
    corpusmill.open_model(tmp_path / "model").predict_corpus(
        root.path, tmp_path / "predicted", output_format="jsonl"
    )
    predicted = read_export(tmp_path / "predicted")["3"]
    assert json.dumps([predicted[name] for name in ("likes", "tags")]) == json.dumps(
        [RECORD["likes"], RECORD["tags"]]
    )
    assert (predicted["field_label"], predicted["label"]) == (1, "1")


def test_an_odd_title_link_or_id_costs_no_document(root):
    record = {"_id": {"$oid": "a1"}, "text": "tea", "title": {"en": "Tea", "fr": "Thé"}}
    record["links"] = [{"rel": "self"}, "b"]
    assert root.build({"a.jsonl": [record]})["links"]["kept"] == 1
    assert fields(root, "id", "title", "field_title") == [
        {"id": "a1", "title": "", "field_title": record["title"]}
    ]


def test_fields_called_text_and_other_fields(root, tmp_path):
    record = {"id": "a", "text": "raw", "clean": "tea", "other_fields": {"n": [1, "x"]}}
    root.build({"a.jsonl": [record]}, settings={"input.text_field": "clean"})
    root.open().export("documents", tmp_path / "out", format="jsonl")
    found = read_export(tmp_path / "out")["a"]
    assert [found[name] for name in ("text", "clean", "field_other_fields")] == [
        *("raw", "tea", record["other_fields"])
    ]


def test_fields_cut_a_segment_only_when_they_fill_one(root):
    def segments(records, **settings):
        given = {"spark.task_memory": "64KB", **settings}
        root.build({"a.jsonl.gz": gzip.compress(jsonl(records))}, settings=given, replace=True)
        return root.open().status()["segments"]

    records = [{"text": "tea " * 99, "note": "x" * 200}] * 100
    assert segments(records) == segments(records, **{"input.columns": []})
    assert segments([{"text": "tea", "note": "x" * 8200}] * 5, **{"input.columns": "*"}) == 5
