"""Whether two builds of one corpus hold the same table, however it is cut into files."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_numpy
from corpusmill.store.reader import StoredTable

_ROWS_AT_ONCE = 1 << 20
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class TablePair:
    published: StoredTable
    rebuilt: StoredTable
    l1_tolerances: Mapping[str, float]


def difference(pair: TablePair) -> str | None:
    """The first way in which the two tables differ, or None."""
    old, new, table = pair.published, pair.rebuilt, pair.published.table
    if table.rebuild_gives == "other rows":
        return None
    if old.rows != new.rows:
        return f"{table.name} has {old.rows:,} rows, and a rebuild {new.rows:,}"
    if table.rebuild_gives == "other order":
        return None if _row_sum(old) == _row_sum(new) else f"{table.name} differ from a rebuild's"
    distances = dict.fromkeys(pair.l1_tolerances, 0.0)
    for start in range(0, old.rows, _ROWS_AT_ONCE):
        ours, theirs = (each.slice(start, start + _ROWS_AT_ONCE) for each in (old, new))
        for name in ours.column_names:
            if name in distances:
                distances[name] += _l1_distance(to_numpy(ours[name]), to_numpy(theirs[name]))
            elif not _same(ours[name], theirs[name]):
                return f"{table.name}.{name} differs from a rebuild's, from row {start:,} on"
    for name, distance in distances.items():
        if distance > pair.l1_tolerances[name]:
            return f"{name} is {distance:.2g} from a rebuild's, in L1"
    return None


def _l1_distance(ours: Array, theirs: Array) -> float:
    """The summed differences. NaN equals NaN, and is infinitely far from every number."""
    differ = (ours != theirs) & ~(np.isnan(ours) & np.isnan(theirs))
    distance = float(np.abs(ours[differ] - theirs[differ]).sum())
    return np.inf if np.isnan(distance) else distance


def _same(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> bool:
    if pa.types.is_floating(ours.type):
        return np.allclose(to_numpy(ours), to_numpy(theirs), rtol=1e-9, atol=1e-12, equal_nan=True)
    return ours.equals(theirs)


def _row_sum(stored: StoredTable) -> int:
    """A hash of rows of 64-bit numbers, whatever their order."""
    total = 0
    for rows in stored.batches():
        mixed = np.zeros(len(rows), np.uint64)
        for column in rows.columns:
            mixed = (mixed + to_numpy(column).view(np.uint64)) * _MIX
        total += int((mixed ^ mixed >> np.uint64(29)).sum())
    return total % (1 << 64)
