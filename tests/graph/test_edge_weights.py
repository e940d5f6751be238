from collections import defaultdict

import numpy as np
import pytest

from corpusmill.errors import InputError
from corpusmill.graph.edge_weights import as_key_word, combine_repeats, weights_of
from corpusmill.kernels.counts import Counts


def weighed(edges, weights, summed, chunks):
    rows = Counts.of([edges, as_key_word(weights)]).rows
    found = np.concatenate(list(combine_repeats(np.array_split(rows, chunks), summed)))
    return list(zip(found[:, 0].tolist(), weights_of(found).tolist(), strict=True))


@pytest.mark.parametrize(("summed", "combine"), [(False, max), (True, sum)])
def test_repeats_combine_the_same_however_they_are_cut(rng, summed, combine):
    edges, weights = rng.integers(0, 9, 300), rng.choice([-0.0, *rng.random(30)], 300)
    given = defaultdict(list)
    for edge, weight in zip(edges.tolist(), weights.tolist(), strict=True):
        given[edge].append(weight)
    whole = weighed(edges, weights, summed, 1)
    assert whole == [(edge, pytest.approx(combine(given[edge]))) for edge in sorted(given)]
    assert weighed(edges, weights, summed, 70) == whole


@pytest.mark.parametrize("weight", [-1, np.inf])
def test_a_weight_that_is_negative_or_infinite_is_refused(weight):
    with pytest.raises(InputError, match=r"graph\.weights=false"):
        as_key_word(np.array([1.0, weight]))
