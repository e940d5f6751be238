"""Time corpusmill beside ordinary Spark code, in turn, on the same input and cores."""

import argparse
import os
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

from tests.benchmarks import agreement, graphs, inputs, ordinary, product


def alone(function, *arguments):
    """In a process of its own, so that each side gets a JVM set up for it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1, help="report the median of this many")
    parser.add_argument("--small", action="store_true", help="only check that it all works")
    options = parser.parse_args()
    data = os.environ.get("CORPUSMILL_DATA") or parser.error("set CORPUSMILL_DATA")
    corpus = f"{data}/nfcorpus" if options.small else f"{data}/enwiki"

    with tempfile.TemporaryDirectory() as work:
        full, warm_up, ours, theirs = (f"{work}/{n}" for n in ("full", "warm-up", "ours", "theirs"))
        seconds, peak_bytes = product.peak_of("build", corpus, "--out", f"{work}/root")
        alone(inputs.export, f"{work}/root", full)
        alone(inputs.export, f"{work}/root", warm_up, 30)
        graphs.write_rmat(
            f"{full}/edges.tsv", *((12, 50_000) if options.small else (20, 16_000_000))
        )
        graphs.write_rmat(f"{warm_up}/edges.tsv", 12, 50_000)
        runs = []
        for _ in range(options.runs):
            stages = alone(product.measure, corpus, warm_up, full, ours)
            runs.append((stages, alone(ordinary.measure, warm_up, full, theirs)))
            alone(agreement.check, ours, theirs)
            shutil.rmtree(ours)
            shutil.rmtree(theirs)

    print(f"{'work':14}{'ordinary s':>11}{'corpusmill s':>14}{'ratio':>7}  stages")
    for name, stage_names in product.STAGES.items():
        other = median(run[1][name] for run in runs)
        own = median(sum(run[0][name].values()) for run in runs)
        parts = ", ".join(f"{s} {median(run[0][name][s] for run in runs):.1f}" for s in stage_names)
        print(f"{name:14}{other:11.1f}{own:14.1f}{other / own:7.1f}  {parts}")
    print(f"Outputs agree. The whole build, with start-up, took {seconds:.0f} s", end=" ")
    print(f"and at most {peak_bytes / 1e9:.2f} GB in all its processes.")


if __name__ == "__main__":
    main()
