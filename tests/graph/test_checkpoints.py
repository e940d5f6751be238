from dataclasses import replace
from pathlib import Path

import pytest

from corpusmill.graph.cached_matrix import CachedMatrix
from corpusmill.graph.hits import hits
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import PagerankSettings
from corpusmill.pipeline import checkpoints
from tests.graph.graphs import both_matrices, graph_of, random_graph, solve, stored_matrix


@pytest.fixture
def folder(storage, monkeypatch):
    """Every step is saved there."""
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS_APART", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_SAVE", 0)
    return replace(storage, location=f"{storage.location}/saved")


@pytest.fixture
def products(monkeypatch):
    """Gets an item for each product of a stripe and a vector."""
    calls, product = [], LinkMatrix.product
    monkeypatch.setattr(LinkMatrix, "product", lambda *given: calls.append(1) or product(*given))
    return calls


def as_lists(solution):
    return {name: values.tolist() for name, values in solution[0].items()}, solution[1]


@both_matrices
@pytest.mark.parametrize("algorithm", [pagerank, hits])
def test_going_on_takes_only_the_rest_and_gives_the_same_bits(
    rng, storage, folder, products, kind, algorithm
):
    matrix = stored_matrix(storage, kind, random_graph(rng), 8)
    whole = as_lists(solve(algorithm, PagerankSettings(iterations=5), matrix))
    per_step = len(products) // 5
    solve(algorithm, PagerankSettings(iterations=3), matrix, folder)
    assert checkpoints.Checkpoints(folder).last().step == 3
    products.clear()
    assert as_lists(solve(algorithm, PagerankSettings(iterations=5), matrix, folder)) == whole
    assert len(products) == 2 * per_step


def test_a_run_saved_at_its_last_step_takes_no_more(rng, storage, folder, products):
    matrix = stored_matrix(storage, CachedMatrix, random_graph(rng), 30)
    settings = PagerankSettings(tolerance=1e-2)
    first = as_lists(solve(pagerank, settings, matrix, folder))
    products.clear()
    assert as_lists(solve(pagerank, settings, matrix, folder)) == first
    assert not products


@pytest.mark.parametrize("pattern", ["*.f64", "state.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"\0" * 64)])
def test_a_damaged_save_is_not_used(rng, storage, folder, pattern, harm):
    matrix = stored_matrix(storage, CachedMatrix, random_graph(rng), 8)
    settings = PagerankSettings(iterations=2)
    whole = as_lists(solve(pagerank, settings, matrix, folder))
    harm(next(Path(folder.location).rglob(pattern)))
    assert as_lists(solve(pagerank, settings, matrix, folder)) == whole


def test_disk_space_stays_flat_over_200_steps(storage, folder, monkeypatch):
    matrix, held = stored_matrix(storage, LinkMatrix, graph_of(4, [(0, 1)]), 2), []
    product = LinkMatrix.product

    def watched(self, block, *rest):
        if block == 0:
            vectors = [f for f in storage.files("") if "step-" in f.name or f.name.endswith(".f64")]
            held.append(sum(file.size_bytes for file in vectors))
        return product(self, block, *rest)

    monkeypatch.setattr(LinkMatrix, "product", watched)
    solve(pagerank, PagerankSettings(iterations=200), matrix, folder)
    assert held[1:] == [3 * 4 * 8] * 199  # ranks, contributions and the saved ranks
    assert len(folder.names("")) == 1
