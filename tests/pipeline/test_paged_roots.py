"""A root whose manifests have pages: what a refresh and `status` touch, and looking after it."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

import corpusmill
from corpusmill.store.records import create_record
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import LocalStorage, Storage, storage_at
from tests.pipeline.test_damage import flip, refusals
from tests.support.roots import stages_that

DOCUMENTS = [{"id": f"d{n}", "text": f"Word{n} is here. " * 30} for n in range(6)]
NEW = {"b.jsonl": [{"id": "new", "text": "Another word."}]}


@pytest.fixture
def paged(root, monkeypatch):
    """A segment for each document, and at most two entries in a page."""
    monkeypatch.setattr("corpusmill.store.manifest.HEAD_FILES", 0)
    monkeypatch.setattr("corpusmill.store.pages.PAGE_ENTRIES", 2)
    monkeypatch.setattr("corpusmill.corpus.segments.LARGEST_SEGMENT_BYTES", 400)
    root.build({"a.jsonl": DOCUMENTS}, "idf")
    assert root.open().status()["segments"] == 6
    return root


def watch(monkeypatch):
    """How often each file is read, and how often it is looked for."""
    read, sought = Counter(), Counter()
    opened, sizes = Storage.open, LocalStorage.sizes
    monkeypatch.setattr(Storage, "open", lambda s, name: read.update([name]) or opened(s, name))
    monkeypatch.setattr(
        LocalStorage, "sizes", lambda s, names: sought.update(names) or sizes(s, names)
    )
    return read, sought


def manifest_of(root, stage):
    return latest_snapshot(storage_at(str(root.path))).manifest(stage)


def test_status_reads_no_page_and_looks_for_no_file(paged, monkeypatch):
    read, sought = watch(monkeypatch)
    status = paged.open().status()
    assert not sought and not [name for name in read if name.startswith(("tables", "stages/pages"))]
    assert sum(stage["bytes"] for stage in status["stages"].values()) == sum(
        table["bytes"] for table in paged.open().tables().values()
    )


def test_a_refresh_looks_for_each_old_file_once_and_reads_no_old_part(paged, monkeypatch):
    old = {str(path.relative_to(paged.path)) for path in paged.path.rglob("*")}
    read, sought = watch(monkeypatch)
    paged.refresh(NEW)
    assert not [name for name in read if name in old and name.startswith("parts/")]
    assert {sought[name] for name in old if name.endswith(".parquet")} == {1}
    assert max(read[name] for name in old if name.startswith("stages/pages")) == 1
    assert corpusmill.verify(paged.path, rebuild=True)["problems"] == []
    assert manifest_of(paged, "tokenize").output.stats["tokens"] == 6 * 90 + 2


@pytest.mark.parametrize("lost", ["file", "page"])
def test_a_refresh_makes_again_what_is_missing(paged, lost):
    index = manifest_of(paged, "index")
    (
        paged.path / (index.output.files[0].path if lost == "file" else index.pages()[0].name)
    ).unlink()
    assert not corpusmill.verify(paged.path)["ok"]
    assert "index" in stages_that("built", paged.refresh(NEW))
    assert corpusmill.verify(paged.path)["problems"] == []


@pytest.mark.parametrize("which", [0, -1], ids=["of files", "of parts"])
def test_verify_names_a_damaged_page_and_replace_mends_it(paged, which):
    expected = paged.open().search("word3")
    damaged = paged.path / manifest_of(paged, "index").pages()[which].name
    flip(damaged)
    assert str(damaged) in corpusmill.verify(paged.path)["problems"][0]["problem"]
    corpusmill.build(out=paged.path, replace=True)
    assert corpusmill.verify(paged.path)["problems"] == []
    assert paged.open().search("word3") == expected
    assert corpusmill.gc(paged.path, keep=1)["files"]


def test_a_damaged_page_of_ingest_is_given_up_only_by_starting_over(paged):
    flip(paged.path / manifest_of(paged, "ingest").pages()[0].name)
    with pytest.raises(corpusmill.CorpusmillError, match=r"cannot be made again.*build INPUT"):
        corpusmill.build(out=paged.path, stages="idf", replace=True)
    paged.build(stages="idf", replace=True)
    assert corpusmill.verify(paged.path)["problems"] == []


def test_gc_keeps_just_the_pages_of_kept_snapshots(paged):
    paged.refresh(NEW, delete="d2")
    earlier = shutil.copytree(paged.path, paged.folder / "earlier")
    assert corpusmill.gc(paged.path, keep=1)["snapshots"] == [1]
    manifests = latest_snapshot(storage_at(str(paged.path))).every_manifest()
    listed = {Path(page.name).name for each in manifests for page in each.pages()}
    assert {path.name for path in paged.path.glob("stages/pages/*")} == listed
    assert corpusmill.verify(paged.path)["ok"]

    corpusmill.rollback(earlier)
    corpusmill.gc(earlier, keep=1)
    assert corpusmill.verify(earlier)["ok"] and corpusmill.open(earlier).search("word2")
    assert corpusmill.open(earlier).rejects(last_run=True) == []


def test_the_pages_of_a_run_that_did_not_publish_are_kept_for_the_next(paged, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("corpusmill.store.snapshot.Snapshot.publish", interrupted)
        with pytest.raises(KeyboardInterrupt):
            paged.refresh(NEW)
    corpusmill.gc(paged.path, keep=1)
    assert stages_that("built", paged.refresh()) == []
    assert corpusmill.verify(paged.path)["ok"] and paged.open().search("another")


def test_the_head_of_ingest_names_no_segment_and_one_file_of_rejects(paged):
    files = {f"bad{number}.jsonl": '{"id": "x", "text": "x"}\n{broken\n' for number in range(3)}
    links = paged.folder / "links.tsv"
    links.write_text("d0\td1\n")
    paged.refresh(files, links=links, settings={"input.max_rejected": 1})
    ingest = manifest_of(paged, "ingest")
    head = (paged.path / ingest.name).read_text()
    assert not [file for file in ingest.output.files if len(file.part) > 16 and file.part in head]
    assert head.count("tables/rejects") == 1
    assert len(paged.open().rejects(last_run=True)) == 3


def test_a_run_that_stops_between_pages_and_head_leaves_only_garbage(paged, monkeypatch):
    def stopping(storage, name, record):
        if name.startswith("stages/index/"):
            raise KeyboardInterrupt
        return create_record(storage, name, record)

    with monkeypatch.context() as patch:
        patch.setattr("corpusmill.store.manifest.create_record", stopping)
        with pytest.raises(KeyboardInterrupt):
            paged.refresh(NEW)
    assert not paged.open().search("another")
    assert any(name.startswith("stages/pages/") for name in corpusmill.gc(paged.path)["files"])
    assert stages_that("built", paged.refresh()) == ["index", "idf"]
    assert corpusmill.verify(paged.path)["ok"] and paged.open().search("another")


def test_a_flipped_bit_in_any_page_gives_the_right_answer_or_an_error(paged):
    questions = {
        "search": lambda: paged.open().search("here"),
        "tables": lambda: paged.open().tables(),
    }
    expected = {name: ask() for name, ask in questions.items()}
    noticed, pages = 0, sorted(paged.path.glob("stages/pages/*"))
    for page in pages:
        content = page.read_bytes()
        flip(page)
        noticed += refusals(questions, questions, expected, page)
        page.write_bytes(content)
    assert noticed > len(pages) / 2
