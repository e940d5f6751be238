"""The tables of the index. Postings hold raw frequencies, so ranking needs no rebuild."""

from functools import partial

import pyarrow as pa

from corpusmill.corpus.tables import FIELD, ROW
from corpusmill.store.table import Table, column

_TERM = column("term", pa.string(), "The term.")
_STOP = column("stop", pa.bool_(), "Whether it is a stop word. A stem may have the same spelling.")
_SEGMENT = column("segment", pa.string(), "The document's segment.")
_POSTINGS = column("postings", pa.int32(), "Its rows in `postings`.")

TERMS = Table(
    "terms",
    "The terms and the `search_keys` of a segment. Their postings and positions follow one another "
    "in this order.",
    (
        _TERM,
        _STOP,
        _POSTINGS,
        column("df", pa.int32(), "The rows that hold it, live or not."),
        column("cf", pa.int32(), "Its occurrences in them, and so its positions."),
    ),
    key=("term", "stop"),
    part="segment",
    group_rows=1 << 14,
)
POSTINGS = Table(
    "postings",
    "One row for each term, document and field, sorted in that order.",
    (ROW, FIELD, column("tf", pa.int32(), "The term's occurrences in the field.")),
    part="segment",
    group_rows=1 << 13,
)
POSITIONS = Table(
    "positions",
    "The `tf` positions of each posting, ascending.",
    (column("position", pa.int32(), "The token's place in its field, from 0."),),
    part="segment",
    group_rows=1 << 15,
)
LENGTHS = Table(
    "lengths",
    "The size of each document, stop words not counted.",
    (
        ROW,
        column("length", pa.int32(), "Its tokens in all fields."),
        column("max_tf", pa.int32(), "The occurrences of its commonest term."),
        column("field_lengths", pa.list_(pa.int32()), "Its tokens in each field."),
        column(
            "language",
            pa.int32(),
            "If that decides its terms, its language's code read in base 36; 0 is `unknown`.",
            nullable=True,
        ),
    ),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
_of_units = partial(Table, rebuild_gives="other rows", grows_by_segment=True)
_UNIT_ROW = column("row", pa.int32(), "The document's number in its unit.")
UNIT_SEGMENTS = _of_units(
    "unit_segments",
    "The segments of a [search unit](architecture.md#how-does-a-query-find-postings). Its "
    "documents are their rows, numbered through in this order.",
    (
        column("segment", pa.string(), "Its name; null once it is gone.", nullable=True),
        column("rows", pa.int32(), "Its rows."),
        column("fingerprint", pa.int64(), "A hash of the files that were merged."),
    ),
    part="unit",
)
UNIT_LENGTHS = _of_units(
    "unit_lengths",
    "As `lengths`, for the documents of a unit.",
    LENGTHS.columns[1:],
    part="unit",
    group_rows=1 << 20,
)
UNIT_HIDDEN = _of_units(
    "unit_hidden",
    "The documents of a unit that are not live, or that filters drop.",
    (_UNIT_ROW,),
    part="unit",
    group_rows=1 << 20,
)
UNIT_TERMS = _of_units(
    "unit_terms",
    "As `terms`, for a range of the terms of a unit. A range is named `UNIT_NUMBER`.",
    (
        _TERM,
        _STOP,
        column("first_posting", pa.int32(), "Its first row in the range's `unit_postings`."),
        column("postings", pa.int32(), "Its rows there."),
        column("first_position", pa.int32(), "Its first row in the range's `unit_positions`."),
        *TERMS.columns[3:],
    ),
    key=("term", "stop"),
    part="term_range",
    group_rows=1 << 12,
)
UNIT_POSTINGS = _of_units(
    "unit_postings",
    "As `postings`, for a range of terms.",
    (_UNIT_ROW, *POSTINGS.columns[1:]),
    part="term_range",
    group_rows=POSTINGS.group_rows,
)
UNIT_POSITIONS = _of_units(
    "unit_positions",
    "As `positions`, for a range of terms.",
    POSITIONS.columns,
    part="term_range",
    group_rows=POSITIONS.group_rows,
)
UNIT_BLOCKS = _of_units(
    "unit_blocks",
    "Bounds for each block of up to 128 documents of a list that has several, for skipping.",
    (
        column("first_posting", pa.int32(), "The block's first row in `unit_postings`."),
        FIELD,
        column("last_row", pa.int32(), "The block's last document."),
        column("max_tf", pa.int32(), "The largest tf in this field."),
        column("min_field_length", pa.int32(), "The shortest such field that holds the term."),
        column("min_length", pa.int32(), "The shortest document that holds it in this field."),
    ),
    key=("first_posting", "field"),
    part="term_range",
    group_rows=1 << 13,
)
RANGE_TABLES = (UNIT_TERMS, UNIT_POSTINGS, UNIT_POSITIONS, UNIT_BLOCKS)
UNIT_TABLES = (UNIT_SEGMENTS, UNIT_LENGTHS, UNIT_HIDDEN, *RANGE_TABLES)
IDF = Table(
    "idf",
    "Each term of the live documents.",
    (
        _TERM,
        _STOP,
        column("df", pa.int64(), "The documents that hold it."),
        column("cf", pa.int64(), "Its occurrences."),
        column("idf", pa.float64(), "ln(N / df)."),
    ),
    key=("term", "stop"),
    group_rows=1 << 12,
)
SEARCH_KEYS = Table(
    "search_keys",
    "The [characters and accented spellings](languages.md#in-the-tables) that are indexed beside "
    "the terms. Each starts with a space, and is flagged as a stop word.",
    IDF.columns,
    key=IDF.key,
    group_rows=IDF.group_rows,
)
NORMS = Table(
    "norms",
    "The length of each document's tf-idf vector, for cosines; 0 for a row that is not live.",
    (ROW, column("norm", pa.float64(), "The L2 length of tf x ln(N / df), without stop words.")),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
ANCHOR_POSTINGS = Table(
    "anchor_postings",
    "The terms in the text of the links to each live document, self-links left out.",
    (
        _TERM,
        _STOP,
        _SEGMENT,
        ROW,
        column("tf", pa.int32(), "The term's occurrences in the text of those links."),
    ),
    key=("term", "stop"),
    group_rows=1 << 12,
)
ANCHOR_LENGTHS = Table(
    "anchor_lengths",
    "The size of each document's anchor text, in segments that have any.",
    (ROW, column("length", pa.int32(), "Its tokens, stop words not counted.")),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
WEB_POSTINGS = Table(
    "web_postings",
    "The terms that [`web`](ranking.md#the-model-web) finds beside a live document's text.",
    (
        _TERM,
        _STOP,
        _SEGMENT,
        ROW,
        column("anchor", pa.float64(), "Its occurrences in anchor text, each as its link's vote."),
        column("headings", pa.int32(), "Its occurrences in the headings."),
        column("url", pa.int32(), "Its occurrences among the words of the address."),
    ),
    key=("term", "stop"),
    group_rows=1 << 12,
)
WEB_PAGES = Table(
    "web_pages",
    "What else `web` knows of each document. Lengths count no stop words, and only in live rows.",
    (
        ROW,
        column("headings", pa.int32(), "The length of its headings."),
        column("url", pa.int32(), "That of its address."),
        column("is_entry_page", pa.bool_(), "Whether the address is that of a site or a folder."),
    ),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)


def range_label(unit: str, number: int) -> str:
    return f"{unit}_{number}"


def unit_of(label: str) -> str:
    """From the label of a unit or of one of its term ranges."""
    return label.partition("_")[0]
