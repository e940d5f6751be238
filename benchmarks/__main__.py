"""Run corpusmill and its peers in turn, on the same input and cores, and check that they agree."""

import argparse
import os
import tempfile
from importlib import import_module

from benchmarks.harness import Bench

USUAL = ("whole", "text", "graphx", "lm", "demo")
OTHERS = ("whole_2gb", "crawl", "shards", "floor")
OTHERS += ("growth", "skew", "executors", "joins", "edges", "search", "refresh", "scoring")
OTHERS += ("vectors", "classify", "tagging", "embed", "warc", "odd_pages", "checks", "tables")
OTHERS += ("extraction", "filters", "count", "ranking", "segments", "metadata", "tiny_files")
OTHERS += ("connect", "nnlm")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = f"of {', '.join(USUAL + OTHERS)}; by default the first {len(USUAL)}"
    parser.add_argument("names", nargs="*", default=USUAL, help=names)
    parser.add_argument("--runs", type=int, help="report the median of this many; by default 3")
    parser.add_argument("--small", action="store_true", help="only check that it all works")
    options = parser.parse_args()
    data = os.environ.get("CORPUSMILL_DATA") or parser.error("set CORPUSMILL_DATA")
    if not {*options.names} <= {*USUAL, *OTHERS}:
        parser.error(f"name some {names}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # a peer loads ONNX Runtime without the product
    runs = options.runs or (1 if options.small else 3)
    for name in options.names:
        with tempfile.TemporaryDirectory() as work:
            bench = Bench(os.path.abspath(data), work, runs, options.small)
            import_module(f"benchmarks.{name}").run(bench)
        print(*bench.table(), sep="\n", flush=True)


if __name__ == "__main__":
    main()
