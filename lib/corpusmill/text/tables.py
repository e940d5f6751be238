"""The tables of the vocabulary. Those of tokens belong to segments, in `corpus.tables`."""

import pyarrow as pa

from corpusmill.store.table import Table, column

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
