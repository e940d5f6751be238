"""The tables of word pairs and word vectors."""

from collections.abc import Iterable

import pyarrow as pa

from corpusmill.store.table import Table, column

_WORD = column("word", pa.int64(), "An id in `vocabulary`.")
_CONTEXT = column("context", pa.int64(), "An id in `vocabulary`.")
_PAIR_GROUP_ROWS = 1 << 16

COOCCURRENCE = Table(
    "cooccurrence",
    "Every pair, in both directions.",
    (
        _WORD,
        _CONTEXT,
        column("count", pa.int64(), "Its summed weights, times the stage's `scale`."),
    ),
    key=("word", "context"),
    group_rows=_PAIR_GROUP_ROWS,
    skewed=("count",),
)
MARGINALS = Table(
    "marginals",
    "The words that have pairs.",
    (_WORD, column("total", pa.int64(), "The sum of its counts in `cooccurrence`.")),
    key=("word",),
    group_rows=1 << 14,
)
PPMI = Table(
    "ppmi",
    "The pairs whose PMI is positive.",
    (
        _WORD,
        _CONTEXT,
        column("ppmi", pa.float64(), "To six digits: bits, or the tf-idf weight."),
    ),
    key=("word", "context"),
    group_rows=_PAIR_GROUP_ROWS,
    compressible=("ppmi",),
)
PPMI_NORMS = Table(
    "ppmi_norms",
    "The words that have a positive pair.",
    (_WORD, column("norm", pa.float64(), "The L2 length of its row in `ppmi`.")),
    key=("word",),
    group_rows=1 << 14,
)
CONTEXT_SIZES = Table(
    "context_sizes",
    "With `ppmi.weighting=tfidf`, the df of each context.",
    (_CONTEXT, column("words", pa.int64(), "The words that it is paired with.")),
    key=("context",),
    group_rows=1 << 14,
    optional=True,
)

_VECTOR = column("vector", pa.list_(pa.float32()), "Not scaled to unit length.")
_VECTOR_COLUMNS = (
    column("word", pa.string(), "The word."),
    column("rank", pa.int64(), "Lower for a commoner word, or one earlier in its file."),
    _VECTOR,
)


def vector_table(kind: str, description: str) -> Table:
    """The table of word vectors for the stage `kind`. Then `--vectors` and `export` take it."""
    return Table(f"{kind}_vectors", description, _VECTOR_COLUMNS, group_rows=1 << 12)


def by_kind(tables: Iterable[Table]) -> dict[str, Table]:
    """The tables of word vectors among these, by the name of their stage."""
    found = (table for table in tables if table.columns == _VECTOR_COLUMNS and table != IMPORTED)
    return {table.name.removesuffix("_vectors"): table for table in found}


VECTORS = {
    "word2vec": vector_table("word2vec", "The input vectors; with subwords, their means."),
    "svd": vector_table("svd", "The rows of U, scaled by a power of the singular values."),
    "glove": vector_table("glove", "The sum of each word's two vectors."),
}
IMPORTED = vector_table("imported", "Vectors from a file.")
SUBWORD_VECTORS = Table(
    "subword_vectors",
    "With `word2vec.subwords`, the character n-grams of the words.",
    (column("ngram", pa.string(), "A space stands for the start or end of a word."), _VECTOR),
    key=("ngram",),
    group_rows=1 << 10,
)
