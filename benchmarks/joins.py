"""PageRank beside ordinary Spark code, which ranks by joins."""

import pyarrow.parquet as pq

import corpusmill
from benchmarks import ordinary
from benchmarks.graphx import assert_ranks, full_file, rank_in_turn, warm_up_file
from benchmarks.harness import OURS, figure_of, size_bytes, watched


def run(bench):
    folders = warm_up_file(bench).parent, full_file(bench).parent
    for number in range(bench.runs):
        bench.add("pagerank", OURS, *rank_in_turn(bench, (OURS, full_file(bench), {})))
        out = f"{bench.work}/joins{number}"
        (seconds, steps), memory = watched(ordinary.measure, [ordinary.pagerank], *folders, out)
        size = size_bytes(f"{out}/pagerank")
        figure = figure_of(seconds["pagerank"], steps["pagerank"], memory, size)
        bench.add("pagerank", "ordinary Spark", figure)
        theirs = (column.to_numpy() for column in pq.read_table(f"{out}/pagerank").columns)
        assert_ranks(corpusmill.open(f"{bench.work}/root {OURS}").table("pagerank"), *theirs)
