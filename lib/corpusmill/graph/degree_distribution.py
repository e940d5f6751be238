"""How many nodes have each degree. A graph of m edges has at most about sqrt(2m) distinct ones."""

from collections import Counter

import numpy as np

from corpusmill.arrays import to_numpy
from corpusmill.graph.levels import PAGE, Level
from corpusmill.graph.reader import level_tables
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot


def describe_degrees(snapshot: Snapshot, level: Level) -> Json:
    tables = level_tables(snapshot, level, level.stage, "there are no degrees")
    nodes, edges = tables[level.nodes].rows, tables[level.edges].rows
    left_out = 0
    if level != PAGE:
        left_out = snapshot.manifest("hosts", seen_by=level.stage).output.stats["left_out"]
    return {
        "nodes": nodes,
        "edges": edges,
        "mean": edges / nodes if nodes else 0.0,
        "left_out": left_out,
        "in": _distribution(tables[level.degrees], "in_degree"),
        "out": _distribution(tables[level.degrees], "out_degree"),
    }


def _distribution(degrees: StoredTable, name: str) -> Json:
    """Count the nodes of each degree. Of two middle degrees, the median is the lower."""
    nodes: Counter[int] = Counter()
    for rows in degrees.unmasked().batches([name]):
        found, counts = np.unique(to_numpy(rows[name]), return_counts=True)
        nodes.update(dict(zip(found.tolist(), counts.tolist(), strict=True)))
    ordered = sorted(nodes)
    middle = np.searchsorted(np.cumsum([nodes[degree] for degree in ordered]), degrees.rows / 2)
    return {
        "median": ordered[middle] if ordered else 0,
        "max": max(ordered, default=0),
        "distribution": [{"degree": degree, "nodes": nodes[degree]} for degree in ordered],
    }
