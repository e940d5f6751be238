"""Roots that have lost something, and builds that could lose something."""

from pathlib import Path

import pytest

import corpusmill
from tests.support.roots import build_files, build_records, jsonl, stages_that, texts, write_files


@pytest.mark.parametrize(("table", "stage"), [("postings", "index"), ("unit_postings", "idf")])
def test_a_build_remakes_a_missing_file(executor, tmp_path, table, stage):
    corpus = build_records(executor, tmp_path, texts("cat", "dog"), stages="idf")
    Path(corpus.tables()[table]["files"][0]).unlink()
    with pytest.raises(corpusmill.CorpusmillError, match="it is missing"):
        corpus.search("cat") if stage == "idf" else corpus.table(table)
    result = corpusmill.build(out=tmp_path / "root", stages="idf", spark=executor)
    assert stages_that("built", result) == [stage]
    assert [hit["id"] for hit in corpusmill.open(tmp_path / "root").search("cat")] == ["0"]


def test_replacing_the_links_keeps_the_documents_and_other_stages(executor, tmp_path):
    write_files(tmp_path, {"old.tsv": "0\t1\n", "new.tsv": "1\t0\n"})
    options = {"links": tmp_path / "old.tsv", "stages": "idf,graph"}
    build_records(executor, tmp_path, texts("cat", "dog"), **options)
    options = {"links": tmp_path / "new.tsv", "stages": "graph", "replace": True}
    corpusmill.build(out=tmp_path / "root", spark=executor, **options)
    corpus = corpusmill.open(tmp_path / "root")
    assert corpus.ranks("in-degree", 1) == [{"id": "0", "score": 1}]
    assert corpus.term("cat")["df"] == 1
    assert not corpus.status()["stages"]["idf"]["behind"]


def test_tables_of_a_stage_that_is_behind_say_so(executor, tmp_path, caplog):
    build_records(executor, tmp_path, texts("cat"), stages="ngrams")
    corpus = build_records(executor, tmp_path, texts("cat", "ant"), stages="vocabulary")
    assert {name for name, t in corpus.tables().items() if t["behind"]} == {
        f"ngrams_{order}" for order in (1, 2, 3)
    }
    corpus.table("ngrams_1")
    assert "ngrams_1 is behind" in caplog.text


def test_a_project_folder_is_not_taken_for_a_root(executor, tmp_path):
    write_files(tmp_path / "root", {"runs/experiment.json": "{}"})
    with pytest.raises(corpusmill.InputError, match="not a corpusmill root"):
        build_files(executor, tmp_path, {"a.jsonl": jsonl(texts("cat"))})


def test_a_named_field_that_no_record_has_draws_a_warning(executor, tmp_path):
    options = {"settings": {"input.title_field": "heading"}, "stages": "ingest"}
    corpus = build_records(executor, tmp_path, texts("cat"), **options)
    assert "input.title_field" in corpus.status()["stages"]["ingest"]["warnings"][0]
