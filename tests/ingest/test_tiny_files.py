"""Inputs of many files with one document each."""

import json

import pytest
from pyspark import cloudpickle

from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.ingest import source_manifest
from corpusmill.ingest.files import listing
from corpusmill.ingest.files.streams import open_stored
from tests.support.small_roots import Root


def tiny(numbers, word="tea", extension="jsonl"):
    return {
        f"{n // 10}/{n:04}.{extension}": [{"id": f"d{n}", "text": f"{word} {n}"}] for n in numbers
    }


def sources_files(root):
    return set(root.open().tables()["sources"]["files"])


def test_neither_records_nor_the_work_of_tasks_grow_with_the_files(
    in_process, tmp_path, monkeypatch
):
    sent, shuffle = [], InlineExecutor.shuffle

    def measured(self, produce, items, consume, partitions):
        sent.append(len(cloudpickle.dumps((produce, items, consume))))
        return shuffle(self, produce, items, consume, partitions)

    monkeypatch.setattr(InlineExecutor, "shuffle", measured)
    sizes = []
    for name, count in (("some", 10), ("many", 1000)):
        root = Root(tmp_path / name)
        assert root.build(tiny(range(count)))["documents"] == count
        assert len(root.open().tables()["documents"]["files"]) == 1
        sizes.append((sum(path.stat().st_size for path in root.path.rglob("*.json")), max(sent)))
    for few, many in zip(*sizes, strict=True):
        assert many < few + 1000


def test_each_file_has_its_own_counts(root):
    files = tiny(range(6)) | {"0/0002.jsonl": [], "0/0004.jsonl": b'{"text": "a"}\n{"text": "b"}\n'}
    root.build(files)
    counts = root.open().table("sources")["counts"].to_pylist()
    assert [json.loads(each).get("rows/documents", 0) for each in counts] == [1, 1, 0, 1, 2, 1]


def test_a_refresh_writes_only_the_files_of_sources_that_it_changes(root, monkeypatch):
    monkeypatch.setattr(source_manifest, "_ROWS_IN_A_FILE", 10)
    root.build(tiny(range(50)))
    before = sources_files(root)
    root.refresh(tiny([23], "coffee"))
    assert (len(before), len(before - sources_files(root))) == (5, 1)
    (root.input / "4/0041.jsonl").unlink()
    for night in range(50, 60):
        root.refresh(tiny([night]), prune=True)
    assert (len(sources_files(root)), len(before & sources_files(root))) == (7, 3)
    listed = sorted(root.open().table("sources")["file"].to_pylist())
    assert listed == sorted(map(str, root.input.rglob("*.jsonl")))
    assert root.texts()["d23"] == "coffee 23"


def test_a_file_that_is_gone_remembers_its_drift_although_its_rows_were_stored(root, monkeypatch):
    monkeypatch.setattr(source_manifest, "_ROWS_IN_A_FILE", 2)
    root.build(tiny(range(4)))
    for number in range(2):
        (root.input / f"0/{number:04}.jsonl").unlink()
    root.refresh(settings={"input": {"title_field": "text"}})
    assert root.open().table("sources").sort_by("file")["drift"].to_pylist() == [1, 1, 0, 0]


def test_a_refresh_looks_for_the_format_only_in_files_that_changed(root, monkeypatch):
    root.build(tiny(range(5), extension="json"))
    opened, format_of = [], listing.format_of
    monkeypatch.setattr(listing, "format_of", lambda f: opened.append(f.name) or format_of(f))
    root.refresh({"0/0003.json": b'[{"id": "d3", "text": "in an array"}]'})
    assert (opened, root.texts()["d3"]) == (["0/0003.json"], "in an array")
    root.refresh(reread=True)
    assert len(opened) == 1 + 5


@pytest.mark.parametrize("now", [b"", b"one", b"one, two and three"])
def test_a_file_is_read_whole_although_its_size_has_changed_since_the_listing(write, now):
    (file,) = listing.list_sources([write("a.txt", "one, two")], [], None).files
    write("a.txt", now)
    with open_stored(file) as stream:
        assert stream.read() == now
