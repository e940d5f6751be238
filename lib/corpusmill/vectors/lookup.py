"""Looking up one value for each of many word ids in a table that may not fit in memory."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.store.reader import StoredTable


class WordValues:
    """A table of (word, value) as dense pieces, of which one at a time is in memory."""

    def __init__(self, stored: StoredTable, budget_bytes: int) -> None:
        self._stored = stored
        self._words = stored.files[-1].last[0] + 1 if stored.files else 0
        self._piece_words = budget_bytes // 8

    def __getitem__(self, ids: Array) -> Array:
        if self._words <= self._piece_words:
            return self._whole[ids]
        values = np.zeros(len(ids))
        for start, wanted in self._pieces_of(ids):
            values[wanted] = self._piece(start)[ids[wanted] - start]
        return values

    def _pieces_of(self, ids: Array) -> Iterator[tuple[int, Array]]:
        pieces = ids // self._piece_words
        for piece in np.flatnonzero(np.bincount(pieces)).tolist():
            yield piece * self._piece_words, pieces == piece

    @cached_property
    def _whole(self) -> Array:
        return self._piece(0)

    def _piece(self, start: int) -> Array:
        values = np.zeros(min(self._piece_words, self._words - start))
        for rows in self._stored.scan((start,), (start + len(values) - 1,)):
            values[to_numpy(rows[0]) - start] = to_numpy(rows[1])
        return values
