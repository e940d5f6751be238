from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.kernels.block import slices
from corpusmill.kernels.counts import Counts
from tests.support.samples import counts_of, items_of, seeded

WORDS = [0, 1, 255, 256, 2**32, 2**56, 2**63 - 1]


def counters(width):
    counts = st.sampled_from([1, 2, 256, 257, 2**31, 2**31 + 1, 2**57])
    keys = st.tuples(*[st.sampled_from(WORDS)] * width)
    return st.lists(st.dictionaries(keys, counts, min_size=1, max_size=8), min_size=1, max_size=6)


several_counters = st.integers(1, 3).flatmap(counters)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("size", [0, 1, 900])
def test_counting_equals_a_counter(rng, width, size):
    words = rng.choice(WORDS, (width, size))
    expected = Counter(map(tuple, words.T.tolist()))
    assert items_of(Counts.of(list(words))) == sorted(expected.items())


@seeded
@given(several_counters)
def test_decoding_undoes_encoding(given_counters):
    for counter in given_counters:
        assert items_of(Counts.decode(counts_of(counter).encode())) == sorted(counter.items())


def test_an_empty_block_keeps_its_width():
    assert Counts.decode(Counts(np.empty((0, 3), np.int64)).encode()).rows.shape == (0, 3)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_rows_in_no_order_survive_encoding(rng, width):
    rows = rng.choice([*WORDS, 2**48 + 1, 2**56 + 1], (500, width + 1))
    assert np.array_equal(Counts.decode(Counts(rows).encode()).rows, rows)


@pytest.mark.parametrize("prefix", [[], [7]])
def test_near_keys_counted_once_take_two_bytes(prefix):
    block = Counts.of([*(np.full(1000, word) for word in prefix), 2**60 + np.arange(1000)])
    assert len(block.encode()) < 2 * len(block) + 40


@seeded
@given(several_counters)
def test_merging_equals_adding_counters(given_counters):
    merged = Counts.merge([counts_of(counter) for counter in given_counters])
    assert items_of(merged) == sorted(sum(map(Counter, given_counters), Counter()).items())


def test_blocks_that_only_touch_are_combined():
    blocks = [counts_of({(1,): 1, (2,): 2**31}), counts_of({(2,): 2**31}), counts_of({(3,): 1})]
    assert items_of(Counts.merge(blocks)) == [((1,), 1), ((2,), 2**32), ((3,), 1)]


@pytest.mark.parametrize(("size_bytes", "lengths"), [(1, [1] * 10), (64, [4, 4, 2]), (999, [10])])
def test_pieces_cover_the_block(size_bytes, lengths):
    block = Counts.of([np.arange(10)])
    cut = list(slices(block, size_bytes))
    assert [len(part) for part in cut] == lengths
    assert items_of(Counts.merge(cut)) == items_of(block)
