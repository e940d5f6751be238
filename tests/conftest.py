"""Fixtures that every suite shares."""

import logging
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import corpusmill
from corpusmill.setting import size_bytes
from corpusmill.spark.one_process import OneProcess


@pytest.fixture(scope="session")
def spark():
    """One session, started on demand, that tests lend to `corpusmill.build`."""
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        # Test data is tiny: start-up and the cost of each task are all that counts.
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC")
        .config("spark.python.unix.domain.socket.enabled", "true")
        .config("spark.python.unix.domain.socket.dir", "/tmp")
        .getOrCreate()
    )
    yield session
    session.stop()


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    if not os.environ.get("CORPUSMILL_DATA"):
        pytest.skip("CORPUSMILL_DATA is not set")
    return Path(os.environ["CORPUSMILL_DATA"]).resolve()


@pytest.fixture(scope="session")
def small_root(tmp_path_factory):
    """Three documents with most stages, to be had without Spark. Tests must not change it."""
    stored = Path(__file__).parent / "formats" / "1"
    root = shutil.copytree(stored, tmp_path_factory.mktemp("small") / "root")
    corpusmill.migrate(root)
    return root


@pytest.fixture
def in_process(monkeypatch, caplog):
    """The stages as they are, with tasks run in turn here, so that many cases are quick."""

    @contextmanager
    def open_cluster(settings, lent=None, java_computes=False):
        yield OneProcess(size_bytes(settings.task_memory or "256MB"), settings.partitions, slots=2)

    for module in ("pipeline.run", "spark.session"):
        monkeypatch.setattr(f"corpusmill.{module}.open_cluster", open_cluster)
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)
