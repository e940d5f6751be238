import pyarrow as pa
import pytest
from hypothesis import given

from corpusmill.kernels.strings import byte_order
from tests.kernels.similar_strings import similar_strings
from tests.support.samples import seeded


@seeded
@given(similar_strings)
def test_byte_order_equals_sorting_the_bytes(strings):
    order, differs = byte_order(pa.array(["sliced off", *strings])[1:])
    assert order.tolist() == sorted(range(len(strings)), key=lambda at: strings[at].encode())
    ordered = [strings[at] for at in order]
    assert differs.tolist() == [a != b for a, b in zip([None, *ordered], ordered, strict=False)]


@pytest.mark.parametrize("heads", [1, 5, 2000])
def test_byte_order_is_stable_in_long_and_short_runs_of_ties(rng, heads):
    drawn = zip(rng.integers(heads, size=5000), rng.integers(300, size=5000), strict=True)
    strings = [f"{prefix:07d}{rest}" for prefix, rest in drawn]
    order, differs = byte_order(pa.array(strings))
    assert order.tolist() == sorted(range(len(strings)), key=strings.__getitem__)
    assert differs.sum() == len(set(strings))
