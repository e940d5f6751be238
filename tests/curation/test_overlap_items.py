"""Test sets in the forms that people have them."""

import gzip
import io
import json
import textwrap
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.curation.overlap import prepare
from corpusmill.errors import InputError
from tests.support.plain_overlap import build_against, stored_overlaps
from tests.support.roots import jsonl, stage_stats, write_files

FOX = "The quick brown fox jumps over the lazy dog, near the river bank."
BOX = "Pack my box with five dozen liquor jugs; the night train leaves soon."
DOCUMENTS = [{"id": "fox", "text": FOX}, {"id": "box", "text": BOX}]
RECORDS = [
    {"question": FOX, "choices": {"text": ["yes", "no"], "label": [0, 1]}},
    {"question": "Which?", "choices": {"text": ["no", BOX], "label": [0, 1]}},
]


def parquet(records):
    pq.write_table(pa.Table.from_pylist(records), sink := io.BytesIO())
    return sink.getvalue()


def arrow(records):
    table, sink = pa.Table.from_pylist(records), io.BytesIO()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def zipped(files):
    with zipfile.ZipFile(sink := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return sink.getvalue()


@pytest.fixture
def matched(executor, write, tmp_path):
    """The items that the fox and the box match in these files, or at this path."""

    def matched(files, **settings):
        test_set = write_files(tmp_path / "tests", files) if isinstance(files, dict) else files
        documents = write("input.jsonl", jsonl(DOCUMENTS))
        build_against(test_set, documents, tmp_path / "root", settings, spark=executor)
        found = stored_overlaps(tmp_path / "root")
        return tuple(found[id][0] if id in found else None for id in ("fox", "box"))

    return matched


@pytest.mark.parametrize(
    "name, content, positions",
    [
        ("t.jsonl", jsonl(RECORDS), (1, 2)),
        ("t.jsonl.gz", gzip.compress(jsonl(RECORDS)), (1, 2)),
        ("queries.jsonl", jsonl([FOX, [1, BOX]]), (1, 2)),
        ("t.jsonl", jsonl([{"text": {"a": FOX}, "id": [1]}, {"scores": {BOX: 1}}]), (1, 2)),
        ("t.jsonl", jsonl([{"tokens": FOX.split()}, {"tokens": BOX.split()}]), (1, 2)),
        ("t.json", json.dumps(RECORDS, indent=1), (1, 2)),
        ("t.json", json.dumps([FOX, BOX]), (1, 2)),
        ("t.json", json.dumps({"version": "1.1", "data": RECORDS}), (1, 2)),
        ("t.json", json.dumps({"version": "1.1", "data": RECORDS}, indent=1), (1, 2)),
        ("t.parquet", parquet(RECORDS), (1, 2)),
        ("t.parquet", parquet([{"b": FOX.encode(), "i": b"\xff"}, {"b": BOX.encode()}]), (1, 2)),
        ("t.csv", f'question,answer\n"{FOX}",A\nWhich?,"two\nlines {BOX}"\n', (2, 3)),
        ("t.csv", f'"{FOX}",1,2,A\nWhich?,{BOX},2,B\n', (1, 2)),
        ("t.csv", f'question;answer\n{FOX};A\n"{BOX}";B\n', (2, 3)),
        ("t.csv", f'question\n"{FOX}"\n{BOX}\n', (2, 3)),
        ("t.csv", f',links\n"{FOX}",a\nb,{BOX}\n', (2, 3)),
        ("t.tsv", f"question\tanswer\n{FOX}\tA\nWhich?\t{BOX}\n", (2, 3)),
        ("t.tsv", f"{FOX}\tA\n{BOX}\tB\n", (1, 2)),
        ("t.txt", f"{FOX}\n\n{BOX}", (1, 3)),
        ("newstest.de", f"{FOX}\r\n{BOX}\r\n".encode("utf-16"), (1, 2)),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 15 else "",
)
def test_items_without_ids_are_named_by_their_place(matched, tmp_path, name, content, positions):
    assert matched({name: content}) == tuple(f"{name}:{position}" for position in positions)
    assert stage_stats(tmp_path / "root", "overlap")["items"] == 2


@pytest.mark.parametrize(
    "name, content",
    [
        ("t.jsonl", f'{{"id": 1.10, "q": "{FOX}"}}\n{{"task_id": "b", "q": "{BOX}"}}'),
        ("t.csv", f'My test,\n\nID,Q\n1.10,"{FOX}"\nb,{BOX}\n'),
        ("t.parquet", parquet([{"id": "1.10", "q": FOX}, {"id": "b", "q": BOX}])),
        ("t.json", json.dumps({"data": [{"id": "1.10", "q": FOX}, {"id": "b", "q": BOX}]})),
        ("t.json", json.dumps({"1.10": {"q": FOX}, "b": {"q": BOX}})),
    ],
    ids=["jsonl", "csv", "parquet", "listed", "by id"],
)
def test_items_with_ids(matched, name, content):
    assert matched({name: content}) == ("1.10", "b")


def test_ids_that_repeat_lose_no_item_and_get_their_place(matched):
    files = {
        "a.jsonl": jsonl([{"id": 0, "q": "short"}, {"id": 1, "q": FOX}]),
        "b/a.jsonl": jsonl([{"id": 0, "q": BOX}, {"id": 2, "q": FOX}]),
    }
    assert matched(files) == ("1", "0 (b/a.jsonl:1)")


def test_what_a_wrapper_says_beside_its_items_counts_too(matched):
    wrapper = {"prefix": BOX, "examples": [{"input": FOX}]}
    assert matched({"task.json": json.dumps(wrapper)}) == ("task.json:1", "task.json")


@pytest.mark.parametrize("batch_bytes", [1, 1 << 20])
def test_runs_cross_the_lines_of_wrapped_text_but_not_files(matched, monkeypatch, batch_bytes):
    monkeypatch.setattr(prepare, "BATCH_BYTES", batch_bytes)
    wrapped = f"Title\n***\n{textwrap.fill(FOX, 20)}\n{BOX[:23]}"
    assert matched({"a.txt": wrapped, "b.txt": BOX[23:]}) == ("a.txt:3", None)


def test_a_saved_hugging_face_dataset(matched, log, caplog, tmp_path):
    files = {
        "README.md": BOX,
        "test/data-0.arrow": arrow(RECORDS[:1]),
        "test/cache-1.arrow": arrow(RECORDS),
        "test/state.json": json.dumps({"_data_files": [{"filename": "data-0.arrow"}]}),
        "test/dataset_info.json": json.dumps({"description": BOX}),
        "figure.png": b"\x89PNG",
        "weights": b"\0\1",
    }
    assert matched(files) == ("test/data-0.arrow:1", None)
    assert "since they are no text: figure.png, weights" in caplog.text


def test_an_archive(matched, log, caplog):
    members = {"queries.jsonl": jsonl(RECORDS[:1]), "box.txt": BOX, "figure.png": b"\x89PNG"}
    assert matched({"t.zip": zipped(members)}) == ("queries.jsonl:1", "box.txt")
    assert "not read as test items: file in an archive" in caplog.text


def test_the_input_settings_of_the_root_do_not_apply(matched):
    files = {"t.jsonl": jsonl([{"id": "a", "text": "other", "q": FOX + " x" * 1000}])}
    assert matched(files, **{"input.max_record_size": "1KB", "input.columns": []}) == ("a", None)


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("t.jsonl", jsonl(RECORDS * 200) + b"{oops\n", r"t.jsonl line 401: not JSON"),
        ("t.jsonl.gz", gzip.compress(jsonl(RECORDS))[:-9], r"t.jsonl.gz line \d: .* damaged"),
        ("t.parquet", parquet(RECORDS)[:-9], r"t.parquet row 1: .* damaged"),
        ("t.txt", f"{FOX}\ncafé".encode("cp1252"), r"t.txt line 2: not UTF-8\. Every"),
        ("t.csv", f"q,a\nb,c\n{FOX},d\n", r"t.csv line 3: 3 cells under 2 columns"),
        ("t.png", b"\x89PNG", "has no file of text"),
    ],
    ids=["json", "gzip", "parquet", "encoding", "cells", "image"],
)
def test_what_cannot_be_read_is_an_error_that_names_it(matched, name, content, message):
    with pytest.raises(InputError, match=message):
        matched({name: content})


def test_another_root_gives_all_fields_of_its_live_documents(matched, executor, write, tmp_path):
    records = [
        {"id": "gone", "text": FOX, "extra": 1},
        {"id": "a", "text": "", "title": FOX, "extra": "mixed types"},
        {"id": "b", "text": "Which?", "choices": [{"text": BOX}], "extra": 2},
    ]
    other = tmp_path / "other"
    corpusmill.build(write("items.jsonl", jsonl(records)), other, stages="ingest", spark=executor)
    corpusmill.refresh(other, delete=write("delete.txt", "gone"), spark=executor)
    assert matched(other) == ("a", "b")
    corpusmill.refresh(other, block=write("block.txt", "b"), spark=executor)
    assert matched(other) == ("a", None)
