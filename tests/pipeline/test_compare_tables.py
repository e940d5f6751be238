import math

import pyarrow as pa
import pytest

from corpusmill.pipeline.compare_tables import TablePair, difference
from corpusmill.store.reader import StoredTable
from corpusmill.store.table import Table, column
from corpusmill.store.writer import TableWriter

SCORES = Table("scores", "A score.", (column("score", pa.float64(), "Any number."),))


def stored(storage, score):
    with TableWriter(storage, SCORES) as writer:
        writer.append(score=pa.array([0.25, score]))
    return StoredTable(storage, SCORES, tuple(writer.files))


@pytest.mark.parametrize("tolerances", [{}, {"score": 0.01}])
@pytest.mark.parametrize(
    ("published", "rebuilt", "differs"),
    [
        (0.5, 0.5, False),
        (0.5, 0.6, True),
        (math.nan, 0.5, True),
        (0.5, math.nan, True),
        (math.nan, math.nan, False),
        (math.inf, math.inf, False),
    ],
)
def test_what_is_not_a_number_equals_only_itself(storage, tolerances, published, rebuilt, differs):
    pair = TablePair(stored(storage, published), stored(storage, rebuilt), tolerances)
    assert (difference(pair) is not None) == differs
