"""The text stages on two single-core executors, beside one."""

import os
import shutil
import sys
from pathlib import Path

import pyspark

import corpusmill
from corpusmill.spark.session import PROPERTIES
from tests.benchmarks.harness import OURS, Figure, alone

STAGES = ("ingest", "tokenize", "index", "idf", "vocabulary", "ngrams", "cooccurrence", "ppmi")


def time_stages(bench, executors):
    """Each executor gets the same memory, and the driver shares the cores with them."""
    from pyspark.sql import SparkSession

    home = Path(bench.work, "spark")  # workers write into Spark's home, so they get one of links
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ.update(
        SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable
    )
    builder = SparkSession.builder.master(f"local-cluster[{executors},1,2048]")
    builder = builder.config(map=PROPERTIES)
    builder = builder.config("spark.ui.enabled", "false").config("spark.log.level", "ERROR")
    builder = builder.config("spark.scheduler.minRegisteredResourcesRatio", "1")
    with builder.config("spark.cores.max", executors).getOrCreate() as spark:
        options = {"stages": STAGES, "settings": {"spark.task_memory": "1GB"}, "spark": spark}
        for _ in range(2):  # a smaller first pass would leave Java compiling during the second
            built = corpusmill.build(bench.corpus, root := f"{bench.work}/root", **options)
            shutil.rmtree(root)
        assert spark.sparkContext.defaultParallelism == max(executors, 2)
    shutil.rmtree(home)
    return {name: built["stages"][name]["seconds"] for name in STAGES}


def run(bench):
    for _ in range(bench.runs):
        for name, executors in ((OURS, 2), ("on one executor", 1)):
            stages = alone(time_stages, bench, executors)
            bench.add("two executors", name, Figure(sum(stages.values()), stages=stages))
