"""A standalone cluster on loopback, whose workers get every package from `make dist`."""

import json
import os
import socket
import subprocess
import sys
import time
import venv
from pathlib import Path

import pyspark
import pytest

import corpusmill
from tests.support.roots import jsonl, write_files
from tests.system.processes import REPOSITORY, cli_json, run

pytestmark = pytest.mark.long

HOME = Path(pyspark.__file__).parent
EXACT = ("idf", "vocabulary", "ngrams_1", "ngrams_2", "ngrams_3", "cooccurrence", "nodes", "edges")
CLOSE = {"pagerank": "pagerank", "hits": "authority", "ppmi": "ppmi"}


def wait_for(log, text, count=1):
    deadline = time.monotonic() + 120
    while log.read_text().count(text) < count:
        assert time.monotonic() < deadline, log.read_text()[-3000:]
        time.sleep(0.5)


@pytest.fixture
def master(tmp_path):
    """The address of a master with two workers, whose Python is bare."""
    venv.create(tmp_path / "bare", symlinks=True)
    bare = tmp_path / "bare/bin/python"
    run(bare, "-I", "-c", "import numpy", code=1)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    env |= {"SPARK_HOME": str(HOME), "SPARK_LOCAL_IP": "127.0.0.1", "CORPUSMILL_PYTHON": str(bare)}
    address, log, daemons = f"spark://127.0.0.1:{port}", tmp_path / "daemons.log", []

    def start(kind, *arguments):
        command = [HOME / "bin/spark-class", f"org.apache.spark.deploy.{kind}"]
        command += ["--host", "127.0.0.1", "--webui-port", "0", *arguments]
        daemons.append(subprocess.Popen(command, env=env, stdout=output, stderr=output))

    with log.open("w") as output:
        try:
            env["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"
            start("master.Master", "--port", str(port))
            wait_for(log, "ALIVE")
            for name in "ab":
                start("worker.Worker", "-c", "1", "-m", "2g", "-d", tmp_path / name, address)
            wait_for(log, "Registering worker", 2)
            yield address
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.wait()


def test_build_and_refresh_equal_local_mode(data, master, tmp_path):
    run(
        "make",
        "--old-file",
        f"{sys.prefix}/.installed",
        "dist",
        f"VENV={sys.prefix}",
        f"DIST={tmp_path}",
        cwd=REPOSITORY,
    )
    properties = {
        "spark.archives": f"{tmp_path}/corpusmill-env.tar.gz#env",
        "spark.pyspark.python": "./env/python",
        "spark.pyspark.driver.python": sys.executable,
        "spark.ui.enabled": "false",
    }
    submit = [HOME / "bin/spark-submit", "--master", master]
    submit += [word for pair in properties.items() for word in ("--conf", "=".join(pair))]
    changed = [
        {"id": "Zebra", "text": "A quagga.", "links": ["France"]},
        {"id": "New", "text": "x"},
    ]
    day = write_files(tmp_path / "day", {"new.jsonl": jsonl(changed), "ids": "Europe\nJazz\n"})
    steps = {
        ("build", "run_pipeline"): lambda root: [data / "wikispeedia", "--out", root],
        ("refresh", "refresh_corpus"): lambda root: [
            root,
            day / "new.jsonl",
            "--delete",
            day / "ids",
        ],
    }
    for (command, job), arguments in steps.items():
        script, env = (
            REPOSITORY / f"jobs/{job}.py",
            {"SPARK_HOME": HOME, "SPARK_LOCAL_IP": "127.0.0.1"},
        )
        done = run(
            *submit, script, *arguments(tmp_path / "cluster"), "--json", env=env, cwd=tmp_path
        )
        local = cli_json(command, *arguments(tmp_path / "local"))
        assert json.loads(done.stdout.splitlines()[-1])["changes"] == local["changes"]
        ours, theirs = (corpusmill.open(tmp_path / name) for name in ("cluster", "local"))
        assert [name for name in EXACT if not ours.table(name).equals(theirs.table(name))] == []
        for name, column in CLOSE.items():
            difference = ours.table(name)[column].to_numpy() - theirs.table(name)[column].to_numpy()
            assert abs(difference).max() < 1e-11
        assert ours.search("zebra stripes") == theirs.search("zebra stripes")
    assert local["changes"] == {"added": 1, "replaced": 1, "deleted": 2, "unchanged": 4601}
    assert all(list(tmp_path.glob(f"{name}/app-*/*")) for name in "ab"), "a worker had no executor"
