from dataclasses import replace

import numpy as np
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
