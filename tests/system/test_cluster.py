"""The jobs under spark-submit, with executors in processes of their own, against local mode."""

import pytest

import corpusmill
from tests.support.roots import ALL_TABLES, DEMO, Decoded, assert_same, stages_that
from tests.system.processes import REPOSITORY

JOBS = {
    "ingest": "ingest_documents",
    "tokenize": "tokenize_documents",
    "index": "build_index",
    "idf": "compute_idf",
    "graph": "build_graph",
    "pagerank": "compute_pagerank",
    "hits": "compute_hits",
    "adjacency": "list_neighbours",
    "vocabulary": "build_vocabulary",
    "ngrams": "count_ngrams",
    "cooccurrence": "count_cooccurrences",
    "ppmi": "compute_ppmi",
}


def decoded(root):
    return Decoded(corpusmill.open(root))


def test_every_stage_has_a_job(demo_root):
    assert list(JOBS) == list(corpusmill.open(demo_root).status()["stages"])
    assert set(JOBS.values()) <= {path.stem for path in (REPOSITORY / "jobs").glob("*.py")}


def test_as_one_job(submit, demo_root, tmp_path):
    result = submit("run_pipeline", DEMO, "--out", "root", "--set", "spark.partitions=3")
    assert stages_that("built", result) == list(JOBS)
    assert list(tmp_path.glob("spark/work/app-*/1")), "the second executor never started"
    assert_same(decoded(tmp_path / "root"), decoded(demo_root), ALL_TABLES)


@pytest.mark.parametrize(
    ("stages", "tables"),
    [
        pytest.param(["ingest"], ["documents"], id="first"),
        pytest.param(list(JOBS), ALL_TABLES, id="all", marks=pytest.mark.long),
    ],
)
def test_stage_by_stage(submit, demo_root, tmp_path, stages, tables):
    for stage in stages:
        result = submit(JOBS[stage], "root", *[DEMO] * (stage == "ingest"))
        assert stages_that("built", result) == [stage]
    assert_same(decoded(tmp_path / "root"), decoded(demo_root), tables)
