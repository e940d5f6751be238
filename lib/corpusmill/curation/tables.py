"""What filters judge by. Their results, `dropped` and `masked_lines`, are in `corpus.tables`."""

import pyarrow as pa

from corpusmill.corpus.tables import MASKED_LINES, ROW
from corpusmill.store.table import Table, column

TOP_ORDERS = (2, 3, 4)
DUPLICATE_ORDERS = (5, 6, 7, 8, 9, 10)
LANGUAGE_COLUMNS = ("language", "language_score")
"""Those of `signals` that `documents` has too."""


def _count(name: str, description: str) -> pa.Field:
    return column(name, pa.int32(), description)


def _ratio(name: str, description: str) -> pa.Field:
    return column(name, pa.float64(), description)


def _flag(name: str, description: str) -> pa.Field:
    return column(name, pa.bool_(), description)


SIGNALS = Table(
    "signals",
    "Measures of each row's whole body, in the [words of the rules](filters.md#words-and-lines). "
    "A duplicate is any occurrence after the first. A ratio to nothing is 0.",
    (
        ROW,
        column("language", pa.string(), "As in `documents`, and detected where that has none."),
        column("language_score", pa.float64(), "Likewise.", nullable=True),
        column("host", pa.string(), "That of its id, or else of its URL.", nullable=True),
        _count("characters", "Its length."),
        _count("tokens", "Its tokens, as `text.tokenizer` cuts them."),
        _count("words", "Its words, which hold a letter or digit. The rest are marks."),
        _count("lines", "Its lines that are not blank."),
        _count("sentences", "Its sentences. None runs over a line break."),
        _ratio("duplicate_paragraphs", "Their share of paragraphs."),
        _ratio("duplicate_paragraph_text", "Their share of characters."),
        _ratio("duplicate_lines", "Their share of lines."),
        _ratio("duplicate_line_text", "Their share of characters."),
        *(
            _ratio(f"top_{n}gram", f"The share of characters in the commonest {n}-gram.")
            for n in TOP_ORDERS
        ),
        *(_ratio(f"duplicate_{n}grams", "Their share of characters.") for n in DUPLICATE_ORDERS),
        _ratio("word_length", "The mean length of its words."),
        _ratio("hashes", "`#` for each word or mark."),
        _ratio("ellipses", "`...` or `…` for each word or mark."),
        _ratio("bullet_lines", "The share of lines, with blank ones, that start with `•` or `-`."),
        _ratio("ellipsis_lines", "The share of those that end in an ellipsis."),
        _ratio("alphabetic", "The share of words and marks that hold a letter."),
        _count("stop_words", "How many it has of the, be, to, of, and, that, have, with."),
        _count("lorem_ipsum_lines", "Lines with `lorem ipsum`."),
        _count("curly_bracket_lines", "Lines with `{`."),
        _ratio("closed_lines", "The share of lines that end in sentence punctuation."),
        _ratio("short_lines", "The share of lines with up to 30 characters."),
        _ratio("repeated_text", "The share of the lines' characters in duplicate ones."),
        _ratio("newlines", "Line breaks for each word or mark."),
    ),
    key=("row",),
    part="segment",
    quotes_documents=True,
)
LINES = Table(
    "lines",
    "Measures of every line of every body, in order. C4 reads a line without its citation marks "
    "and the space around it.",
    (
        ROW,
        _count("tokens", "As in `signals`."),
        _flag("is_blank", "Whether it is only whitespace."),
        column("digest", pa.int64(), "Half of a 126-bit hash of it, without the space around it."),
        column("digest_end", pa.int64(), "The other half."),
        _count("characters", "Its length."),
        _count("words_and_marks", "How many it has."),
        _count("sentences", "Likewise."),
        _flag("is_closed", "Whether it ends in sentence punctuation."),
        _count("code", "A number that equal lines of one row share."),
        _count("c4_characters", "`characters`, as C4 reads the line."),
        _count("c4_words_and_marks", "Likewise."),
        _count("c4_sentences", "Likewise."),
        _flag("c4_is_closed", "Likewise."),
        _count("c4_code", "Likewise."),
        _count("chunks", "Its runs of text between whitespace."),
        _count("longest_chunk", "The length of the longest."),
        _flag("closing_punctuation", "Whether it ends in one of `.?!\"'`, and not in `...`."),
        _flag("lorem_ipsum", "Whether it has those words."),
        _flag("javascript", "Whether it has that word."),
        _flag("curly_bracket", "Whether it has `{`."),
        _flag("policy", "Whether it speaks of cookies, a privacy policy or terms of use."),
    ),
    key=("row",),
    part="segment",
)
LINE_COUNTS = Table(
    "line_counts",
    "The lines of live rows that several live documents hold.",
    (
        column("line", pa.int64(), "A row number in `lines`."),
        column("documents", pa.int64(), "How many hold it."),
    ),
    key=("line",),
    part="segment",
)
GAPS = Table(
    "gaps",
    "As `masked_lines`, for every row. A run of a test item may close over them.",
    MASKED_LINES.columns,
    key=MASKED_LINES.key,
    part="segment",
)
OVERLAPS = Table(
    "overlaps",
    "The rows, live or not, that share a run of words with a test item.",
    (
        ROW,
        column(
            "item",
            pa.string(),
            "The first item that it shares most runs with. Common runs only settle ties.",
        ),
        column("runs", pa.int64(), "How many distinct ones `overlap_runs` lists for that item."),
    ),
    key=("row",),
    part="segment",
)
PERPLEXITIES = Table(
    "perplexities",
    "Each row under `filters.language_model`, as `lm score` gives it. Null unless it is live.",
    (
        ROW,
        column("perplexity", pa.float64(), "Null for a text without words.", nullable=True),
        column("oov_rate", pa.float64(), "The share of unknown words.", nullable=True),
    ),
    key=("row",),
    part="segment",
)
PREDICTIONS = Table(
    "predictions",
    "Each row under `filters.classifier`. The struct `scores` follows, with the probability or "
    "value of each of the model's outputs.",
    (ROW,),
    key=("row",),
    part="segment",
)
PAGE_RANKS, HOST_RANKS = (
    Table(
        f"{level}_ranks",
        f"The PageRank of each row's {level}, while `filters.where` asks for it.",
        (ROW, column(signal, pa.float64(), "Null if it has none.", nullable=True)),
        key=("row",),
        part="segment",
    )
    for level, signal in (("page", "pagerank"), ("host", "host_pagerank"))
)
OPTIONAL_SIGNALS = (PERPLEXITIES, PREDICTIONS, PAGE_RANKS, HOST_RANKS)
"""Each has a row for every row of `signals`, if settings switch its stage on."""
