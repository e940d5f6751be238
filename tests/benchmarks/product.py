"""The product's side of the benchmark, with the Spark that the command would start."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

import corpusmill
from corpusmill.spark.session import open_cluster
from corpusmill.spark.settings import SparkSettings
from tests.benchmarks.ordinary import ITERATIONS

STAGES = {
    "index": ("tokenize", "index", "idf"),
    "ngrams": ("vocabulary", "ngrams"),
    "cooccurrence": ("vocabulary", "cooccurrence"),
    "pagerank": ("ingest", "graph", "pagerank"),
}


def measure(corpus, warm_up, inputs, out):
    """Seconds for each work, and for each of its stages, after a small build has loaded kernels."""
    ranking = {"stages": "pagerank", "settings": {"pagerank.iterations": ITERATIONS}}
    with open_cluster(SparkSettings()):
        for name, documents, edges in (
            ("warm-up", f"{warm_up}/documents", warm_up),
            ("", corpus, inputs),
        ):
            text = corpusmill.build(
                documents, f"{out}/{name}text", stages="idf,ngrams,cooccurrence"
            )
            graph = corpusmill.build(
                out=f"{out}/{name}graph", links=f"{edges}/edges.tsv", **ranking
            )
    return {
        work: {s: (graph if work == "pagerank" else text)["stages"][s]["seconds"] for s in stages}
        for work, stages in STAGES.items()
    }


def peak_of(*arguments):
    """Seconds and peak resident bytes of the command with every process below it."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "corpusmill", *arguments]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    peak_bytes = 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            tree = [process, *process.children(recursive=True)]
            peak_bytes = max(peak_bytes, sum(member.memory_info().rss for member in tree))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit("the command failed")
    return time.perf_counter() - started, peak_bytes
