"""PageRank on 16 M and on 160 M edges, within a task budget of 512 MB."""

import numpy as np

import corpusmill
from benchmarks.graphx import edge_file, rank_in_turn
from benchmarks.harness import OURS
from corpusmill.store.snapshot import latest_snapshot
from corpusmill.store.storage import storage_at


def run(bench):
    """The larger graph is cut as its budget demands, and the smaller into as many blocks."""
    node_bits, edges, budget = (12, 50_000, "4MB") if bench.small else (20, 16_000_000, "512MB")
    smaller = edge_file(bench.work, node_bits, edges)
    larger = edge_file(bench.work, node_bits + 3, 10 * edges)
    settings, root = {"spark.task_memory": budget}, f"{bench.work}/root larger"
    for _ in range(bench.runs):
        (slow,) = rank_in_turn(bench, ("larger", larger, settings))
        snapshot = latest_snapshot(storage_at(root))
        graph, ranked = (snapshot.manifest(name).output.stats for name in ("graph", "pagerank"))
        blocks = -(-graph["nodes"] // graph["block_nodes"])
        assert blocks > 1 and not ranked["single_task"]
        np.testing.assert_allclose(np.sum(corpusmill.open(root).table("pagerank")["pagerank"]), 1)
        (quick,) = rank_in_turn(bench, ("smaller", smaller, settings | {"graph.blocks": blocks}))
        bench.add(f"{blocks} x {blocks} blocks", OURS, quick)
        bench.add(f"{blocks} x {blocks} blocks", "ten times the edges", slow)
