import random

import pyarrow as pa
import pytest

from corpusmill.engine.fragments import from_fragments, to_fragments

VALUES = [(3, b"x" * 5_000_000), (0, None), (3, {"a": [1.5] * 3000}), (1, "")]


def rows_of(sender):
    return pa.Table.from_batches(to_fragments(sender, VALUES))


def test_values_come_back_in_order():
    assert list(from_fragments(rows_of(0).to_batches())) == VALUES


def test_ten_thousand_rows_are_a_small_batch():
    assert max(map(len, rows_of(0)["fragment"].to_pylist())) * 10_000 < 50 << 20


def test_the_rows_of_several_senders_may_come_in_any_order():
    rows = pa.concat_tables(map(rows_of, range(3)))
    order = random.Random(1).sample(range(len(rows)), len(rows))
    found = list(from_fragments(rows.take(order).to_batches(max_chunksize=77)))
    assert len(found) == 12 and all(found.count(value) == 3 for value in VALUES)


def test_a_lost_row_is_noticed():
    with pytest.raises(OSError, match="only parts of 1 messages"):
        list(from_fragments(rows_of(0).slice(1).to_batches()))
