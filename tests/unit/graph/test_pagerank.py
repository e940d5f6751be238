import networkx as nx
import pytest

from corpusmill.graph.matrix import HeldMatrix, LinkMatrix
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import PagerankSettings
from tests.unit.graph.graphs import both_matrices, graph_of, random_graph, solve, stored_matrix


@both_matrices
@pytest.mark.parametrize("block_nodes", [2, 4])
@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([(0, 1), (0, 2), (0, 3)], [0.206186, 0.264605, 0.264605, 0.264605]),
        ([(0, 1)], [0.259740, 0.480519, 0.259740]),
        ([], [0.25] * 4),
    ],
)
def test_on_paper(storage, kind, block_nodes, edges, expected):
    matrix = stored_matrix(storage, kind, graph_of(len(expected), edges), block_nodes)
    vectors, _ = solve(pagerank, PagerankSettings(), matrix)
    assert vectors["pagerank"] == pytest.approx(expected, abs=1e-6)


@both_matrices
@pytest.mark.parametrize(("block_nodes", "damping"), [(30, 0.85), (8, 0.85), (8, 0.5)])
def test_equals_networkx(rng, storage, kind, block_nodes, damping):
    graph, settings = random_graph(rng), PagerankSettings(tolerance=1e-12, damping=damping)
    vectors, residuals = solve(pagerank, settings, stored_matrix(storage, kind, graph, block_nodes))
    expected = nx.pagerank(graph, damping, tol=1e-14, max_iter=1000)
    assert vectors["pagerank"] == pytest.approx([expected[node] for node in graph], rel=1e-9)
    assert residuals[-1] < 1e-12 <= residuals[-2]


@pytest.mark.parametrize(
    ("limits", "steps"),
    [({"iterations": 1}, 1), ({"iterations": 200}, 200), ({"max_iterations": 3}, 3)],
)
def test_ranks_sum_to_one_wherever_it_stops(rng, storage, limits, steps):
    matrix = stored_matrix(storage, HeldMatrix, random_graph(rng), 8)
    vectors, residuals = solve(pagerank, PagerankSettings(**limits), matrix)
    assert len(residuals) == steps
    assert vectors["pagerank"].sum() == pytest.approx(1, abs=1e-12)


def test_only_the_last_step_stays_on_disk(storage):
    matrix = stored_matrix(storage, LinkMatrix, graph_of(2, [(0, 1)]), 1)
    solve(pagerank, PagerankSettings(iterations=5), matrix)
    assert storage.names("") == ["step-5", "tables"]
