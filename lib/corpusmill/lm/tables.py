"""The n-gram tables, one for each order."""

import pyarrow as pa

from corpusmill.lm.settings import MAX_ORDER
from corpusmill.store.table import Table, column

START_ID, END_ID = -2, -1
"""The sentence markers lie outside the vocabulary, so no text can spell them."""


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
    )


NGRAMS = {order: _ngrams(order) for order in range(1, MAX_ORDER + 1)}
