from dataclasses import replace

import numpy as np
import pytest

from corpusmill.graph.neighbours import sample_neighbours
from corpusmill.graph.tables import IN_LINKS
from corpusmill.store.reader import StoredTable
from corpusmill.store.writer import write_table


def test_a_sample_of_a_long_list_is_seeded_and_its_own(storage):
    table, nodes = replace(IN_LINKS, group_rows=16), np.repeat([1, 3, 4], [20, 300, 5])
    files = write_table(storage, table, node=nodes, other=np.arange(325))
    stored = StoredTable(storage, table, tuple(files))
    assert sample_neighbours(stored, 3, 1000, "s").tolist() == list(range(20, 320))
    sizes = [len(sample_neighbours(stored, node, 50, "s")) for node in range(6)]
    assert sizes == [0, 20, 0, 50, 5, 0]
    first, again, other = (set(sample_neighbours(stored, 3, 50, seed)) for seed in "sst")
    assert first == again != other and len(first) == 50


class HidesOddNodes:
    def needs(self, table):
        return ["other"]

    def apply(self, table, part, rows, numbers):
        return rows.filter(rows["other"].to_numpy() % 2 == 0)


@pytest.mark.parametrize(("node", "limit"), [(1, 7), (1, 100), (5, 7)])
def test_a_sample_under_a_mask_is_that_of_a_graph_without_the_hidden_links(storage, node, limit):
    table = replace(IN_LINKS, group_rows=8)

    def links(others, mask=None):
        nodes = np.repeat([0, 1, 2], len(others))
        files = write_table(storage, table, node=nodes, other=np.tile(others, 3))
        return StoredTable(storage, table, tuple(files), mask)

    masked, rebuilt = links(np.arange(60), HidesOddNodes()), links(np.arange(0, 60, 2))
    found, expected = (sample_neighbours(each, node, limit, "a") for each in (masked, rebuilt))
    assert found.tolist() == expected.tolist()
