import networkx as nx
import numpy as np
import pytest

from corpusmill.graph.hits import hits
from corpusmill.graph.settings import IterationSettings
from tests.graph.graphs import both_matrices, graph_of, random_graph, solve, stored_matrix


def unit(values):
    return pytest.approx(np.array(values) / np.linalg.norm(values), abs=1e-9)


@both_matrices
def test_one_step_on_paper(storage, kind):
    matrix = stored_matrix(storage, kind, graph_of(3, [(0, 1), (0, 2), (1, 2)]), 2)
    vectors, _ = solve(hits, IterationSettings(iterations=1), matrix)
    assert vectors["authority"] == unit([0, 1, 2])
    assert vectors["hub"] == unit([3, 2, 0])


@both_matrices
@pytest.mark.parametrize("block_nodes", [30, 8])
def test_equals_networkx(rng, storage, kind, block_nodes):
    graph = random_graph(rng)
    matrix = stored_matrix(storage, kind, graph, block_nodes)
    vectors, _ = solve(hits, IterationSettings(tolerance=1e-11), matrix)
    hub, authority = nx.hits(graph, tol=1e-14, max_iter=1000, nstart=dict.fromkeys(graph, 1.0))
    assert vectors["authority"] == unit([authority[node] for node in graph])
    assert vectors["hub"] == unit([hub[node] for node in graph])


@both_matrices
def test_without_edges_all_scores_are_zero(storage, kind):
    vectors, _ = solve(hits, IterationSettings(), stored_matrix(storage, kind, graph_of(3, []), 2))
    assert vectors["authority"].tolist() == vectors["hub"].tolist() == [0, 0, 0]
