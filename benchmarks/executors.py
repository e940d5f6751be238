"""The text stages on two single-core executors, beside one."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark

import corpusmill
from benchmarks.harness import OURS, Figure, alone
from corpusmill.engine.spark_properties import PROPERTIES

STAGES = ("ingest", "tokenize", "index", "idf", "vocabulary", "ngrams", "cooccurrence", "ppmi")
SIDES = {OURS: (2, False), "one executor": (1, False), "one, held to one core": (1, True)}


def hold_to_one_core():
    """Otherwise one executor's Java works on the idle core, beside its Python worker."""
    for process in psutil.Process().children(recursive=True):
        if "org.apache.spark.executor.CoarseGrainedExecutorBackend" in process.cmdline():
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, {max(os.sched_getaffinity(0))})
            return
    raise AssertionError("no executor runs")


def time_stages(bench, executors, held):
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
        if held:
            hold_to_one_core()
        options = {"stages": STAGES, "settings": {"spark.task_memory": "1GB"}, "spark": spark}
        for _ in range(2):  # a smaller first pass would leave Java compiling during the second
            built = corpusmill.build(bench.corpus, root := f"{bench.work}/root", **options)
            rows = {name: table["rows"] for name, table in corpusmill.open(root).tables().items()}
            shutil.rmtree(root)
        with_driver = spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size()
        assert with_driver == executors + 1
    shutil.rmtree(home)
    return {name: built["stages"][name]["seconds"] for name in STAGES}, rows


def run(bench):
    for _ in range(bench.runs):
        counted = []
        for name, (executors, held) in SIDES.items():
            stages, rows = alone(time_stages, bench, executors, held)
            counted.append(rows)
            bench.add("two executors", name, Figure(sum(stages.values()), stages=stages))
        assert all(rows == counted[0] for rows in counted)
