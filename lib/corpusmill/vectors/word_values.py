"""Looking up one value for each of many word ids in a table that may not fit in memory."""

from functools import cached_property

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.store.reader import StoredTable


class WordValues:
    """Reads a table of (word, value) as dense blocks, of which one at a time is in memory."""

    def __init__(self, stored: StoredTable, budget_bytes: int) -> None:
        self._stored = stored
        self._words = stored.files[-1].last[0] + 1 if stored.files else 0
        self._block_words = budget_bytes // 8

    def __getitem__(self, ids: Array) -> Array:
        if self._words <= self._block_words:
            return self._only_block[ids]
        values = np.zeros(len(ids))
        blocks = ids // self._block_words
        for block in np.flatnonzero(np.bincount(blocks)).tolist():
            inside = blocks == block
            start = block * self._block_words
            values[inside] = self._read_block(start)[ids[inside] - start]
        return values

    @cached_property
    def _only_block(self) -> Array:
        return self._read_block(0)

    def _read_block(self, start: int) -> Array:
        values = np.zeros(min(self._block_words, self._words - start))
        for rows in self._stored.scan((start,), (start + len(values) - 1,)):
            values[to_numpy(rows[0]) - start] = to_numpy(rows[1])
        return values
