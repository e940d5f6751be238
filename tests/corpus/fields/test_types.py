"""The type that holds the values of several files."""

import random
from functools import reduce
from itertools import product

import pyarrow as pa
import pytest

from corpusmill.corpus.fields.types import JSON, column_type, type_of_array, type_of_values, widen
from tests.support.random_records import json_maker

UTC_US, UTC_NS = pa.timestamp("us", "UTC"), pa.timestamp("ns", "UTC")


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, None, 2**62], pa.int64()),
        ([1, 0.5], pa.float64()),
        ([2**53 + 1, 0.5], JSON),
        ([2**63], JSON),
        ([1, True], JSON),
        ([0.5, True], JSON),
        ([1, "1"], JSON),
        ([["a"], "ab"], JSON),
        ([[], [[0, 0.5]]], pa.list_(pa.list_(pa.float64()))),
        ([{"a": 1}, {"b": "x"}, {}], pa.struct({"a": pa.int64(), "b": pa.string()})),
        ([{}], JSON),
        ([{"a": 1, "A": 2}], JSON),
        ([{str(key): 1} for key in range(201)], JSON),
    ],
)
def test_the_type_of_json_values(values, kind):
    assert column_type(type_of_values(values)) == kind


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (pa.array([1], pa.int8()), pa.array([1], pa.uint32()), pa.int64()),
        (pa.array([-1]), pa.array([2**64 - 1], pa.uint64()), pa.decimal128(20)),
        (pa.array([1], pa.int32()), pa.array([1], pa.float32()), pa.float64()),
        (pa.array([2**60]), pa.array([0.5]), JSON),
        (pa.array([1], pa.decimal128(5, 2)), pa.array([1], pa.decimal128(9)), pa.decimal128(11, 2)),
        (pa.array([1], UTC_US), pa.array([1], UTC_NS), UTC_NS),
        (pa.array([2**60], UTC_US), pa.array([1], UTC_NS), JSON),
        (pa.array([1], UTC_US), pa.array([1], pa.timestamp("us")), JSON),
    ],
)
def test_two_columns_widen_without_loss(first, second, kind):
    assert column_type(widen(type_of_array(first), type_of_array(second))) == kind


def test_the_order_of_widening_scalars_does_not_matter():
    arrays = [pa.array([1], t) for t in (pa.int8(), pa.uint64(), pa.float32(), UTC_US, UTC_NS)]
    arrays += [pa.array([2**60]), pa.array([1], pa.decimal128(25, 2)), pa.array([2**60], UTC_US)]
    arrays.append(pa.array([2**63], pa.uint64()))
    for a, b, c in product(map(type_of_array, arrays), repeat=3):
        assert widen(widen(a, b), c) == widen(a, widen(b, c)), (a, b, c)


def test_a_type_does_not_depend_on_segments():
    draw = random.Random(1)
    for _ in range(500):
        make = json_maker(draw)
        values = [make() for _ in range(6)]
        one_by_one = reduce(widen, (type_of_values([value]) for value in values))
        assert column_type(one_by_one) == column_type(type_of_values(values)), values
