"""The dry run's estimates, against what the build then writes."""

import gzip
from functools import partial
from unittest.mock import Mock

import pyarrow.json
import pyarrow.parquet as pq
import pytest

import corpusmill
from benchmarks.generated import Shape, generate
from corpusmill.cli.build import build_summary
from corpusmill.ingest import sampling
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.settings import InputSettings
from tests.support.roots import DEMO, jsonl, texts, write_files


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("generated"), Shape(6000, 200, 60))


@pytest.fixture
def small_sample(monkeypatch):
    monkeypatch.setattr(sampling, "_SAMPLE_BYTES", 1 << 20)


def sizes(result):
    steps = result["stages"].items()
    return {
        name: s.get("estimate", s)["bytes"] for name, s in steps if {"estimate", "bytes"} & {*s}
    }


def test_a_corpus_that_the_sample_holds_is_known_closely(in_process, tmp_path, caplog):
    caplog.set_level("INFO")
    plan = corpusmill.build(DEMO, tmp_path / "root", stages="all", dry_run=True)
    assert not caplog.text and not (tmp_path / "root").exists()
    built = corpusmill.build(DEMO, tmp_path / "root", stages="all")
    assert sizes(plan) == pytest.approx(sizes(built), rel=0.15)
    assert plan["stages"]["ngrams"]["estimate"]["scratch_bytes"] > 0
    assert plan["stages"]["tokenize"]["estimate"]["scratch_bytes"] == 0
    assert list(build_summary(plan))[-1].startswith("Estimated from a sample: ")
    assert not sizes(corpusmill.build(out=tmp_path / "root", dry_run=True))


@pytest.mark.slow
def test_a_larger_corpus_and_its_refresh(in_process, small_sample, generated, tmp_path):
    (text, links), root = generated, tmp_path / "root"
    plan = sizes(corpusmill.build(text, root, links=links, dry_run=True))
    for name, size in sizes(corpusmill.build(text, root, links=links)).items():
        assert size / 2 < plan[name] < 2 * size, name
    day = write_files(tmp_path / "day", {"a.jsonl": jsonl([{"id": "new", "text": "ba ce"}])})
    later = sizes(corpusmill.refresh(root, day, dry_run=True))
    assert later["index"] < plan["index"] / 100 and later["ngrams"] > plan["ngrams"] / 2
    for name in ("vocabulary", "graph"):  # they number the old segments again
        assert later[name] == pytest.approx(plan[name], rel=0.05)


def test_a_small_edge_file_does_not_hide_the_links_of_documents(monkeypatch, tmp_path):
    monkeypatch.setattr(sampling, "_SAMPLE_BYTES", 1 << 16)
    monkeypatch.setattr(sampling, "_LEAST_BYTES_PER_FILE", 1 << 16)
    pages = [{"id": f"d{n}", "text": "tea", "links": [f"d{n * n % 9973}"]} for n in range(10_000)]
    write_files(tmp_path, {"a.jsonl": jsonl(pages), "links.tsv": "d1\td2\n"})
    plan = partial(corpusmill.build, tmp_path / "a.jsonl", tmp_path / "root", stages="graph")
    alone, both = plan(dry_run=True), plan(links=tmp_path / "links.tsv", dry_run=True)
    assert sizes(both)["graph"] == pytest.approx(sizes(alone)["graph"], rel=0.2)


@pytest.mark.parametrize("files", [1, 16])
def test_reading_ends_where_all_records_are_skipped(small_sample, monkeypatch, tmp_path, files):
    content = jsonl([{"text": "the tea of the town is green " * 3000}] * (256 // files))
    write_files(tmp_path, {f"{n}.jsonl": content for n in range(files)})
    settings, screen = InputSettings(languages=("fi",)), Mock(wraps=sampling.screen)
    monkeypatch.setattr(sampling, "screen", screen)
    listed = list_sources([str(tmp_path)], [], None, settings).files
    assert not sampling.sample_documents(listed, settings).items
    assert 0 < screen.call_count < 128


def test_files_that_are_gone_give_no_estimate(in_process, tmp_path):
    folder = write_files(tmp_path / "input", {"a.jsonl": jsonl(texts("green tea"))})
    corpusmill.build(folder, tmp_path / "root", stages="ingest")
    (folder / "a.jsonl").unlink()
    plan = corpusmill.refresh(tmp_path / "root", stages="index", dry_run=True)
    assert plan["stages"]["index"] == {"state": "stale", "reason": "not built yet"}


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.parquet"])
def test_the_records_of_a_file_are_counted_from_its_start(small_sample, generated, tmp_path, name):
    (source,) = generated[0].iterdir()
    content = source.read_bytes() * 3
    if name.endswith("parquet"):
        pq.write_table(pyarrow.json.read_json(pyarrow.BufferReader(content)), tmp_path / name, 500)
    else:
        (tmp_path / name).write_bytes(gzip.compress(content, 1) if "gz" in name else content)
    files = list_sources([str(tmp_path)], [], None).files
    sample = sampling.sample_documents(files, InputSettings())
    assert len(sample.items) < 2000
    assert len(sample.items) * sample.scale(files) == pytest.approx(18_000, rel=0.25)
