"""Matching a record that is read again to its earlier row, for its generation or its deletion.

What was read of a record depends on settings and libraries. The further those have drifted since,
the less of it can be compared, and the more its place in the file has to tell.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.source_manifest import Drift
from corpusmill.kernels.rows import Rows, group_numbers

UNKNOWN = 0
"""For a position, which counts from 1, or the digest of a body."""
NO_FILE = -1
"""For the file of a tombstone that does not record one."""


class Role(IntEnum):
    """What the rows that meet under an id are."""

    STORED = 0
    READ = 1
    """A record that this run has read."""
    WITHDRAWN = 2
    """A stored record whose file is read again, or pruned."""
    REMEMBERED = 3
    """The generation of a record that was stored under another id, or in a lost segment."""
    TOMBSTONE = 4
    REQUEST = 5
    """A line of the delete list."""


@dataclass(frozen=True)
class Matches:
    """Each array has a value for each row."""

    predecessor: Array
    """The earlier row that a row which was read is the same record as, or -1."""
    succeeded: Array
    """Whether it is the predecessor of a row."""
    deleted: Array
    """Whether it was read, and has been deleted before."""
    edited: Array
    """The withdrawn row whose place a new record has taken in their file, or -1."""


def match_records(rows: Rows, untouched: Array, drift: Array) -> Matches:
    """Rows are keyed by id. `untouched` says whose file has the same bytes as when last read."""
    role, file, position, body = rows["role"], rows["file"], rows["position"], rows["body_digest"]
    ids = rows.groups()
    unmatched = role == Role.READ
    predecessor, succeeded = np.full(len(rows), -1), np.zeros(len(rows), bool)
    earlier = (role >= Role.WITHDRAWN) & (role <= Role.TOMBSTONE)

    def match(candidates: Array, *keys: Array, repeats: bool = True) -> None:
        candidates = candidates & earlier & ~succeeded
        if candidates.any() and unmatched.any():
            read, found = paired(rows, unmatched, candidates, [ids, *keys], repeats)
            predecessor[read], unmatched[read], succeeded[found] = found, False, True

    match(untouched, file, position)
    match(earlier, rows["version"])
    match((drift >= Drift.FIELDS) & (body != UNKNOWN), file, body)
    incomparable = (drift == Drift.TEXT) | ((drift == Drift.FIELDS) & (body == UNKNOWN))
    # A tombstone without a file leaves a gap in the order, so there the same position comes first.
    of_any_file = rows.best((role == Role.TOMBSTONE) & (file == NO_FILE) & ~succeeded) >= 0
    match(incomparable & of_any_file, file, position)
    match(incomparable & (position != UNKNOWN), file, repeats=False)

    deleted = (predecessor >= 0) & (role[predecessor] == Role.TOMBSTONE)
    deleted |= unmatched & (drift > Drift.NONE) & of_any_file

    edited = np.full(len(rows), -1)
    left_over = (role == Role.WITHDRAWN) & ~succeeded
    if left_over.any():
        read, found = paired(rows, unmatched, left_over, [ids, file], repeats=False)
        edited[read] = found
    return Matches(predecessor, succeeded, deleted, edited)


def paired(
    rows: Rows, read: Array, earlier: Array, keys: list[Array], repeats: bool
) -> tuple[Array, Array]:
    """Among rows with equal `keys`, the n-th that was read goes with the n-th earlier one.

    With `repeats`, those that are left over go with the last.
    """
    at = np.flatnonzero(read | earlier)
    groups = group_numbers(*(values[at] for values in keys))
    order = np.lexsort((rows["role"][at], rows["position"][at], read[at], groups))
    at, groups = at[order], groups[order]
    first = np.searchsorted(groups, groups)
    count = np.bincount(groups, earlier[at]).astype(np.int64)[groups]
    rank = np.arange(len(at)) - first - count
    if repeats:
        rank = np.minimum(rank, count - 1)
    found = read[at] & (rank >= 0) & (rank < count)
    return at[found], at[(first + rank)[found]]
