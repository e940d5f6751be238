"""The tables of documents, tokens and the vocabulary."""

import pyarrow as pa

from corpusmill.store.table import Table, column

FIELDS = ("body", "title")
BODY = 0

LIVE_STATE, SHADOWED_STATE, DELETED_STATE = STATES = ("live", "shadowed", "deleted")

ROW = column("row", pa.int32(), "The document's number in its segment.")
FIELD = column("field", pa.int8(), "0 is the body and 1 the title.")
_FILE = column("file", pa.string(), "The input file.")
_POSITION = column("position", pa.int64(), "The line or record in that file, from 1.")

DOCUMENTS = Table(
    "documents",
    "Every record that was read whole, live or not.",
    (
        ROW,
        column("id", pa.string(), "The document's id."),
        column("title", pa.string(), "Its title; empty if it has none."),
        column("text", pa.string(), "Its body."),
        _FILE,
        _POSITION,
    ),
    key=("row",),
    part="segment",
    group_rows=512,
)
LIVE = Table(
    "live",
    "Which rows of `documents` count in this snapshot.",
    (ROW, column("state", pa.string(), "`live`, `shadowed` (a duplicate) or `deleted`.")),
    key=("row",),
    part="segment",
    group_rows=1 << 20,
)
REJECTS = Table(
    "rejects",
    "Records and links that could not be read.",
    (_FILE, _POSITION, column("reason", pa.string(), "What is wrong.")),
)
SOURCES = Table(
    "sources",
    "The input files, as they were when read.",
    (
        _FILE,
        column("format", pa.string(), "Its format; `links` for an edge file."),
        column("size_bytes", pa.int64(), "Its size."),
        column("modified_ns", pa.int64(), "When it was last changed, in nanoseconds since 1970."),
    ),
)
LINK_NAMES = Table(
    "link_names",
    "The ends of a segment's links, in byte order. A name's code is its row number.",
    (column("name", pa.string(), "A document id, or a target outside the corpus."),),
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
VOCABULARY = Table(
    "vocabulary",
    "The words in the bodies of live documents.",
    (
        column("id", pa.int64(), "The word's rank in byte order, which is also its row number."),
        column("word", pa.string(), "The word, unstemmed."),
        column("count", pa.int64(), "Its occurrences."),
    ),
    key=("word",),
    group_rows=1 << 14,
)
WORD_IDS = Table(
    "word_ids",
    "From the codes of a segment to the vocabulary.",
    (
        column("code", pa.int32(), "A code in `dictionary`."),
        column("id", pa.int64(), "An id in `vocabulary`; -1 if no live body here has the word."),
        column("count", pa.int64(), "Its count in `vocabulary`; -1 likewise."),
    ),
    key=("code",),
    part="segment",
)
