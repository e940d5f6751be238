"""The Java and the workers that a command starts for itself."""

import os
import stat
import subprocess
import sys
import time
from importlib.util import cache_from_source
from pathlib import Path

import psutil
import pytest

import corpusmill
from tests.support.roots import DEMO, write_files
from tests.system.processes import SCRIPTS, cli, cli_json, run
from tests.system.test_errors import only_error

IN_A_TASK = """
import os, psutil, sys
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
with open_executor(SparkSettings()) as executor:
    sockets = executor.context.getConf().get("spark.python.unix.domain.socket.dir")
    print(*executor.map(lambda _: {}, [0]), sockets, os.stat(sockets).st_mode)
"""


def test_workers_are_warm_and_their_sockets_private_and_gone_afterwards():
    script = IN_A_TASK.format('"corpusmill.lm.stages.ngrams" in sys.modules')
    is_warm, folder, mode = run(sys.executable, "-c", script).stdout.split()
    assert (is_warm, stat.S_IMODE(int(mode)), os.path.exists(folder)) == ("True", 0o700, False)


def test_workers_get_the_environment_that_spark_is_told_to_give_them(tmp_path):
    write_files(tmp_path, {"elsewhere.py": "ANSWER = 42"})
    path = os.pathsep.join([str(tmp_path), str(DEMO.parents[2])])
    env = {"PYSPARK_SUBMIT_ARGS": f"--conf spark.executorEnv.PYTHONPATH={path} pyspark-shell"}
    script = IN_A_TASK.format('__import__("elsewhere").ANSWER')
    assert run(sys.executable, "-c", script, env=env).stdout.startswith("42")


@pytest.mark.parametrize("env", [{"SPARK_HOME": "/nonexistent"}, {"PYSPARK_SUBMIT_ARGS": "'"}])
def test_a_spark_that_cannot_be_launched(tmp_path, env):
    done = cli("build", DEMO, "--out", tmp_path, code=1, env=env)
    assert only_error(done).startswith("Spark did not start")


def test_a_java_that_is_killed_is_named_and_the_working_directory_is_not_imported(tmp_path):
    write_files(tmp_path, {"select.py": "raise SystemExit"})
    command = [SCRIPTS / "corpusmill", "build", DEMO, "--out", "root"]
    process = psutil.Popen(command, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    assert any("ingest done" in line for line in process.stderr)
    next(child for child in process.children() if child.name() == "java").kill()
    assert process.wait(60) == 1
    message = process.stderr.read()
    assert "Java has ended with code -9" in message and "Traceback" not in message
    assert not Path(tmp_path, "root", "snapshots").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only there does psutil list what is mapped")
def test_java_maps_the_classes_that_prepare_has_archived():
    archive = cli_json("prepare")["classes"]
    script = IN_A_TASK.format("0") + (
        "    (java,) = [p for p in psutil.Process().children() if p.name() == 'java']\n"
        "    print(*(each.path for each in java.memory_maps()))"
    )
    assert archive in run(sys.executable, "-c", script).stdout


def test_prepare_writes_bytecode_where_python_itself_would_not(monkeypatch):
    bytecode = Path(cache_from_source(corpusmill.__file__))
    bytecode.unlink(missing_ok=True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    cli_json("prepare")
    assert bytecode.exists()


def test_the_conf_has_the_options_that_java_was_launched_with():
    script = """
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.start import open_executor
with open_executor(SparkSettings(), java_computes=True) as executor:
    conf = executor.context.getConf()
    print(conf.get("spark.driver.memory"), conf.get("spark.driver.extraJavaOptions"))
"""
    env = {"PYSPARK_SUBMIT_ARGS": "--conf spark.driver.memory=777m pyspark-shell"}
    heap, *options = run(sys.executable, "-c", script, env=env).stdout.split()
    assert heap == "777m"
    assert "-XX:+UseParallelGC" in options and "-XX:TieredStopAtLevel=1" not in options


def test_a_driver_that_is_killed_leaves_no_process_and_no_folder():
    command = [sys.executable, "-u", "-c", IN_A_TASK.format("0") + "    input()"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        _, folder, _ = driver.stdout.readline().split()
        started = driver.children(recursive=True)
        driver.kill()
    deadline = time.monotonic() + 30
    while any(map(is_at_work, started)) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert (list(filter(is_at_work, started)), os.path.exists(folder)) == ([], False)


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
