"""Which of the records that share an id is in force."""

from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.document import Kind
from corpusmill.kernels.rows import Rows, best_of, group_numbers

UNDATED = 0
"""Dates are microseconds from the year 1 on, so that they sort as non-negative numbers."""
EPOCH_MICROSECONDS = 62_135_596_800 * 10**6 + 1


@dataclass(frozen=True)
class Choice:
    """Each array has a value for each row."""

    live: Array
    attached: Array
    """No document, but its redirect or its links are in force."""
    retired: Array
    """Its id has no live document."""
    title_from: Array
    """The row whose title it takes, or -1."""


def choose_versions(rows: Rows, ids: Array, present: Array, order: Array, content: Array) -> Choice:
    """Choose among the `present` rows of each id. They have `kind`, `date` and `truncated`.

    `ids` number their ids, and `order` grows with their arrival. `content` is the row that each
    stands for, or -1: a revisit counts as its original would at the revisit's date.
    """
    date, places = rows["date"], np.arange(len(rows))
    kind, present = rows["kind"][content], present & (content >= 0)

    def latest_of(eligible: Array) -> Array:
        return latest(rows, ids, eligible & present, order)

    deciding = (kind != Kind.METADATA) & (kind != Kind.DETOUR)
    winner = latest_of(deciding)
    if (is_part := present & (kind == Kind.DOCUMENT) & (rows["truncated"][content] > 0)).any():
        same_date = group_numbers(ids, date)
        is_part |= (kind == Kind.EXTRACT) & (best_of(same_date, is_part) >= 0)
        whole = latest_of(deciding & ~is_part)
        winner = np.where((whole >= 0) & (kind[whole] <= Kind.EXTRACT), whole, winner)
    winner = np.where(winner >= 0, content[winner], -1)
    winning_kind = np.where(winner >= 0, kind[winner], -1)
    has_document = (winning_kind == Kind.DOCUMENT) | (winning_kind == Kind.EXTRACT)

    # WAT completes the WET text of its own capture, and stands alone where there is nothing else.
    same_capture = (winning_kind == Kind.EXTRACT) & (date == date[winner])
    metadata = latest_of((kind == Kind.METADATA) & (same_capture | (winner < 0)))
    detour = latest_of((kind == Kind.DETOUR) & ~has_document & (winning_kind != Kind.MOVED))
    live = (winner == places) & has_document
    moved = (winner == places) & (kind == Kind.MOVED)
    attached = moved | (metadata == places) | (detour == places)
    return Choice(live, attached, ~has_document, np.where(live, metadata, -1))


def latest(rows: Rows, groups: Array, eligible: Array, order: Array) -> Array:
    """For each row, the latest eligible row of its group, or -1.

    Dates decide where both rows have one, and otherwise arrival. For one capture, a page beats WET.
    """
    if not eligible.any():
        return np.full(len(rows), -1)
    date = rows["date"]
    dated = best_of(groups, eligible & (date != UNDATED), date, rows["kind"] != Kind.EXTRACT, order)
    undated = best_of(groups, eligible & (date == UNDATED), order)
    undated_wins = (dated < 0) | ((undated >= 0) & (order[undated] > order[dated]))
    return np.where(undated_wins, undated, dated)
