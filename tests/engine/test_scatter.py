from itertools import pairwise

import numpy as np
import pytest

from corpusmill.engine.scatter import Target, _even_cuts, addressed


def test_small_and_large_segments_make_ranges_of_like_size():
    rows = [15_000] * 60 + [250_000] * 60
    cuts = _even_cuts([Target("", each) for each in rows], 30)
    sizes = [sum(rows[start:stop]) for start, stop in pairwise(cuts)]
    assert len(sizes) == 30 and sum(sizes) == sum(rows) and max(sizes) <= 750_000


def test_no_range_is_empty_unless_there_is_no_segment():
    assert _even_cuts([Target("", 10**7), Target("", 0), Target("", 10**7)], 50) == [0, 1, 2, 3]
    assert _even_cuts([], 50) == [0, 0]


@pytest.mark.parametrize("size", [0, 300])
@pytest.mark.parametrize("ascending", [True, False])
def test_addressed_values_are_sorted_by_segment_and_row(rng, size, ascending):
    rows = np.arange(size) if ascending else rng.permutation(size)
    segments, first, second = rng.choice([0, 2, 700], (3, size)).astype(np.int32)
    columns = (segments.tolist(), rows.tolist(), first.tolist(), second.tolist())
    expected = sorted([s << 32 | row, *values] for s, row, *values in zip(*columns, strict=True))
    assert addressed(segments, rows, first, second).rows.tolist() == expected
