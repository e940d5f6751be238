"""The tables of documents, their links and their tokens, and of what ingest knows of them."""

import re
from enum import IntEnum

import pyarrow as pa

from corpusmill.store.table import Table, column

BODY, TITLE = 0, 1
_FILLED_BY_READERS = ("url", "headings")


class State(IntEnum):
    """A row's state in `live`. Where several apply, the highest counts."""

    LIVE, SHADOWED, ATTACHED, BLOCKED, DELETED = range(5)


STATE_NAMES = tuple(state.name.lower() for state in State)

ROW = column("row", pa.int32(), "The document's number in its segment.")
FIELD = column("field", pa.int8(), "0 is the body, 1 the title, then those of `input.fields`.")
_FILE = column("file", pa.string(), "The input file.")
_POSITION = column("position", pa.int64(), "The line or record in that file, from 1.")
_DRIFT = column(
    "drift",
    pa.int8(),
    "What settings and libraries have changed since it was read: 0 or null nothing, "
    "1 perhaps its fields, 2 perhaps its text.",
    nullable=True,
)

DOCUMENTS = Table(
    "documents",
    "Every record that was read whole, live or not. Its other [fields](fields.md) follow "
    "these columns.",
    (
        ROW,
        column("id", pa.string(), "The document's id."),
        column("title", pa.string(), "Its title; empty if it has none."),
        column("text", pa.string(), "Its body."),
        column("url", pa.string(), "Its address.", nullable=True),
        column("date", pa.timestamp("us", "UTC"), "When it was fetched or written.", nullable=True),
        column(
            "language",
            pa.string(),
            "An ISO 639 code or `unknown`: [detected](languages.md#detection), or from "
            "`input.language_field`.",
            nullable=True,
        ),
        column(
            "language_score",
            pa.float64(),
            "The confidence in that: 0 for `unknown`, 1 if it is from a field.",
            nullable=True,
        ),
        column("headings", pa.string(), "The headings of a page.", nullable=True),
        column("alias", pa.string(), "Another name that links may use.", nullable=True),
        column("canonical", pa.string(), "What it copies or redirects to.", nullable=True),
        column(
            "kind",
            pa.int8(),
            "0 a document, 1 WET text. No documents: 2 WAT metadata, 3 a 404 or 410, "
            "4 a permanent redirect, 5 a temporary one, 6 a 451, 7 a `noindex` page, 8 a revisit, "
            "9 a capture of something else, such as an image.",
        ),
        _FILE,
        _POSITION,
        column("digest", pa.int64(), "A hash of its parts, and of the fields that settings name."),
        column("version", pa.int64(), "A hash of that, the file and the fetch."),
        column("body_digest", pa.int64(), "A hash of its text alone.", nullable=True),
        column("fields_digest", pa.int64(), "A hash of its other fields.", nullable=True),
        column(
            "blank_parts",
            pa.int8(),
            "For exports, the sum of: 1 the record had no title, 2 a null text, 4 an empty URL.",
            nullable=True,
        ),
        column("page_characters", pa.int32(), "The length of all a page's text.", nullable=True),
    ),
    key=("row",),
    part="segment",
    group_rows=512,
    quotes_documents=True,
)
INTERNAL_COLUMNS = (
    *("row", "alias", "canonical", "kind", "blank_parts", "page_characters"),
    *("digest", "version", "body_digest", "fields_digest"),
)
"""Those of `documents` that are the pipeline's own, and no field of a document."""
OTHER_FIELDS = "other_fields"
OWN_NAMES = frozenset([*DOCUMENTS.schema.names, "segment", OTHER_FIELDS])
"""A field that has one of them needs another for its column."""
BLANKS = {"title": None, "text": None, "url": ""}
"""For some parts, the value of a record that their column does not hold."""
BLANK_BITS = {"title": 1, "text": 2, "url": 4}

FIELD_TYPES = Table(
    "field_types",
    "The fields that the live documents of a segment have.",
    (
        column("name", pa.string(), "As the input has it."),
        column("type", pa.binary(), "The Arrow type that holds its values, as a schema message."),
        column("documents", pa.int64(), "How many have a value in it."),
    ),
    part="segment",
)

CAPTURES = Table(
    "captures",
    "For the rows of `documents` that come from web archives, what revisits need.",
    (
        ROW,
        column("record_id", pa.string(), "Its `WARC-Record-ID`.", nullable=True),
        column("payload_digest", pa.string(), "That of a page or a revisit.", nullable=True),
        column("truncated", pa.bool_(), "Whether only the start of the page was captured."),
        column("is_revisit", pa.bool_(), "A revisit, or a page that was copied for one."),
        column("refers_to", pa.string(), "The record id of a revisit's original.", nullable=True),
        column("refers_to_url", pa.string(), "Its address.", nullable=True),
        column("refers_to_date", pa.timestamp("us", "UTC"), "Its date.", nullable=True),
        column("base_href", pa.string(), "The page's base, as written.", nullable=True),
        column("canonical_href", pa.string(), "Its canonical link or refresh.", nullable=True),
        column("link_hrefs", pa.list_(pa.string()), "Its links; null for an absolute one."),
    ),
    key=("row",),
    part="segment",
    group_rows=1 << 12,
    quotes_documents=True,
)
LIVE = Table(
    "live",
    "Which rows of `documents` count in this snapshot, unless they are in `dropped`.",
    (
        ROW,
        column(
            "state",
            pa.string(),
            "`live`; `shadowed` by another record; `attached`: no document, but its links or "
            "redirect are in force; `blocked`; `deleted`.",
        ),
        column("generation", pa.int32(), "The run that first read this version, from 0."),
    ),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
DUPLICATES = Table(
    "duplicates",
    "The documents that another stands for.",
    (
        column("id", pa.string(), "The duplicate's id."),
        column(
            "representative",
            pa.string(),
            "The id that stands for it; null if retired.",
            nullable=True,
        ),
        column("reason", pa.string(), "`id`, `retired`, `canonical`, `variant`, `text` or `near`."),
        _FILE,
        _POSITION,
        column("version", pa.int64(), "As in `documents`.", nullable=True),
        column("generation", pa.int32(), "As in `live`, in case that is lost.", nullable=True),
    ),
)
"""It is not cut by segment, but a file's `part` names the segment that gave it, while that lasts.

So a refresh can keep the files that have not changed.
"""
SIGNATURES = Table(
    "signatures",
    "The MinHash signature of each body that has words, where texts have to be compared.",
    (ROW, column("signature", pa.binary(128), "A byte of each of 128 minima.")),
    key=("row",),
    part="segment",
    group_rows=1 << 12,
)
BLOCKED_NAME = ""
ALIASES = Table(
    "aliases",
    "Names that are no live document's id, and that links follow to another.",
    (
        column("name", pa.string(), "A redirect, a duplicate's id, or a document's address."),
        column("target", pa.string(), "Where it ends up; empty if the name is blocked."),
    ),
)
REJECTS = Table(
    "rejects",
    "Records and links that could not be read, and records that lost their id to another.",
    (_FILE, _POSITION, column("reason", pa.string(), "What is wrong.")),
)
SOURCES = Table(
    "sources",
    "The input files whose records are in force, as they were when read.",
    (
        _FILE,
        column("name", pa.string(), "Its path below the input."),
        column("size_bytes", pa.int64(), "Its size."),
        column("modified_ns", pa.int64(), "When it was last changed, in nanoseconds since 1970."),
        column("format", pa.string(), "Its format; `links` for an edge file."),
        column("member_format", pa.string(), "For an archive, the format given for its files."),
        column("counts", pa.string(), "What reading it gave, as JSON."),
        column("generation", pa.int32(), "The run that first read these bytes.", nullable=True),
        _DRIFT,
        column(
            "details",
            pa.string(),
            "What else its records depend on, such as its partition values, as JSON.",
            nullable=True,
        ),
    ),
)
TOMBSTONES = Table(
    "tombstones",
    "The versions that were deleted, so that reading their files again does not bring them back.",
    (
        column("id", pa.string(), "The document's id."),
        column("version", pa.int64(), "As in `documents`."),
        _FILE.with_nullable(True),
        column("position", pa.int64(), "Null once the record has left that file.", nullable=True),
        column("body_digest", pa.int64(), "As in `documents`.", nullable=True),
        _DRIFT,
    ),
)
LINK_NAMES = Table(
    "link_names",
    "The ends of a segment's links, in byte order. A name's code is its row number.",
    (
        column("name", pa.string(), "A document id, or a target outside the corpus."),
        column("fallback", pa.string(), "It as a URL or path, if that differs; else empty."),
    ),
    key=("name",),
    part="segment",
)
LINKS = Table(
    "links",
    "Links as they were read. An edge file makes segments that have no documents.",
    (
        column("row", pa.int32(), "The document that holds the link; -1 in an edge file."),
        column("source", pa.int32(), "A code in `link_names`."),
        column("target", pa.int32(), "A code in `link_names`."),
    ),
    part="segment",
    group_rows=1 << 20,
)
LINK_ANCHORS = Table(
    "link_anchors",
    "A row for each row of `links`, in segments that have anchor text.",
    (column("anchor", pa.string(), "The link's text."),),
    part="segment",
)
LINK_WEIGHTS = Table(
    "link_weights",
    "A row for each row of `links`, in segments that have weights.",
    (column("weight", pa.float64(), "As the edge file gives it, or 1."),),
    part="segment",
    group_rows=1 << 20,
)
DICTIONARY = Table(
    "dictionary",
    "The words of a segment, in byte order. A word's code is its row number.",
    (
        column("word", pa.string(), "The word, unstemmed."),
        column("body_count", pa.int32(), "Its occurrences in the bodies of all rows."),
    ),
    key=("word",),
    part="segment",
)
TOKENS = Table(
    "tokens",
    "The tokens of a segment's sentences, one after another.",
    (column("code", pa.int32(), "A code in `dictionary`."),),
    part="segment",
    group_rows=1 << 19,
)
SENTENCES = Table(
    "sentences",
    "The sentences that `tokens` holds, in order.",
    (ROW, FIELD, column("length", pa.int32(), "Its number of tokens.")),
    key=("row", "field"),
    part="segment",
)
DROPPED = Table(
    "dropped",
    "The live rows that [filters](filters.md) hide, each under the first rule that it fails.",
    (
        ROW,
        column("rule", pa.string(), "The setting in `filters`, or the name of a plug-in's filter."),
        column("value", pa.float64(), "What the rule found.", nullable=True),
        column("detail", pa.string(), "The test item, or what `where` saw.", nullable=True),
    ),
    key=("row",),
    part="segment",
    narrows=(LIVE.name,),
    quotes_documents=True,
)
MASKED_LINES = Table(
    "masked_lines",
    "The lines of kept documents that n-grams, models, pairs and exports skip.",
    (
        ROW,
        column("line", pa.int32(), "Its number in the body, from 1."),
        column("rule", pa.string(), "The setting in `filters` that masks it."),
        column("first_token", pa.int32(), "The tokens of the body before it."),
        column("tokens", pa.int32(), "Its own."),
    ),
    key=("row", "line"),
    part="segment",
    narrows=(LIVE.name, SENTENCES.name),
)


def column_of(field: str) -> str:
    """The column of `documents` that holds a field which a setting names."""
    name = re.sub(r"\W", "_", field.lower())
    return f"field_{name}" if name in OWN_NAMES and name not in _FILLED_BY_READERS else name


AS_READ = {table.name for table in (CAPTURES, LINKS, LINK_NAMES, LINK_ANCHORS, LINK_WEIGHTS)}
"""The tables of a segment that no later row status changes."""
SEGMENT_TABLES = {DOCUMENTS.name, LIVE.name, *AS_READ}
