"""The roots and models of format 2 that `tests/formats/make.py` stored, and their answers.

A later format adds a call of `migrate` to `unpacked`. The stored files and answers never change.
"""

import json
from importlib.util import find_spec

import pytest
from pyarrow.fs import LocalFileSystem, SubTreeFileSystem

import corpusmill
from tests.formats.answers import (
    agrees,
    crawl_questions,
    find_inputs_by,
    model_questions,
    paged_questions,
    unpack,
)
from tests.support.roots import jsonl, write_files

REMEMBERED = "/tmp/example-corpus-2/"
QUESTIONS = {"crawl": crawl_questions, "paged": paged_questions}
NEEDING_ONNX = ("search dense", "on-embeddings")
NEW = {"new.jsonl": jsonl([{"id": "new", "text": "A heron stands in the shallow water."}])}


@pytest.fixture
def unpacked(tmp_path):
    return lambda name: unpack(f"2-{name}", tmp_path / name)


def stored_answers(folder):
    return json.loads((folder / "answers.json").read_text())


def assert_answers(asked, stored):
    for name, answer in stored.items():
        if name not in NEEDING_ONNX or find_spec("onnxruntime"):
            found = asked[name]()
            assert agrees(found, answer), f"{name}: {found} was {answer}"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def ids(root):
    return set(corpusmill.open(root).view("documents")["id"].to_pylist())


@pytest.mark.parametrize(
    ("name", "snapshot"), [("crawl", 1), ("crawl", 2), ("crawl", 3), ("paged", 1), ("paged", 2)]
)
def test_a_snapshot_verifies_and_answers_without_a_change(unpacked, tmp_path, name, snapshot):
    folder = unpacked(name)
    root, before = folder / "root", contents(folder)
    assert not corpusmill.migrate(root)["migrated"]
    assert corpusmill.verify(root, snapshot=snapshot)["problems"] == []
    asked = QUESTIONS[name](root, snapshot, tmp_path / "exports")
    assert_answers(asked, stored_answers(folder)[str(snapshot)])
    assert contents(folder) == before


def test_models_answer_without_a_change(unpacked):
    folder = unpacked("models")
    before = contents(folder)
    assert_answers(model_questions(folder), stored_answers(folder))
    assert contents(folder) == before


def test_the_record_of_a_run_is_found(unpacked):
    record = corpusmill.check_run(unpacked("crawl") / "root", "second night")
    assert (record["exit_code"], record["snapshot"]) == (0, 2)


def test_every_stage_is_refreshed(in_process, unpacked, tmp_path):
    """The files that its settings name have moved, and its inputs are gone."""
    crawl, models = unpacked("crawl"), unpacked("models")
    root, before = crawl / "root", ids(crawl / "root")
    moved = {
        "filters.exclude_overlap": crawl / "quiz.jsonl",
        "filters.language_model": models / "lm",
        "filters.classifier": models / "classifier",
        "embed.model": models / "encoder",
    }
    extras = {"embed": "onnxruntime", "nnlm": "torch"}
    lacking = {stage for stage, module in extras.items() if not find_spec(module)}
    result = corpusmill.refresh(
        root,
        write_files(tmp_path / "day", NEW),
        stages=["all", *extras.keys() - lacking],
        settings=moved | {"nnlm.epochs": 1},
    )
    assert (result["changes"]["added"], result["changes"]["deleted"]) == (1, 0)
    assert ids(root) == before | {"new"}
    corpus = corpusmill.open(root)
    assert {name for name, each in corpus.status()["stages"].items() if each["behind"]} == lacking
    assert corpus.match('heron OR "last ferry" OR quokka OR wombat') == ["late", "new"]
    assert corpus.ngram("shallow water")["count"] >= 1
    corpusmill.gc(root, keep=1)
    assert corpusmill.verify(root)["problems"] == []


def test_deletions_blocks_and_revisits_outlast_reading_again(
    in_process, unpacked, tmp_path, monkeypatch
):
    root = unpacked("crawl") / "root"
    here = SubTreeFileSystem(str(tmp_path), LocalFileSystem())
    find_inputs_by(monkeypatch, lambda location, _: (here, location.removeprefix(REMEMBERED)))
    unfiltered = ("rules", "where", "repeated_lines", "exclude_overlap", "language_model")
    off = {f"filters.{name}": "default" for name in (*unfiltered, "classifier")}
    expected = ids(root) | {"quoting", "short", "spam"}
    corpusmill.refresh(root, reread=True, stages="idf", settings=off)
    assert ids(root) == expected
    corpus = corpusmill.open(root)
    assert corpus.match("quokka OR wombat OR repairs OR pier") == []
    assert corpus.match('"twelve people have walked"') == ["moon"]


def test_paged_manifests_are_refreshed(in_process, unpacked, tmp_path):
    root = unpacked("paged") / "root"
    gone = write_files(tmp_path, {"gone.txt": "7\n"}) / "gone.txt"
    corpusmill.refresh(root, write_files(tmp_path / "day", NEW), delete=gone)
    assert corpusmill.diff(root) == {"added": ["new"], "changed": [], "removed": ["7"]}
    assert corpusmill.open(root).match("heron") == ["new"]
    assert corpusmill.verify(root, rebuild=True)["problems"] == []


@pytest.mark.parametrize(("name", "snapshot"), [("crawl", 2), ("paged", 1)])
def test_a_rollback_answers_after_gc(unpacked, tmp_path, name, snapshot):
    folder = unpacked(name)
    root, size = folder / "root", len(contents(folder))
    restored = corpusmill.rollback(root)
    assert restored["restores"] == snapshot
    corpusmill.gc(root, keep=1)
    assert len(contents(folder)) < size
    assert corpusmill.verify(root)["problems"] == []
    asked = QUESTIONS[name](root, restored["snapshot"], tmp_path / "exports")
    stored = stored_answers(folder)[str(snapshot)]
    assert_answers(asked, {key: stored[key] for key in ("tables", "sql documents", "sql idf")})


def test_a_rollback_to_before_a_block_keeps_it(in_process, unpacked):
    root = unpacked("crawl") / "root"
    corpusmill.rollback(root, 1)
    corpus = corpusmill.open(root)
    assert (corpus.match("quokka OR wombat"), corpus.term("wombat")["df"]) == (["private"], 0)
    assert corpusmill.verify(root)["problems"] == []


def test_answers_agree_but_for_rounding_ties_and_new_keys():
    hits = [{"id": str(n), "score": score} for n, score in enumerate([3.0, 2.0, 2.0, *[1.0] * 7])]
    first, second, third, *tied = hits
    assert agrees([first | {"new": 1, "score": 3.000001}, third, second, *tied], hits)
    assert agrees([*hits[:-1], {"id": "next", "score": 1.0}], hits)
    assert not agrees([second, first, third, *tied], hits)
    assert not agrees([first | {"id": "other"}, *hits[1:]], hits)
    assert not agrees([{"id": "other", "score": 3.0}], [first])
    assert not agrees(hits[:-1], hits)
    assert not agrees({"a": None}, {"a": 0.0}) and not agrees({}, {"a": None})
