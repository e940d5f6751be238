"""`corpusmill demo` beside the same without Spark, and beside starting Spark for one task."""

import os
import shutil
import sys

from benchmarks.harness import OURS, command, program
from corpusmill.engine.spark_session import LOCAL_PROPERTIES

ONE_TASK = """
from pyspark import SparkConf, SparkContext
with SparkContext("local[*]", "one task", conf=SparkConf().setAll({})) as context:
    assert context.parallelize([-1], 1).map(abs).collect() == [1]
"""
PEERS = {"one task": {}, "one task, with our properties": LOCAL_PROPERTIES}


def run(bench):
    root = f"{bench.work}/demo"
    env = os.environ | {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    command("demo", "--out", root)  # compiles the kernels
    for _ in range(bench.runs):
        shutil.rmtree(root)
        bench.add("demo", OURS, command("demo", "--out", root, output=root))
        shutil.rmtree(root)
        bench.add("demo", "--no-spark", command("demo", "--no-spark", "--out", root, output=root))
        for name, properties in PEERS.items():
            script = ONE_TASK.format(list(properties.items()))
            bench.add("demo", name, program(sys.executable, "-c", script, env=env)[0])
