import numpy as np
import pytest

from corpusmill.corpus.batching import in_groups, shared_codes


def test_groups_on_paper():
    shares = [0.25, 2, 0.25, 0.5, 0.25, 0.125]
    assert in_groups(shares, float, slots=1) == [[2], [0.5, 0.25], [0.25, 0.25, 0.125]]
    assert in_groups([0, 0, 0], float, slots=2) == [[0, 0], [0]]


@pytest.mark.parametrize("slots", [1, 3, 500])
def test_each_segment_is_in_one_group_that_fits(rng, slots):
    shares = rng.exponential(0.2, 200).tolist()
    groups = in_groups(shares, float, slots)
    assert sorted(share for group in groups for share in group) == sorted(shares)
    assert all(len(group) == 1 or sum(group) <= 1 for group in groups)
    assert len(groups) >= min(slots, len(shares))


def test_shared_codes_on_paper():
    ids, places = shared_codes([np.array([3, -1, 9]), np.array([-1, 5, 9])])
    assert ids.tolist() == [3, 5, 9]
    assert [each.tolist() for each in places] == [[0, 3, 2], [3, 1, 2]]
