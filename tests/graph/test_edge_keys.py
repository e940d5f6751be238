import numpy as np
import pytest

from corpusmill.graph.edge_keys import EdgeKeys


@pytest.mark.parametrize("self_links", [False, True])
@pytest.mark.parametrize(("nodes", "words"), [(40, 1), (1 << 40, 2)])
def test_keys_give_back_the_distinct_edges_by_stripe(rng, nodes, words, self_links):
    keys = EdgeKeys(nodes, nodes // 3, self_links)
    assert keys.layout.width == words
    of_code = np.append(rng.integers(0, nodes, 20), [-1, -1])
    source, target = rng.integers(0, 22, (2, 500), np.int32)
    found = [
        (stripe, *edge)
        for stripe, same in keys.by_stripe([keys.count(of_code, source, target, None).rows])
        for rows in same
        for edge in zip(*keys.ends(stripe, rows).values(), strict=True)
    ]
    links = zip(of_code[source], of_code[target], strict=True)
    kept = {
        (b // (nodes // 3), a, b) for a, b in links if min(a, b) >= 0 and (a != b or self_links)
    }
    assert found == sorted(kept)
