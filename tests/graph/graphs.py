"""Storing or building a small graph, and iterating over it."""

from contextlib import contextmanager
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import corpusmill
from corpusmill.graph.cached_matrix import CachedMatrix
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.power_iteration import PowerIteration, load
from corpusmill.graph.tables import DEGREES, EDGES, NODES, WEIGHTED_EDGES
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table
from tests.support.roots import write_files

both_matrices = pytest.mark.parametrize("kind", [LinkMatrix, CachedMatrix])


def graph_of(nodes, edges):
    graph = nx.empty_graph(nodes, nx.DiGraph)
    graph.add_edges_from(edges)
    return graph


def id_of(node):
    return f"n{node:03d}"


def random_graph(rng):
    """Of 30 nodes, the last 8 have no out-links, and the first 10 no in-links."""
    return graph_of(30, rng.integers([0, 10], [22, 29], (120, 2)).tolist())


def stored_matrix(storage, kind, graph, block_nodes):
    """Each stripe in two files of small row groups, which cut through blocks."""
    edges, files = np.array(sorted(graph.edges), np.int64).reshape(-1, 2), []
    weighted = len(edges) > 0 and nx.is_weighted(graph)
    table = replace(WEIGHTED_EDGES if weighted else EDGES, group_rows=16)
    stripes = edges[:, 1] // block_nodes
    for stripe in np.unique(stripes):
        for some in np.array_split(edges[stripes == stripe], 2):
            weights = [graph.edges[edge].get("weight") for edge in some.tolist()]
            columns = {"source": some[:, 0], "target": some[:, 1], "weight": weights}
            files += write_table(storage, table, str(stripe), **columns)
    ids = [id_of(node) for node in graph]
    files += write_table(storage, NODES, node=list(graph), id=ids, documents=[0] * len(ids))
    files += write_table(
        storage,
        DEGREES,
        node=list(graph),
        in_degree=[degree for _, degree in graph.in_degree],
        out_degree=[degree for _, degree in graph.out_degree],
    )
    return kind(Tables(storage, tuple(files)), len(graph), block_nodes, weighted)


def build_links(executor, folder, content, **options):
    links = write_files(folder, {"edges.tsv": content}) / "edges.tsv"
    corpusmill.build(out=folder / "root", links=links, spark=executor, **options)
    return corpusmill.open(folder / "root")


@contextmanager
def cut_small(nodes):
    """Two stripes, and batches of so many nodes, without the many segments of a tiny budget."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("graph", "contraction"):
            patch.setattr(
                f"corpusmill.graph.stages.{module}.nodes_per_block", lambda n, *_, **__: n // 2 + 1
            )
        patch.setattr(
            "corpusmill.graph.stages.hosts_and_domains.node_batches",
            lambda _, n: range(0, n, nodes),
        )
        yield


def solve(algorithm, settings, matrix, checkpoints=None):
    """The whole vectors by name, and the residuals."""
    scratch = None if isinstance(matrix, CachedMatrix) else matrix.tables.storage
    iteration = PowerIteration(matrix, scratch, checkpoints)
    scores = algorithm(settings, iteration, lambda work: list(map(work, matrix.blocks)))
    vectors = {
        name: np.concatenate([load(block) for block in blocks])
        for name, blocks in scores.vectors.items()
    }
    return vectors, scores.residuals
