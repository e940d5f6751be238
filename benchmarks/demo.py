"""`corpusmill demo`: the first after an install, and later ones beside one Spark task."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.harness import OURS, command, program
from corpusmill.engine.spark_properties import JAVA_OPTIONS, LOCAL_PROPERTIES, QUICK_START

ONE_TASK = """
from pyspark import SparkConf, SparkContext
with SparkContext("local[*]", "one task", conf=SparkConf().setAll({})) as context:
    assert context.parallelize([-1], 1).map(abs).collect() == [1]
"""
SOCKETS = {"spark.python.unix.domain.socket.enabled": "true"}
OUR_PROPERTIES = LOCAL_PROPERTIES | SOCKETS | {JAVA_OPTIONS: QUICK_START}
PEERS = {"one task": {}, "one task, with our properties": OUR_PROPERTIES}


def after_an_install(bench, folder):
    """Beside this environment's dependencies, from a checkout and a home that hold no cache."""
    source, site = folder / "source", folder / "site"
    program("git", "clone", Path(__file__).parent.parent, source)
    install = (sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source)
    bench.add("install", OURS, program(*install)[0])
    env = os.environ | {"PYTHONPATH": site, "HOME": folder, "XDG_CACHE_HOME": folder / "cache"}
    for side in ("the first", OURS):
        demo = program(site / "bin/corpusmill", "demo", "--out", folder / side, env=env)[0]
        bench.add("demo, after an install", side, demo)
    shutil.rmtree(folder)


def run(bench):
    root = f"{bench.work}/demo"
    env = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    for _ in range(bench.runs):
        after_an_install(bench, Path(bench.work, "install"))
        bench.add("demo", OURS, command("demo", "--out", root, output=root))
        shutil.rmtree(root)
        bench.add("demo", "--no-spark", command("demo", "--no-spark", "--out", root, output=root))
        shutil.rmtree(root)
        for name, properties in PEERS.items():
            script = ONE_TASK.format(list(properties.items()))
            bench.add("demo", name, program(sys.executable, "-c", script, env=env)[0])
