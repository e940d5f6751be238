"""Search units so small that a few documents make several, each with runs, ranges and windows."""

from contextlib import contextmanager

import pytest

from corpusmill.index.units import merge, tiers, write


@contextmanager
def small_units(largest_bytes=1 << 30):
    """Ranges and windows shrink only for tasks that run in this process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiers, "LARGEST_UNIT_BYTES", largest_bytes)
        patch.setattr(tiers, "SMALLEST_UNIT_BYTES", 0)
        patch.setattr(tiers, "_TIER_RATIO", 2)
        patch.setattr(write, "FEW_SEGMENTS", 2)
        patch.setattr(write, "RUN_COST", 3 * write.OPENING_COST)
        patch.setattr(write, "RANGE_COST", 6 << 10)
        patch.setattr(merge, "WINDOW_POSITIONS", 2000)
        yield


def units_of(corpus):
    """The segments of each unit, with None for those that are gone."""
    units = {}
    for row in corpus.table("unit_segments").to_pylist():
        units.setdefault(row["unit"], []).append(row["segment"])
    return units
