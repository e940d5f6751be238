"""Finding the original of each revisit among the records of its own id.

Most revisits have it there, and then no text is copied: a revisit that is in force makes its
original live. The others are open. They get a copy of a page that is stored under another id, or of
one that is about to be pruned, and that copy is their original from then on.
"""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.corpus.document import Kind
from corpusmill.ingest.history.captures import REFERENCES
from corpusmill.kernels.rows import Rows, best_of, group_numbers

NO_NAME = 0

_TO_RECORDS = (("refers_to", "record_id"), ("refers_to_fetch", "fetch"))
_TO_PAGES = (
    ("payload_digest", "payload_digest"),
    *_TO_RECORDS,
    # The references of a copy are those of its revisit, or else name the page that it copies.
    ("refers_to", "refers_to"),
    ("refers_to_fetch", "refers_to_fetch"),
)


@dataclass(frozen=True)
class Originals:
    """Each array has a value for each row."""

    content: Array
    """The row that has its content: itself, or a revisit's original. -1 if that is not present."""
    is_open: Array
    """Whether a copy is to be made for it. Only the latest revisit of one target is open."""
    last_resort: Array
    """The original of an open revisit if withdrawn rows count, or -1."""


def find_originals(rows: Rows, present: Array, withdrawn: Array) -> Originals:
    """Rows are keyed by id. They have `kind` and `date`, and their names as hashes."""
    places, is_revisit = np.arange(len(rows)), rows["kind"] == Kind.REVISIT
    if not is_revisit.any():
        return Originals(places, is_revisit, np.full(len(rows), -1))

    parent = _parents(rows, present, withdrawn)
    has_present_parent = (parent >= 0) & present[parent]
    content = _ends(np.where(has_present_parent, parent, -1), is_revisit)
    has_digest = rows["payload_digest"] != NO_NAME
    waiting = is_revisit & present & (content < 0) & (~has_present_parent | has_digest)
    same_target = rows.groups(*(rows[name] for name in REFERENCES), parent)
    is_open = best_of(same_target, waiting, rows["date"]) == places
    return Originals(content, is_open, _ends(parent, is_revisit))


def _parents(rows: Rows, present: Array, withdrawn: Array) -> Array:
    """The row that each revisit refers to, which may be another revisit; -1 if there is none."""
    kind, known = rows["kind"], present | withdrawn
    is_revisit = kind == Kind.REVISIT
    has_content = (kind == Kind.DOCUMENT) | (kind == Kind.OTHER)
    is_page = has_content | (~is_revisit & (rows["payload_digest"] != NO_NAME))
    parent = np.full(len(rows), -1)
    if (no_reference := rows["no_reference"] > 0).any():
        previous = _previous(rows, known & (is_page | is_revisit), present)
        parent = np.where(no_reference, previous, -1)
    is_notice = present & (kind >= Kind.GONE) & ~is_page
    for among in (present, withdrawn):
        for candidates, pairs in ((is_page, _TO_PAGES), (is_revisit | is_notice, _TO_RECORDS)):
            for reference, name in pairs:
                asking = is_revisit & known & (parent < 0) & (rows[reference] != NO_NAME)
                parent[asking] = _named(rows, asking, reference, among & candidates, name)
                parent[parent == np.arange(len(rows))] = -1
    # A page that is stored without names cannot be told from the original, and is taken for it.
    nameless = kind == Kind.DOCUMENT
    for name in ("record_id", *REFERENCES):
        nameless &= rows[name] == NO_NAME
    asking = is_revisit & known & (parent < 0) & (rows["refers_to_fetch"] == NO_NAME)
    if asking.any() and nameless.any():
        parent[asking] = _previous(rows, (nameless & present) | asking, present)[asking]
        parent[asking & (_ends(parent, is_revisit) < 0)] = -1
    return parent


def _named(rows: Rows, asking: Array, reference: str, candidates: Array, name: str) -> Array:
    """For each asking row, a candidate of its id that has the name it refers to, or -1."""
    asks, offers = np.flatnonzero(asking), np.flatnonzero(candidates)
    if not len(asks) or not len(offers):
        return np.full(len(asks), -1)
    at = np.concatenate([asks, offers])
    names = np.concatenate([rows[reference][asks], rows[name][offers]])
    is_offer = np.arange(len(at)) >= len(asks)
    merits = rows["kind"][at] == Kind.DOCUMENT, rows["truncated"][at] == 0, rows["date"][at]
    best = best_of(group_numbers(rows.groups()[at], names), is_offer, *merits)[: len(asks)]
    return np.where(best >= 0, at[best], -1)


def _previous(rows: Rows, captures: Array, present: Array) -> Array:
    """For each revisit, the last of the captures of its id before it. A page of its date counts."""
    ids, moments = rows.groups(), 2 * rows["date"] + (rows["kind"] == Kind.REVISIT)
    at = np.flatnonzero(captures)
    at = at[np.lexsort((present[at], moments[at], ids[at]))]
    starts = run_starts(ids[at]) | run_starts(moments[at])
    before = np.maximum.accumulate(np.where(starts, np.arange(len(at)), 0)) - 1
    previous = np.full(len(rows), -1)
    previous[at] = np.where((before >= 0) & (ids[at[before]] == ids[at]), at[before], -1)
    return previous


def _ends(parent: Array, is_revisit: Array) -> Array:
    """Where each chain of revisits ends in another kind of row; -1 if it breaks off or circles."""
    ends = np.where(is_revisit & (parent >= 0), parent, np.arange(len(parent)))
    for _ in range(len(parent).bit_length()):
        ends = ends[ends]
    return np.where(is_revisit[ends], -1, ends)
