import networkx as nx
import numpy as np
import pytest

from corpusmill.graph.matrix import LinkMatrix, fits_one_task, nodes_per_block
from tests.graph.graphs import both_matrices, random_graph, stored_matrix


@both_matrices
@pytest.mark.parametrize("block_nodes", [1, 7, 30, 100])
@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("band_nodes", [1, 4, 100])
def test_products_equal_the_dense_matrix(
    rng, storage, monkeypatch, kind, block_nodes, backward, band_nodes
):
    monkeypatch.setattr("corpusmill.graph.cached_matrix._BAND_NODES", band_nodes)
    graph, vector = random_graph(rng), rng.random(30)
    matrix, dense = stored_matrix(storage, kind, graph, block_nodes), nx.to_numpy_array(graph)
    blocks = [vector[slice(*matrix.span(block))] for block in matrix.blocks]
    found = [matrix.product(block, blocks.__getitem__, backward) for block in matrix.blocks]
    assert np.concatenate(found) == pytest.approx(dense @ vector if backward else vector @ dense)


@pytest.mark.parametrize(
    ("nodes", "edges", "expected"),
    [
        pytest.param(0, 0, 1, id="empty"),
        pytest.param(10**6, 10**7, 10**6, id="one-task"),
        pytest.param(10**6, 10**9, 250_000, id="one-block-a-slot"),
        pytest.param(2**30, 10**9, 2**21, id="cut-for-memory"),
    ],
)
def test_block_size(nodes, edges, expected):
    assert nodes_per_block(nodes, edges, 256 << 20, slots=4) == expected
    assert fits_one_task(nodes, edges, 256 << 20) == (expected >= nodes)


def test_work_that_is_spread_never_has_a_whole_vector():
    assert nodes_per_block(1000, 10**9, 256 << 20, slots=1) == 500


@pytest.mark.parametrize("block_nodes", [7, 30])
def test_counted_edges_are_the_degrees(rng, storage, block_nodes):
    graph = random_graph(rng)
    matrix = stored_matrix(storage, LinkMatrix, graph, block_nodes)
    into, out_of = np.hstack([matrix.count_edges(block) for block in matrix.blocks])
    assert dict(enumerate(into)) == dict(graph.in_degree)
    assert dict(enumerate(out_of)) == dict(graph.out_degree)
