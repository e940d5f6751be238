"""What a root has been told to forget, and has to remember that it forgot."""

import numpy as np
import pyarrow.compute as pc

from corpusmill.blocks.rows import Rows
from corpusmill.store.arrays import Array

RECORD, WITHDRAWN, TOMBSTONE, REQUEST = range(4)
"""Roles of the rows that meet under an id: a record in force; one whose file has just changed or
gone; a version that was deleted earlier; a request to delete the id now."""


def same_version(rows: Rows) -> Rows:
    """The same rows, keyed by id and version, which is their content and their file."""
    keys = pc.binary_join_element_wise(rows.keys, rows.table["version"].cast("string"), "\0")
    return Rows.of(keys, place=np.arange(len(rows)))


def recall(rows: Rows) -> tuple[Array, Array]:
    """For each row whether it is deleted on request, and its generation.

    A version that is read again, as when its file has grown, is no newer than it was.
    """
    role, generation = rows["role"], rows["generation"].copy()
    deleted = rows.best(role == REQUEST) >= 0
    if (role != RECORD).any():
        versions = same_version(rows)
        places = versions["place"]
        deleted[places] |= versions.best(role[places] == TOMBSTONE) >= 0
        earlier = versions.best(role[places] == WITHDRAWN, generation[places])
        again = earlier >= 0
        generation[places[again]] = generation[places[earlier[again]]]
    return deleted, generation
