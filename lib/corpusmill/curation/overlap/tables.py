"""The test set as it is kept between refreshes."""

import pyarrow as pa

from corpusmill.store.table import Table, column

MOST_HOLDERS = 16
"""A run that more items hold is common, as the words of a prompt template are."""

_ITEM = column("item", pa.int64(), "A number that ascends through the test set.")

OVERLAP_ITEMS = Table(
    "overlap_items",
    "The items of `filters.exclude_overlap`.",
    (
        _ITEM,
        column("id", pa.string(), "Its id, or else its place."),
        column("place", pa.string(), "Its file, and its line or record there."),
    ),
    key=("item",),
    group_rows=1 << 12,
)
OVERLAP_SHARED_IDS = Table(
    "overlap_shared_ids",
    "The ids that several test items have.",
    (column("digest", pa.int64(), "A hash of the id."),),
    key=("digest",),
    group_rows=1 << 12,
)
OVERLAP_TEXTS = Table(
    "overlap_texts",
    "The texts of test items, in stretches that overlap so that each run lies in one.",
    (_ITEM, column("words", pa.string(), "Their letters and digits, with spaces between words.")),
    key=("item",),
    group_rows=1 << 10,
)
OVERLAP_RUNS = Table(
    "overlap_runs",
    "The runs of words that each test item holds.",
    (
        column("digest", pa.int64(), "Half of a 126-bit hash of the run's letters and digits."),
        column("digest_end", pa.int64(), "The other half."),
        _ITEM,
        column(
            "is_common",
            pa.bool_(),
            f"Whether over {MOST_HOLDERS} items hold it. Only the first of them is listed.",
        ),
    ),
    key=("digest",),
    group_rows=1 << 15,
)
