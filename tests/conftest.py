"""Fixtures that every suite shares."""

import logging
import os
import shutil
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest

import corpusmill
from corpusmill import registry
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.pipeline import dag
from corpusmill.plugins import Subject
from corpusmill.setting import size_bytes
from corpusmill.store.storage import storage_at
from tests.support.example_plugin import install_example
from tests.support.executors import PicklingExecutor
from tests.support.plain import Plain
from tests.support.roots import LATER, build_records, demo_records
from tests.support.small_roots import Root

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests load ONNX Runtime before the product does


def pytest_addoption(parser):
    parser.addoption("--spark", action="store_true", help="Let the `executor` fixture be Spark.")


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on the names of tests, and compressed bytes hold the time."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test is marked for the fixtures that it needs, and for its folder."""
    for item in items:
        if "spark" in item.fixturenames or item.path.parent.name == "system":
            item.add_marker(pytest.mark.spark)
        if "data" in item.fixturenames:
            item.add_marker(pytest.mark.data)


@pytest.fixture(scope="session", autouse=True)
def shuffles_within_any_budget():
    """A tiny budget makes the shuffles of tiny data spill, as a real one does with real data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corpusmill.engine.executor._SMALLEST_SHUFFLE_BYTES", 0)
        yield


@pytest.fixture(scope="session")
def executor(request):
    """What a test gives as `spark=` when any kind of executor must do."""
    if request.config.getoption("--spark"):
        yield request.getfixturevalue("spark")
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("corpusmill.engine.start.InlineExecutor", PicklingExecutor)
            yield False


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


@pytest.fixture(scope="session")
def no_java(tmp_path_factory):
    """An environment in which Spark cannot start."""
    return {"JAVA_HOME": tmp_path_factory.mktemp("no-java")}


@pytest.fixture(scope="session")
def with_plugin(tmp_path_factory):
    """An environment in which the example plug-in is installed."""
    return install_example(tmp_path_factory.mktemp("plugin"))


@pytest.fixture
def install(monkeypatch):
    """Gives this process a plug-in with these stages, and whatever else is named."""

    def forget():
        for cached in (registry.provided, dag.stages, dag.writers):
            cached.cache_clear()

    def install(*stages, **more):
        subjects = [("pytest", Subject(stages=stages, **more))]  # any installed package will do
        monkeypatch.setattr(registry, "plugin_subjects", lambda: subjects)
        forget()

    yield install
    forget()


@pytest.fixture
def in_process(monkeypatch, caplog):
    """The stages as they are, with tasks run in turn here, so that many cases are quick."""

    def open_executor(settings, spark=None, java_computes=False):
        if isinstance(spark, InlineExecutor):
            return nullcontext(spark)
        budget_bytes = size_bytes(settings.task_memory or "256MB")
        return nullcontext(InlineExecutor(budget_bytes, settings.partitions, slots=2))

    monkeypatch.setattr("corpusmill.pipeline.runner.open_executor", open_executor)
    monkeypatch.setattr("corpusmill.engine.start.needs_java", lambda: False)
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)


@pytest.fixture
def small_files(monkeypatch):
    """Even a table of a few documents has a list of checksums, and is read by the block."""
    monkeypatch.setattr("corpusmill.store.checksums.SMALL_FILE_BYTES", 1 << 14)


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def storage(tmp_path):
    return storage_at(str(tmp_path / "root"))


@pytest.fixture(scope="session")
def records():
    """The demo, after an old version of one article, whose words and links must count nowhere."""
    old = {"id": "sun", "title": "Obsolete", "text": "The obsolete sun. " * 9, "links": ["gone"]}
    return [old, *demo_records()]


@pytest.fixture(scope="session")
def plain(records):
    return Plain(records)


@pytest.fixture(scope="session")
def demo_root(executor, records, tmp_path_factory):
    """Every stage with default settings. A test that builds on it takes a copy."""
    folder = tmp_path_factory.mktemp("demo")
    build_records(executor, folder, records, settings=LATER)
    return folder / "root"


@pytest.fixture(scope="session")
def corpus(demo_root):
    return corpusmill.open(demo_root)


@pytest.fixture
def log(caplog, monkeypatch):
    """The product's logger, feeding `caplog` even if a command has configured it before."""
    logger = logging.getLogger("corpusmill")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    caplog.set_level(logging.INFO, logger.name)
    return logger


@pytest.fixture
def root(in_process, tmp_path):
    return Root(tmp_path)
