from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from corpusmill.store.reader import StoredTable
from corpusmill.store.writer import write_table
from corpusmill.vectors.tables import MARGINALS
from corpusmill.vectors.word_values import WordValues

TABLE = replace(MARGINALS, group_rows=4)


@pytest.mark.parametrize("block_words", [1, 7, 99, 100, 1000])
def test_equals_a_dict(rng, storage, block_words):
    totals = {word: 2**33 + word for word in [*range(3, 30, 2), *range(70, 100)]}
    files = [
        file
        for words in np.array_split(list(totals), 3)
        for file in write_table(storage, TABLE, word=words, total=2**33 + words)
    ]
    values = WordValues(StoredTable(storage, TABLE, tuple(files)), 8 * block_words)
    ids = np.append(rng.integers(0, 100, 200), [99, 0])
    assert values[ids].tolist() == [totals.get(word, 0) for word in ids.tolist()]
    assert values[ids[:0]].tolist() == []


@pytest.mark.parametrize(("budget_bytes", "sizes"), [(8000, [3] * 5), (1024, [9, 6])])
def test_look_ups_are_gathered_only_if_each_is_a_pass(storage, budget_bytes, sizes):
    files = write_table(storage, TABLE, word=[999], total=[1])
    values = WordValues(StoredTable(storage, TABLE, tuple(files)), budget_bytes)
    assert list(map(len, values.batched([pa.table({"word": [1, 2, 3]})] * 5))) == sizes
