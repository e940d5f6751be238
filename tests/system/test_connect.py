"""Spark Connect, with the server in a process of its own."""

import os
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pyspark
import pytest

import corpusmill
from corpusmill.engine.connect_executor import ConnectExecutor
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
from corpusmill.errors import CorpusmillError, InputError
from tests.engine.test_batches import through_many_ranges
from tests.support.every_stage import assert_same_tables
from tests.support.roots import DEMO, jsonl, write_files
from tests.system.mishaps import wait_until
from tests.system.processes import REPOSITORY, SCRIPTS, cli, cli_json, run
from tests.system.spark_daemons import HOME, SparkDaemons, free_port

pytestmark = pytest.mark.skipif(pyspark.__version__ < "4", reason="the package has no server")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with SparkDaemons(tmp_path_factory.mktemp("server")) as daemons:
        yield daemons.connect_server()


@pytest.fixture(scope="module")
def cluster(url):
    with open_executor(SparkSettings(), url) as executor:
        yield executor


@pytest.fixture
def without_java(no_java):
    return no_java | {"PATH": SCRIPTS}


def test_a_client_without_java_builds_and_refreshes(url, without_java, demo_root, tmp_path):
    root, plain = tmp_path / "root", tmp_path / "plain"
    cli("build", DEMO, "--out", root, "--remote", url, env=without_java)
    assert_same_tables(root, demo_root)
    day = {"new.jsonl": jsonl([{"id": "sun", "text": "A star.", "links": ["tea"]}]), "ids": "moon"}
    write_files(tmp_path, day)
    changes = [tmp_path / "new.jsonl", "--delete", tmp_path / "ids", "--stages", "idf,pagerank"]
    result = cli_json("refresh", root, *changes, env=without_java | {"SPARK_REMOTE": url})
    assert result["changes"] == {"added": 0, "replaced": 1, "deleted": 1, "unchanged": 46}
    corpusmill.build(DEMO, plain, spark=False)
    cli("refresh", plain, *changes, "--no-spark", env={"SPARK_REMOTE": "sc://127.0.0.1:1"})
    for table in ("idf", "nodes"):
        assert corpusmill.open(root).table(table) == corpusmill.open(plain).table(table)
    assert corpusmill.open(root).search("star") == corpusmill.open(plain).search("star")


def test_a_session_is_recognised_and_left_as_it_was(url, request, tmp_path):
    from pyspark.sql.connect.session import SparkSession

    session = SparkSession(url)
    request.addfinalizer(session.stop)
    frame = session.createDataFrame([("a", "One two."), ("b", "Two.")], "id string, text string")
    before = session.conf.getAll
    corpusmill.build(frame, tmp_path, stages="ingest", spark=session)
    assert corpusmill.open(tmp_path).view("documents", session).count() == 2
    assert session.conf.getAll == before and not session.getTags()


def test_the_default_budget_leaves_room_within_1_gb(cluster):
    assert isinstance(cluster, ConnectExecutor) and cluster.slots == 2
    assert 256 << 20 <= cluster.budget_bytes <= 512 << 20


def test_each_batch_and_each_partition_has_a_task_of_its_own(cluster):
    def task(*_):
        return pyspark.TaskContext.get().partitionId()

    assert cluster.map(task, range(7)) == list(range(7))
    assert cluster.shuffle(lambda n: [(n % 5, n)], range(10), task, 5) == list(range(5))


def test_large_values_arrive_whole_and_empty_partitions_are_consumed(cluster):
    def send(values):
        return [(0, values), (2, values[:1])]

    def receive(_, arrived):
        return sorted(arrived, key=len)

    large, small = np.arange(3_000_000), np.arange(2)
    first, second, third = cluster.shuffle(send, [large, small], receive, 3)
    assert np.array_equal(first[0], small) and np.array_equal(first[1], large)
    assert second == [] and len(third) == 2
    assert cluster.shuffle(send, [large], lambda index, _: index, 3) == [0, 1, 2]


def test_wide_shuffles_are_relayed(cluster, monkeypatch):
    monkeypatch.setattr("corpusmill.engine.shuffle._MOST_CUTS", 2)
    through_many_ranges(cluster, 66)


def test_a_failed_task_is_one_line(cluster):
    def fail(error):
        raise error

    with pytest.raises(InputError, match=r"^the file is bad$"):
        cluster.map(fail, [InputError("the file is bad")])
    with pytest.raises(CorpusmillError, match=r"^a Spark task failed: KeyError: 7$"):
        cluster.map(fail, [KeyError(7)])


def test_an_interrupt_stops_the_tasks_on_the_server(url, tmp_path):
    script = (
        "import os, pathlib, sys, time\n"
        "from corpusmill.engine.settings import SparkSettings\n"
        "from corpusmill.engine.start import open_executor\n"
        "from pyspark.sql.connect.session import SparkSession\n"
        "def wait(path):\n"
        "    os.symlink(str(os.getpid()), path)\n"
        "    time.sleep(600)\n"
        "session = SparkSession(sys.argv[1])\n"
        "session.release_session_on_close = False  # that would stop its tasks too\n"
        "with session, open_executor(SparkSettings(), session) as cluster:\n"
        "    with cluster.labelled('corpusmill waiting'):\n"
        "        cluster.map(wait, [sys.argv[2]])\n"
    )
    note = tmp_path / "worker"
    command = [sys.executable, "-c", script, url, note]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, preexec_fn=heed) as client:
        try:
            wait_until(note.is_symlink)
            client.send_signal(signal.SIGINT)
            client.wait(60)
        finally:
            client.kill()
    wait_until(lambda: not os.path.exists(f"/proc/{os.readlink(note)}"))


def test_doctor_needs_no_java(url, without_java, tmp_path):
    result = cli_json("doctor", tmp_path / "root", "--remote", url, env=without_java)
    details = {check["check"]: check["detail"] for check in result["checks"]}
    assert "DataFrames" in details["spark"] and "tasks at the root" in details
    assert "java" not in details and not (tmp_path / "root").exists()


def test_a_wrong_address_fails_soon_and_keeps_its_token(tmp_path):
    address = f"sc://localhost:{free_port()}"
    done = cli("build", DEMO, "--out", tmp_path, "--remote", f"{address}/;token=hush", code=1)
    assert f"no Spark Connect server answers at {address}" in done.stderr
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "hush" not in done.stderr and b"hush" not in written


def test_a_local_server_serves_this_process_alone():
    script = """
import psutil, pytest
from corpusmill import CorpusmillError
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

with open_executor(SparkSettings(), "local[1]") as cluster:
    assert cluster.map(abs, [-1]) == [1] and cluster.slots == 1
    [java] = [child for child in psutil.Process().children() if child.name() == "java"]
    client = cluster.session.client
    assert client.token not in " ".join(java.cmdline())
    url = f"sc://{client._builder.endpoint}/;token=other"
    with pytest.raises(CorpusmillError, match="token"), open_executor(SparkSettings(), url):
        pass
assert not psutil.Process().children()
"""
    run(sys.executable, "-c", script)


@pytest.mark.long
def test_spark_submit_takes_a_remote(url):
    submit, job = HOME / "bin/spark-submit", REPOSITORY / "jobs/run_doctor.py"
    env = {"SPARK_HOME": HOME, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    assert "through DataFrames" in run(submit, "--remote", url, job, env=env).stdout
    assert "through DataFrames" in run(submit, job, "--remote", "local[2]", env=env).stdout
    refusal = run(submit, "--remote", "local[2]", job, env=env, code=2).stdout
    assert "Put --remote after the job's name" in refusal


@pytest.mark.long
def test_the_programs_own_local_server_outlives_a_run_on_another(url):
    script = f"""
from pyspark import SparkContext
from pyspark.sql import SparkSession
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor

builder = SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false")
with builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate() as own:
    with open_executor(SparkSettings(), "{url.replace("127.0.0.1", "localhost")}") as cluster:
        assert cluster.slots == 2
    assert SparkContext._active_spark_context is not None and own.range(3).count() == 3
"""
    run(sys.executable, "-c", script, env={"SPARK_LOCAL_IP": "127.0.0.1"})


@pytest.mark.long
def test_a_server_that_dies_is_noted_and_one_signal_ends_the_wait(tmp_path):
    with SparkDaemons(tmp_path) as daemons, (log := tmp_path / "log").open("w") as lines:
        command = [SCRIPTS / "corpusmill", "build", DEMO, "--out", tmp_path / "root"]
        client = subprocess.Popen([*command, "--remote", daemons.connect_server()], stderr=lines)
        try:
            wait_until(lambda: "ingest done" in log.read_text())
            daemons.kill()
            wait_until(lambda: "does not answer" in log.read_text())
            client.terminate()
            assert client.wait(120) == 1 and "error: interrupted" in log.read_text()
        finally:
            client.kill()


@pytest.mark.long
def test_every_stage_and_job_equals_local_mode(tmp_path):
    pytest.importorskip("torch", reason="the extra nnlm is not installed")
    from tests.system.every_job import assert_same_results

    for name, builder in {"connect": "remote", "local": "master"}.items():
        script = sys.executable, "-m", "tests.system.every_job"
        run(*script, builder, tmp_path / "in", tmp_path / name, cwd=REPOSITORY)
    assert_same_results(tmp_path / "connect", tmp_path / "local")
