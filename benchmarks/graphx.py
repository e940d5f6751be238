"""Time 20 iterations of PageRank in corpusmill, GraphX and SciPy, from one edge file to Parquet."""

import os
import re
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pyspark
import scipy.sparse

import corpusmill
from benchmarks.graphs import write_rmat
from benchmarks.harness import OURS, Figure, alone, command, program, size_bytes, watched
from benchmarks.ordinary import DAMPING, ITERATIONS
from benchmarks.product import build_in_turn
from corpusmill.engine.java import find_java

STAGES = ("ingest", "graph", "pagerank")
SPARK_HOME = Path(pyspark.__file__).parent


def edge_file(folder, node_bits, edges):
    path = Path(folder, str(edges), "edges.tsv")
    if not path.exists():
        path.parent.mkdir()
        alone(write_rmat, path, node_bits, edges)
    return path


def rank_in_turn(bench, *builds):
    """Each is a name, an edge file and settings. Small builds first load kernels in all workers."""
    warm_up, wide = warm_up_file(bench), {"spark.partitions": 2 * os.cpu_count()}
    builds = [("", warm_up, wide | {"graph.blocks": 4}), ("", warm_up, wide), *builds]
    arguments = (
        {"out": f"{bench.work}/root {name}", "links": links, "stages": "pagerank"}
        | {"settings": {"pagerank.iterations": ITERATIONS} | settings}
        for name, links, settings in builds
    )
    return [built.figure(*STAGES) for built in build_in_turn(*arguments)[2:]]


def full_file(bench):
    return edge_file(bench.work, *((12, 50_000) if bench.small else (20, 16_000_000)))


def warm_up_file(bench):
    return edge_file(bench.work, *((10, 5_000) if bench.small else (16, 1_000_000)))


def time_graphx(work, warm_up, links):
    """Spark's jars hold a Scala compiler, so nothing needs installing."""
    jar, source = f"{work}/ranks.jar", Path(__file__).with_name("GraphxRanks.scala")
    compiler = [find_java(), "-cp", f"{SPARK_HOME}/jars/*", "scala.tools.nsc.Main", "-usejavacp"]
    subprocess.run([*compiler, "-d", jar, source], check=True)
    submit = [
        *(SPARK_HOME / "bin/spark-submit", "--master", "local[*]", "--class", "GraphxRanks"),
        *("--driver-memory", "10g", "--driver-java-options", "-Xms10g -XX:+UseParallelGC"),
        *("--conf", "spark.ui.enabled=false", "--conf", "spark.ui.showConsoleProgress=false"),
        *(jar, str(ITERATIONS), str(os.cpu_count()), f"{work}/graphx", warm_up, links),
    ]
    environment = os.environ | {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
    whole, printed = program(*submit, env=environment, output=f"{work}/graphx")
    _, seconds, shuffled_bytes = re.findall("^seconds .*", printed, re.MULTILINE)[-1].split()
    return replace(whole, seconds=float(seconds), shuffled_bytes=int(shuffled_bytes))


def time_scipy(work, links):
    """Seconds in all and for the iterations alone, on one core. It checks the other sides too."""
    pa.set_cpu_count(1)
    started = time.perf_counter()
    table = pyarrow.csv.read_csv(
        links,
        pyarrow.csv.ReadOptions(use_threads=False, column_names=["source", "target"]),
        pyarrow.csv.ParseOptions(delimiter="\t"),
    )
    ends = pa.chunked_array(table[0].chunks + table[1].chunks).combine_chunks().dictionary_encode()
    (source, target), ids = ends.indices.to_numpy().reshape(2, -1), ends.dictionary.to_numpy()
    kept, n = source != target, len(ids)
    matrix = scipy.sparse.csr_array((np.ones(kept.sum()), (target[kept], source[kept])), (n, n))
    matrix.data[:] = 1
    degrees = np.bincount(matrix.indices, minlength=n)
    share, dangling = 1 / np.maximum(degrees, 1), np.flatnonzero(degrees == 0)
    ranks, iterating = np.full(n, 1 / n), time.perf_counter()
    for _ in range(ITERATIONS):
        jump = (1 - DAMPING + DAMPING * ranks[dangling].sum()) / n
        ranks = DAMPING * (matrix @ (ranks * share)) + jump
    iterating = time.perf_counter() - iterating
    pq.write_table(pa.table({"id": ids, "rank": ranks}), f"{work}/scipy.parquet")
    seconds = time.perf_counter() - started

    # GraphX lets dangling rank leak and scales once at the end: the same limit by other steps.
    leaking = np.ones(n)
    for _ in range(ITERATIONS):
        leaking = DAMPING * (matrix @ (leaking * share)) + 1 - DAMPING
    linked = degrees + np.diff(matrix.indptr) > 0  # it is spared nodes with only a self-link
    leaking = leaking[linked] / leaking[linked].mean()
    assert_ranks(pq.read_table(f"{work}/graphx"), ids[linked], leaking)
    for name in (OURS, "4 x 4 blocks"):
        assert_ranks(corpusmill.open(f"{work}/root {name}").table("pagerank"), ids, ranks)
    return seconds, iterating


def assert_ranks(table, ids, ranks):
    found = table["id"].cast(pa.int64()).to_numpy()
    np.testing.assert_array_equal(np.sort(found), np.sort(ids))
    scores = table.columns[-1].to_numpy()
    np.testing.assert_allclose(scores[found.argsort()], ranks[ids.argsort()], 1e-9)


def run(bench):
    work, links = bench.work, full_file(bench)
    for _ in range(bench.runs):
        builds = (OURS, links, {}), ("4 x 4 blocks", links, {"graph.blocks": 4})
        for (name, *_), figure in zip(builds, rank_in_turn(bench, *builds), strict=True):
            bench.add("pagerank", name, figure)
        bench.add("pagerank", "GraphX", time_graphx(work, warm_up_file(bench), links))
        (seconds, iterating), memory = watched(time_scipy, work, links)
        size, stages = size_bytes(f"{work}/scipy.parquet"), {"iterations": iterating}
        bench.add("pagerank", "SciPy, one core", Figure(seconds, memory.peak(), 0, size, stages))
        root, steps = tempfile.mkdtemp(dir=work), f"pagerank.iterations={ITERATIONS}"
        options = "--out", root, "--stages", "pagerank", "--set", steps
        whole = command("build", "--links", links, *options, output=root)
        bench.add("pagerank, with start-up", OURS, whole)
