"""The tables of n-gram counts and of the language model, one of each for each order."""

import pyarrow as pa

from corpusmill.lm.settings import MAX_ORDER
from corpusmill.store.table import Table, column


def _ngrams(order: int) -> Table:
    names = tuple(f"w{place}" for place in range(1, order + 1))
    word = "An id in `vocabulary`; -2 starts a sentence and -1 ends it."
    score = "count / count of the words before the last" if order > 1 else "count / T"
    return Table(
        f"ngrams_{order}",
        f"The {order}-grams of live bodies.",
        (
            *(column(name, pa.int64(), word) for name in names),
            column("count", pa.int64(), "Its occurrences."),
            column("score", pa.float64(), f"The stupid-backoff score: {score}."),
        ),
        key=names,
        group_rows=1 << 16,
        skewed=("count",),
        compressible=("score",),
    )


NGRAMS = {order: _ngrams(order) for order in range(1, MAX_ORDER + 1)}


def _lm(order: int) -> Table:
    *context, last = (f"w{place}" for place in range(1, order + 1))
    word = "An id in `lm_vocabulary`; -3 is the unknown word, -2 starts a sentence, -1 ends it."
    return Table(
        f"lm_{order}",
        f"The {order}-grams of the language model, grouped by their context: all but the last.",
        (
            *(column(name, pa.int32(), word) for name in (*context, last)),
            column("log10_prob", pa.float32(), "Of the last word, given the context."),
            column(
                "log10_backoff",
                pa.float32(),
                "The weight of the shorter context, for a word that has no row with this one.",
            ),
        ),
        key=(*reversed(context), last),
        group_rows=1 << 16,
    )


LM = {order: _lm(order) for order in range(1, MAX_ORDER + 1)}
LM_VOCABULARY = Table(
    "lm_vocabulary",
    "The words that the language model knows.",
    (
        column("id", pa.int64(), "The word's rank in byte order, which is also its row number."),
        column("word", pa.string(), "The word."),
    ),
    key=("word",),
    group_rows=1 << 14,
)
LM_TABLES = (LM_VOCABULARY, *LM.values())
