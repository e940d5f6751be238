"""The jobs under spark-submit, with executors in processes of their own, against local mode."""

import json
import sys
from pathlib import Path

import pyspark
import pytest

import corpusmill
from tests.roots import ALL_TABLES, DEMO, Decoded, assert_same, stages_that
from tests.system.processes import REPOSITORY, run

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


@pytest.fixture
def submit(tmp_path):
    home = tmp_path / "spark"  # workers write into Spark's home, so they get one of links
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    env = {"SPARK_HOME": home, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    command = (home / "bin/spark-submit", "--master", "local-cluster[2,1,2048]")

    def submit_job(job, *arguments):
        script = REPOSITORY / "jobs" / f"{job}.py"
        done = run(*command, script, *arguments, "--json", cwd=tmp_path, env=env)
        return json.loads(done.stdout.splitlines()[-1])  # spark-submit adds standard error to it

    return submit_job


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
        pytest.param(
            ["ingest", "graph", "pagerank"], ["documents", "edges", "pagerank"], id="three"
        ),
        pytest.param(list(JOBS), ALL_TABLES, id="all", marks=pytest.mark.long),
    ],
)
def test_stage_by_stage(submit, demo_root, tmp_path, stages, tables):
    for stage in stages:
        result = submit(JOBS[stage], "root", *[DEMO] * (stage == "ingest"))
        assert stages_that("built", result) == [stage]
    assert_same(decoded(tmp_path / "root"), decoded(demo_root), tables)
