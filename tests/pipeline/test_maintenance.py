"""Verifying, going back, collecting garbage, and writers that meet."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import maintenance
from corpusmill.errors import ConflictError
from corpusmill.pipeline import dag
from corpusmill.store.leases import writing
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import storage_at
from tests.support.roots import build_records, demo_records, jsonl, texts, write_files


@pytest.fixture(scope="module")
def history(executor, tmp_path_factory):
    """Three snapshots, whose only document says cat, then bird, then horse."""
    folder = tmp_path_factory.mktemp("history")
    build_records(executor, folder, texts("cat"), stages="idf")
    for word in ("bird", "horse"):
        write_files(folder / "input", {"records.jsonl": jsonl(texts(word))})
        corpusmill.refresh(folder / "root", spark=executor)
    return folder / "root"


@pytest.fixture
def copy(history, tmp_path):
    return shutil.copytree(history, tmp_path / "root")


def known_words(corpus):
    return [word for word in ("cat", "bird", "horse", "ant", "bee") if corpus.search(word)]


def files_in(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_file()}


def test_verify_names_a_flipped_byte_and_a_missing_file(copy, log, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert corpusmill.verify(copy)["ok"]
    tables = corpusmill.open(copy).tables()
    flipped, missing = (Path(tables[name]["files"][0]) for name in ("postings", "documents"))
    content = bytearray(flipped.read_bytes())
    content[len(content) // 2] ^= 1
    flipped.write_bytes(content)
    missing.unlink()

    done = CliRunner().invoke(maintenance.verify, [str(copy), "--json"])
    assert done.exit_code == 1
    assert {p["file"]: p["problem"] for p in json.loads(done.stdout)["problems"]} == {
        str(flipped): "its checksum is wrong",
        str(missing): "it is missing",
    }


def test_verify_names_a_changed_manifest_and_a_rollback_leaves_it_behind(copy):
    name = json.loads((copy / "snapshots/00000003.json").read_text())["stages"]["idf"]
    (copy / name).write_text((copy / name).read_text().replace('"rows": 1', '"rows": 3'))
    (found,) = corpusmill.verify(copy)["problems"]
    assert found["problem"].startswith(f"{copy / name} is damaged: its checksum is wrong. To mend")
    corpusmill.rollback(copy)
    assert corpusmill.verify(copy)["ok"]


def test_rollbacks_go_further_back_and_an_open_corpus_stays(copy):
    opened = corpusmill.open(copy)
    assert corpusmill.rollback(copy) == {"snapshot": 4, "restores": 2}
    assert known_words(corpusmill.open(copy)) == ["bird"]
    assert corpusmill.rollback(copy) == {"snapshot": 5, "restores": 1}
    assert known_words(corpusmill.open(copy)) == ["cat"]
    with pytest.raises(corpusmill.InputError, match="no earlier snapshot"):
        corpusmill.rollback(copy)
    assert known_words(opened) == ["horse"]
    assert known_words(corpusmill.open(copy, snapshot=2)) == ["bird"]


def test_gc_after_a_rollback_keeps_the_restored_snapshot_and_the_last_run(copy):
    corpusmill.rollback(copy, to=1)
    assert corpusmill.gc(copy, keep=1)["snapshots"] == [1, 2, 3]
    assert corpusmill.verify(copy)["ok"]
    assert known_words(corpusmill.open(copy)) == ["cat"]
    assert corpusmill.open(copy).rejects(last_run=True) == []


def test_gc_removes_what_its_dry_run_lists_and_nothing_foreign(copy):
    foreign = ["notes.txt", "tables/idf/mine.parquet", "snapshots/old.json", "scratch/mine/a"]
    write_files(copy, dict.fromkeys([*foreign, "runs/mine.json", "leases/flat"], "mine"))
    before = files_in(copy)
    assert corpusmill.gc(copy, keep=1, keep_days=1, dry_run=True)["snapshots"] == []
    listed = corpusmill.gc(copy, keep=2, dry_run=True)
    assert (listed["snapshots"], files_in(copy)) == ([1], before)
    assert any(name.startswith("tables/") for name in listed["files"])

    assert corpusmill.gc(copy, keep=2)["files"] == listed["files"]
    assert files_in(copy) == before - set(listed["files"]) >= set(foreign)
    assert all(corpusmill.verify(copy, snapshot=number)["ok"] for number in (2, 3))
    assert corpusmill.open(copy).status()["snapshots"] == [2, 3]
    with pytest.raises(corpusmill.InputError, match="has no snapshot 1"):
        corpusmill.open(copy, snapshot=1)


def test_gc_leaves_everything_while_a_writer_works(copy):
    with writing(storage_at(str(copy))):
        before = files_in(copy)
        assert corpusmill.gc(copy, keep=1)["busy"]
        assert files_in(copy) == before
    assert corpusmill.gc(copy, keep=1)["snapshots"] == [1, 2]


def test_of_two_writers_the_later_fails_and_can_try_again(executor, copy, tmp_path, monkeypatch):
    days = {f"{word}.jsonl": jsonl([{"id": word, "text": word}]) for word in ("ant", "bee")}
    write_files(tmp_path, days)

    def overtaken(snapshot):
        monkeypatch.undo()
        corpusmill.refresh(copy, tmp_path / "bee.jsonl", spark=executor)
        snapshot.publish()

    monkeypatch.setattr(Snapshot, "publish", overtaken)
    with pytest.raises(ConflictError):
        corpusmill.refresh(copy, tmp_path / "ant.jsonl", spark=executor)
    assert known_words(corpusmill.open(copy)) == ["horse", "bee"]
    corpusmill.refresh(copy, tmp_path / "ant.jsonl", spark=executor)
    assert known_words(corpusmill.open(copy)) == ["horse", "ant", "bee"]


def test_a_rebuild_agrees_with_every_refreshed_table_however_work_was_cut(root):
    def page(number, record):
        url = "http://www.site{}.example/{}".format
        links = [{"target": url(n % 5, n), "anchor": "more"} for n in (number // 2, number // 3)]
        fields = {"venue": f"v{number % 3}", "year": 2000 + number // 10}
        return record | fields | {"id": url(number % 5, number), "links": links}

    pages = [page(*numbered) for numbered in enumerate(demo_records())]
    cut = {"spark.task_memory": "64KB", "spark.partitions": 3, "input.columns": "venue,year"}
    stages = [name for name, stage in dag.stages().items() if stage.exact]
    root.build({"a.jsonl": pages[:40]}, stages=stages, settings=cut)
    root.refresh({"b.jsonl": pages[40:]}, delete=[pages[3]["id"]])
    whole = {"spark.task_memory": "256MB", "spark.partitions": 1}
    assert corpusmill.verify(root.path, rebuild=True, settings=whole)["problems"] == []
