from functools import partial

import networkx as nx
import pyarrow as pa
import pytest

from corpusmill.graph.cached_matrix import CachedMatrix
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import PagerankSettings
from corpusmill.graph.teleport import Teleport, find_nodes
from tests.graph.graphs import both_matrices, graph_of, id_of, random_graph, solve, stored_matrix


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
    matrix = stored_matrix(storage, CachedMatrix, random_graph(rng), 8)
    vectors, residuals = solve(pagerank, PagerankSettings(**limits), matrix)
    assert len(residuals) == steps
    assert vectors["pagerank"].sum() == pytest.approx(1, abs=1e-12)


def test_only_the_last_step_stays_on_disk(storage):
    matrix = stored_matrix(storage, LinkMatrix, graph_of(2, [(0, 1)]), 1)
    solve(pagerank, PagerankSettings(iterations=5), matrix)
    assert storage.names("") == ["step-5", "tables"]


@both_matrices
@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        # From (1/2, 1/2), a gets 1/4 and b 1/4 + 1/4, which sum to 3/4.
        ({"iterations": 1}, [1 / 3, 2 / 3]),
        # At rest s a = 1/4 with s = 1/2 + a/2, so 2a^2 + 2a = 1.
        ({}, [(3**0.5 - 1) / 2, (3 - 3**0.5) / 2]),
    ],
)
def test_renormalize_on_paper(storage, kind, limits, expected):
    matrix = stored_matrix(storage, kind, graph_of(2, [(0, 1)]), 1)
    settings = PagerankSettings(damping=0.5, dangling="renormalize", **limits)
    assert solve(pagerank, settings, matrix)[0]["pagerank"] == pytest.approx(expected, abs=1e-9)
    assert solve(pagerank, PagerankSettings(damping=0.5), matrix)[0]["pagerank"] == pytest.approx(
        [0.4, 0.6]
    )


def test_renormalize_keeps_the_sum_where_most_rank_dangles(storage):
    matrix = stored_matrix(storage, CachedMatrix, graph_of(50, [(0, 1)]), 8)
    vectors, _ = solve(pagerank, PagerankSettings(iterations=200, dangling="renormalize"), matrix)
    assert vectors["pagerank"].sum() == pytest.approx(1, abs=1e-14)


def look_up(matrix, *batches):
    arrays = [pa.array(ids, pa.string()) for ids in batches]
    return [find_nodes(matrix, matrix.tables.storage, lambda: arrays, p) for p in matrix.blocks]


def teleport_to(matrix, ids):
    return Teleport([block.nodes for block in look_up(matrix, ids)])


@both_matrices
@pytest.mark.parametrize("chosen", [None, [3, 8, 29]])
def test_weights_and_teleport_equal_networkx(rng, storage, kind, chosen):
    graph = random_graph(rng)
    for source, _, edge in graph.edges(data=True):
        edge["weight"] = rng.random() * 10 if source > 3 else 0.0  # the first four then dangle
    matrix = stored_matrix(storage, kind, graph, 8)
    teleport = chosen and teleport_to(matrix, list(map(id_of, chosen)))
    settings = PagerankSettings(tolerance=1e-13)
    vectors, _ = solve(partial(pagerank, teleport=teleport), settings, matrix)
    expected = nx.pagerank(graph, 0.85, chosen and dict.fromkeys(chosen, 1), 1000, 1e-14)
    assert vectors["pagerank"] == pytest.approx([expected[node] for node in graph], abs=1e-11)


def test_renormalize_with_teleport_on_paper(storage):
    """Only a is jumped to: s a = 1/2 with s = 1/2 + a/2, so a^2 + a = 1."""
    matrix = stored_matrix(storage, CachedMatrix, graph_of(2, [(0, 1)]), 1)
    ranking = partial(pagerank, teleport=teleport_to(matrix, [id_of(0)]))
    vectors, _ = solve(ranking, PagerankSettings(damping=0.5, dangling="renormalize"), matrix)
    assert vectors["pagerank"] == pytest.approx([(5**0.5 - 1) / 2, (3 - 5**0.5) / 2])


@pytest.mark.parametrize("at_once", [2, 1000])
def test_each_listed_id_is_found_or_counted_once(storage, monkeypatch, at_once):
    monkeypatch.setattr("corpusmill.graph.teleport.IDS_AT_ONCE", at_once)
    matrix = stored_matrix(storage, LinkMatrix, graph_of(9, []), 3)
    found = look_up(matrix, ["z", "n008", "n003"], [], ["a", "n0025", "n003", "n002"])
    assert [block.nodes.offsets.read().tolist() for block in found] == [[2], [0], [2]]
    assert [(block.unknown, block.unknown_example) for block in found] == [
        (2, "a"),
        (0, None),
        (1, "z"),
    ]
