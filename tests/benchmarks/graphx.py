"""Time 20 iterations of PageRank in corpusmill, GraphX and SciPy, from one edge file to Parquet."""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pyspark
import scipy.sparse

import corpusmill
from corpusmill.spark.session import find_java, open_cluster
from corpusmill.spark.settings import SparkSettings
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import Storage
from tests.benchmarks.__main__ import alone
from tests.benchmarks.graphs import write_rmat
from tests.benchmarks.ordinary import DAMPING, ITERATIONS

STAGES = ("ingest", "graph", "pagerank")
SPARK_HOME = Path(pyspark.__file__).parent
WARM_UP, SMALL_WARM_UP = (16, 1_000_000), (10, 5_000)


def edge_file(folder, node_bits, edges):
    path = Path(folder, f"rmat-{node_bits}-{edges}.tsv")
    if not path.exists():
        write_rmat(f"{path}.part", node_bits, edges)
        os.rename(f"{path}.part", path)
    return str(path)


def time_corpusmill(work, warm_up, builds):
    """For each build in turn, the seconds of its stages. The last root of each name stays."""
    seconds = {}
    with open_cluster(SparkSettings()) as cluster:
        # Each worker loads kernels for itself, so the small builds must reach them all.
        wide = {"spark.partitions": 2 * cluster.slots}
        warm_ups = [("", warm_up, wide | {"graph.blocks": 4}), ("", warm_up, wide)]
        for name, links, settings in [*warm_ups, *builds]:
            root = f"{work}/root {name}"
            shutil.rmtree(root, ignore_errors=True)
            settings = {"pagerank.iterations": ITERATIONS} | settings
            built = corpusmill.build(out=root, links=links, stages="pagerank", settings=settings)
            seconds.setdefault(name, []).append([built["stages"][s]["seconds"] for s in STAGES])
    return seconds


def time_graphx(work, warm_up, links, runs):
    """Spark's jars hold a Scala compiler, so nothing needs installing."""
    jar, source = f"{work}/ranks.jar", Path(__file__).with_name("GraphxRanks.scala")
    compiler = [find_java(), "-cp", f"{SPARK_HOME}/jars/*", "scala.tools.nsc.Main", "-usejavacp"]
    subprocess.run([*compiler, "-d", jar, source], check=True)
    submit = [
        *(SPARK_HOME / "bin/spark-submit", "--master", "local[*]", "--class", "GraphxRanks"),
        *("--driver-memory", "10g", "--driver-java-options", "-Xms10g -XX:+UseParallelGC"),
        *("--conf", "spark.ui.enabled=false", "--conf", "spark.ui.showConsoleProgress=false"),
        *(jar, str(ITERATIONS), str(os.cpu_count()), f"{work}/graphx", warm_up, *[links] * runs),
    ]
    environment = os.environ | {"SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(submit, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"GraphX failed:\n{done.stderr[-3000:]}")
    lines = [line for line in done.stdout.splitlines() if line.startswith("seconds ")]
    return median(float(line.split()[1]) for line in lines[1:])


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
    for name in ("default", "4 x 4 blocks"):
        assert_ranks(corpusmill.open(f"{work}/root {name}").table("pagerank"), ids, ranks)
    return seconds, iterating


def assert_ranks(table, ids, ranks):
    found = table["id"].cast(pa.int64()).to_numpy()
    np.testing.assert_array_equal(np.sort(found), np.sort(ids))
    scores = table.columns[-1].to_numpy()
    np.testing.assert_allclose(scores[found.argsort()], ranks[ids.argsort()], 1e-9)


def medians(runs):
    """Of the whole, and as text of each stage."""
    stages = zip(STAGES, zip(*runs, strict=True), strict=True)
    return median(map(sum, runs)), ", ".join(f"{name} {median(s):.1f}" for name, s in stages)


def compare(work, warm_up, links, runs):
    builds = [("default", links, {}), ("4 x 4 blocks", links, {"graph.blocks": 4})]
    ours = alone(time_corpusmill, work, warm_up, builds * runs)
    graphx = time_graphx(work, warm_up, links, runs)
    scipy_seconds, iterating = alone(time_scipy, work, links)
    rows = {"GraphX": (graphx, "")}
    rows |= {f"corpusmill, {name}": medians(ours[name]) for name, _, _ in builds}
    rows["SciPy, one core"] = scipy_seconds, f"iterations {iterating:.1f}"
    print(f"{'':26}{'seconds':>8}{'x GraphX':>10}")
    for name, (seconds, parts) in rows.items():
        print(f"{name:26}{seconds:8.1f}{graphx / seconds:10.1f}  {parts}")
    print("Ranks agree with SciPy's within 1e-9.")


def scale_up(work, warm_up, graphs, runs, budget):
    """The larger graph is cut as its budget demands, and the smaller into as many blocks."""
    (few, smaller), (many, larger) = graphs
    settings = {"spark.task_memory": budget}
    seconds = alone(time_corpusmill, work, warm_up, [("larger", larger, settings)] * runs)
    snapshot = latest_snapshot(Storage(f"{work}/root larger"))
    graph, ranked = (snapshot.manifest(name).output.stats for name in STAGES[1:])
    blocks = -(-graph["nodes"] // graph["block_nodes"])
    assert blocks > 1 and not ranked["single_task"]
    ranks = corpusmill.open(f"{work}/root larger").table("pagerank")["pagerank"].to_numpy()
    np.testing.assert_allclose(ranks.sum(), 1, 1e-9)
    builds = [("smaller", smaller, settings | {"graph.blocks": blocks})]
    seconds |= alone(time_corpusmill, work, warm_up, builds * runs)

    print(f"{'edges':>12}{'seconds':>9}{'ns an edge':>12}  {blocks} x {blocks} blocks, {budget}")
    each = []
    for name, edges in (("smaller", few), ("larger", many)):
        total, parts = medians(seconds[name])
        each.append(total / edges * 1e9)
        print(f"{edges:12,}{total:9.1f}{each[-1]:12.0f}  {parts}")
    print(f"An edge of the larger graph takes {each[1] / each[0]:.2f} times as long.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many")
    parser.add_argument("--small", action="store_true", help="only check that it all works")
    parser.add_argument(
        "--scale", action="store_true", help="time corpusmill alone, on 16 M and 160 M edges"
    )
    parser.add_argument("--inputs", help="a folder that keeps the edge files between calls")
    options = parser.parse_args()
    node_bits, edges = (12, 50_000) if options.small else (20, 16_000_000)
    with tempfile.TemporaryDirectory() as work:
        folder = options.inputs or work
        os.makedirs(folder, exist_ok=True)
        warm_up = edge_file(folder, *(SMALL_WARM_UP if options.small else WARM_UP))
        links = edge_file(folder, node_bits, edges)
        if options.scale:
            graphs = [(edges, links), (10 * edges, edge_file(folder, node_bits + 3, 10 * edges))]
            scale_up(work, warm_up, graphs, options.runs, "4MB" if options.small else "512MB")
        else:
            compare(work, warm_up, links, options.runs)


if __name__ == "__main__":
    main()
