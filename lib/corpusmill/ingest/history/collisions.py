"""Records that share an id, and of which none is a version of another.

They were first read in the same run, differ in content, and have no dates to order them. With
`input.same_id=keep`, each gets a tag, and its id becomes `ID~TAG`.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np
import xxhash

from corpusmill.arrays import Array, Column
from corpusmill.ingest.history.id_tags import UNTAGGED
from corpusmill.ingest.history.latest_version import UNDATED, latest
from corpusmill.ingest.history.match_records import Role
from corpusmill.kernels.rows import Rows, best_of

_LEAST_TAG = 10**11


def find_collisions(
    rows: Rows, documents: Array, generation: Array, order: Array
) -> tuple[Array, Array]:
    """For each row, the latest of the `documents` read with it, and whether the two collide."""
    date, digest = rows["date"], rows["digest"]
    later = latest(rows, rows.groups(generation, rows["kind"], rows["truncated"]), documents, order)
    dated_apart = (date != UNDATED) & (date[later] != UNDATED) & (date != date[later])
    return later, documents & (digest != digest[later]) & ~dated_apart


def tag_collisions(
    rows: Rows,
    tags: Array,
    documents: Array,
    new: Array,
    generation: Array,
    order: Array,
    file_names: Callable[[Array], Column],
) -> Array:
    """`tags`, with one for each of the `documents` that collides. A tag is never changed.

    An id that stands for several documents cannot say which to update, so a `new` record with such
    an id is kept beside them.
    """
    untagged = documents & (tags == UNTAGGED)
    in_use = (tags != UNTAGGED) & (rows["role"] != Role.REQUEST)
    later, collides = find_collisions(rows, untagged, generation, order)
    shared = rows.best(in_use) >= 0
    needs_tag = untagged & (np.isin(later, later[collides]) | (new & shared))
    if not needs_tag.any():
        return tags

    # A dated version goes with the one that supersedes it, and a repeat with what it repeats.
    places = np.arange(len(rows))
    same_content = best_of(rows.groups(rows["digest"]), documents, ~needs_tag, order.max() - order)
    leader = np.where(needs_tag, same_content[np.where(collides, places, later)], places)
    leaders = np.flatnonzero(needs_tag & (leader == places))
    tags = tags.copy()
    leaders = leaders[np.argsort(order[leaders])]
    tags[leaders] = _free_tags(rows, leaders, file_names, tags, in_use)
    return tags[leader]


def _free_tags(
    rows: Rows, at: Array, file_names: Callable[[Array], Column], tags: Array, in_use: Array
) -> list[int]:
    """A tag comes from the file's name and the record's number among those with its id there."""
    ids = rows.groups()
    tried = Counter[tuple[int, str]]()
    found = []
    taken = set(zip(ids[in_use].tolist(), tags[in_use].tolist(), strict=True))
    names = file_names(rows["file"][at]).to_pylist()
    for id, name in zip(ids[at].tolist(), names, strict=True):
        while (id, tag := _tag(name, tried[id, name])) in taken:
            tried[id, name] += 1
        taken.add((id, tag))
        found.append(tag)
    return found


def _tag(file_name: str, number: int) -> int:
    return _LEAST_TAG + xxhash.xxh3_64_intdigest(file_name.encode(), number) % (9 * _LEAST_TAG)
