"""The task that writes a segment also runs the later stages of it, and no result shows that."""

import gzip
import time
from dataclasses import replace

import pytest

import corpusmill
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.pipeline import dag
from corpusmill.pipeline.schedule import fusable_after
from corpusmill.pipeline.settings import Settings
from corpusmill.store import fresh_rows
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at
from corpusmill.text.stages import tokenize
from tests.support.every_stage import pages
from tests.support.roots import jsonl, write_files

FUSED = ("signals", "tokenize", "index")


class Counting(InlineExecutor):
    """Notes the stage of each job that has tasks."""

    def __init__(self, budget_bytes=256 << 20):
        super().__init__(budget_bytes, slots=2)
        self.stages = []

    def labelled(self, description):
        self._stage = description.split()[-1]
        return super().labelled(description)

    def map(self, work, items):
        self.stages += [self._stage] if items else []
        return super().map(work, items)


@pytest.fixture
def given(tmp_path):
    return write_files(tmp_path / "input", {"pages.jsonl": jsonl(pages())})


def checksums(root):
    files = latest_snapshot(storage_at(str(root))).tables(*FUSED).files
    return {(file.table, file.part): file.checksum for file in files}


@pytest.mark.parametrize("kept_bytes", [0, 20_000, 1 << 30])
def test_it_writes_the_same_bytes_as_stage_by_stage(given, tmp_path, monkeypatch, kept_bytes):
    monkeypatch.setattr(fresh_rows, "_MOST_BYTES", kept_bytes)
    apart, together = Counting(), Counting()
    settings = {"input.fields": "venue"}
    for stage in ("ingest", *FUSED):
        corpusmill.build(given, tmp_path / "apart", stages=stage, settings=settings, spark=apart)
    corpusmill.build(given, tmp_path / "fused", stages=FUSED, settings=settings, spark=together)
    assert (set(apart.stages), set(together.stages)) == ({"ingest", *FUSED}, {"ingest"})
    assert checksums(tmp_path / "fused") == checksums(tmp_path / "apart")


def test_neither_text_nor_tokens_are_decoded(given, tmp_path, monkeypatch):
    decoded, decode = set(), StoredTable._decode

    def noting(self, *arguments):
        rows = decode(self, *arguments)
        decoded.update((self.table.name, name) for name in rows.column_names)
        return rows

    monkeypatch.setattr(StoredTable, "_decode", noting)
    corpusmill.build(given, tmp_path / "root", stages="index", spark=False)
    assert ("documents", "id") in decoded
    assert not decoded & {("documents", "text"), ("tokens", "code")}


def test_a_later_stage_leads_when_ingest_is_current(given, tmp_path):
    corpusmill.build(given, tmp_path / "root", stages="index", spark=False)
    executor, settings = Counting(), {"text.sentences": "lines", "text.keep_case": True}
    corpusmill.build(out=tmp_path / "root", stages="index", settings=settings, spark=executor)
    assert set(executor.stages) == {"tokenize"}


def test_the_segments_of_a_file_that_cannot_be_split_are_shared_out(tmp_path):
    given = write_files(tmp_path / "input", {"a.jsonl.gz": gzip.compress(jsonl(pages()))})
    executor = Counting(budget_bytes=64 << 10)
    corpusmill.build(given, tmp_path / "root", stages="index", spark=executor)
    assert set(executor.stages) == {"ingest", "tokenize"}


def test_each_stage_has_its_own_time(given, tmp_path, monkeypatch):
    """The clock jumps by an hour in the work of tokenize."""
    jumps, work = [], tokenize._tokenize

    def slow(*arguments):
        jumps.append(3600)
        return work(*arguments)

    monkeypatch.setattr(tokenize, "_tokenize", slow)
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + sum(jumps))
    corpusmill.build(given, tmp_path / "root", stages="index", spark=Counting())
    stages = corpusmill.open(tmp_path / "root").status()["stages"]
    hours = {name: round(stages[name]["seconds"] / 3600) for name in ("ingest", *FUSED[1:])}
    assert hours == {"ingest": 0, "tokenize": 1, "index": 0}


def test_a_failure_is_that_of_its_own_stage(given, tmp_path, monkeypatch):
    def failing(*_):
        raise corpusmill.CorpusmillError("no words today")

    with monkeypatch.context() as patch, pytest.raises(corpusmill.CorpusmillError, match="today"):
        patch.setattr(tokenize, "_tokenize", failing)
        corpusmill.build(given, tmp_path / "root", stages="index", spark=False)
    stages = corpusmill.build(given, tmp_path / "root", stages="index", spark=False)["stages"]
    assert [step["state"] for step in stages.values()] == ["current", "built", "built"]


def test_a_stage_follows_only_if_all_its_inputs_are_at_hand():
    stages = dag.stages()

    def following(first, *waiting):
        return [stage.name for stage in fusable_after(stages[first], waiting, Settings())]

    tokens, index = stages["tokenize"], stages["index"]
    assert following("ingest", tokens, index, stages["idf"]) == ["tokenize", "index"]
    assert following("ingest", replace(tokens, segment_work=None), index) == []
    assert following("signals", tokens) == []
