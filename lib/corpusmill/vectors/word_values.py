"""Looking up one value for each of many word ids in a table that may not fit in memory.

Such a table has the columns (word, value). A word that it lacks has the value 0.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, places_in, to_numpy
from corpusmill.store.reader import StoredTable

_BYTES_PER_LOOK_UP = 128


def id_limit(stored: StoredTable) -> int:
    """One more than the last word of the table."""
    return stored.files[-1].last[0] + 1 if stored.files else 0


def values_between(stored: StoredTable, start: int, stop: int) -> Array:
    """The value of every id from `start` up to `stop`."""
    values = np.zeros(stop - start)
    for rows in stored.scan((start,), (stop - 1,)):
        values[to_numpy(rows[0]) - start] = to_numpy(rows[1])
    return values


def values_at(stored: StoredTable, ids: Array) -> Array:
    """The values of distinct ascending ids. Only the row groups that may hold one are read."""
    values = np.zeros(len(ids))
    for rows in stored.scan_near(ids):
        found, places = places_in(ids, to_numpy(rows[0]))
        values[places] = to_numpy(rows[1])[found]
    return values


class WordValues:
    """Holds the values if they fit the budget. Otherwise each look-up is a pass over the table."""

    def __init__(self, stored: StoredTable, budget_bytes: int) -> None:
        self._stored = stored
        self._fits = 8 * id_limit(stored) <= budget_bytes
        self._batch_rows = 1 if self._fits else budget_bytes // _BYTES_PER_LOOK_UP

    def __getitem__(self, ids: Array) -> Array:
        if self._fits:
            return self._held.take(ids)
        distinct, places = np.unique(ids, return_inverse=True)
        return values_at(self._stored, distinct)[places]

    def batched(self, batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
        """The same rows, in batches that are large enough to repay a look-up."""
        pending, count = [], 0
        for rows in batches:
            pending.append(rows)
            count += len(rows)
            if count >= self._batch_rows:
                yield pa.concat_tables(pending)
                pending, count = [], 0
        if count:
            yield pa.concat_tables(pending)

    @cached_property
    def _held(self) -> Array:
        return values_between(self._stored, 0, id_limit(self._stored))
