"""Choosing a few nodes by PageRank, and finding the edges among them, in one pass each."""

from collections.abc import Iterator, Sequence

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.graph.host_names import host_of, reverse
from corpusmill.graph.levels import PAGE, Level
from corpusmill.graph.reader import best_nodes, scores_of
from corpusmill.store.reader import StoredTable, Tables

MOST_NODES = 100_000


def choose_nodes(tables: Tables, level: Level, ids: Sequence[str], k: int) -> tuple[Array, int]:
    """At most k nodes in order, and the number of candidates that did not fit.

    The candidates are the given nodes, which always fit, and their neighbours; without ids, all.
    """
    if k > MOST_NODES:
        raise InputError(f"a subgraph has at most {MOST_NODES:,} nodes. Export the whole `graph`.")
    ranked = scores_of(tables[level.pagerank], "pagerank")
    if not ids:
        nodes, _ = best_nodes(ranked, k)
        return np.sort(nodes), tables[level.nodes].visible_rows() - len(nodes)
    given = np.unique([_node(tables[level.nodes], level, id) for id in ids])
    if len(given) > k:
        raise InputError(f"{len(given):,} ids do not fit a subgraph of {k:,} nodes. Raise k.")
    candidates = 0

    def neighbours() -> Iterator[tuple[Array, Array]]:
        nonlocal candidates
        edges = tables[level.edges]
        targets = _joined([target for _, target in edges_from(edges, given)])
        for nodes, scores in ranked:
            near = np.isin(nodes, targets)
            for rows in edges.scan((int(nodes[0]),), (int(nodes[-1]),), ["target"]):
                into = np.isin(to_numpy(rows["target"]), given)
                near[nodes.searchsorted(to_numpy(rows["source"])[into])] = True
            near &= ~np.isin(nodes, given)
            candidates += int(near.sum())
            yield nodes[near], scores[near]

    nodes, _ = best_nodes(neighbours(), k - len(given))
    return np.union1d(given, nodes), candidates - len(nodes)


def edges_from(edges: StoredTable, nodes: Array) -> Iterator[tuple[Array, Array]]:
    """Sources and targets of the edges out of these sorted nodes, in batches."""
    for rows in edges.scan_near(nodes):
        source, target = to_numpy(rows["source"]), to_numpy(rows["target"])
        kept = np.isin(source, nodes)
        yield source[kept], target[kept]


def _joined(arrays: list[Array]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *arrays])


def _node(nodes: StoredTable, level: Level, id: str) -> int:
    key = id if level == PAGE else reverse(host_of(f"http://{id}") or id)
    for row in nodes.lookup(key, columns=["node"]):
        return row["node"]
    raise InputError(f"the {level.name} graph has no node {id!r}")
