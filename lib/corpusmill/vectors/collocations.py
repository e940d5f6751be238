"""The pairs of words with the highest pointwise mutual information."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.text.vocabulary import Vocabulary
from corpusmill.vectors.tables import COOCCURRENCE, MARGINALS
from corpusmill.vectors.word_values import WordValues

_TOTALS_BYTES = 64 << 20


def collocations(snapshot: Snapshot, k: int, min_count: float) -> list[Json]:
    """List each pair once, with its words in byte order. The PMI is the textbook one, in bits."""
    tables = snapshot.tables("cooccurrence")
    scale = snapshot.manifest("cooccurrence").output.stats["scale"]
    totals = WordValues(tables[MARGINALS], _TOTALS_BYTES)
    batches = tables[MARGINALS].batches(["total"])
    grand_total = sum(float(to_numpy(rows[0]).sum()) for rows in batches)
    best = np.empty((0, 4))
    for rows in totals.batched(_common_pairs(tables[COOCCURRENCE], min_count * scale)):
        word, other, counts = map(to_numpy, rows.columns)
        bits = np.log2(counts * grand_total / (totals[word] * totals[other]))
        best = np.vstack([best, np.column_stack([bits, counts / scale, word, other])])
        best = best[np.argsort(-best[:, 0], kind="stable")[:k]]
    vocabulary = Vocabulary.seen_by(snapshot, "cooccurrence")
    first, second = (vocabulary.words_of(ids.astype(np.int64)) for ids in best.T[2:])
    return [
        {"words": words, "count": int(count) if scale == 1 else count, "pmi": bits}
        for (bits, count), *words in zip(best[:, :2].tolist(), first, second, strict=True)
    ]


def _common_pairs(pairs: StoredTable, least: float) -> Iterator[pa.Table]:
    for rows in pairs.batches():
        word, other, counts = map(to_numpy, rows.columns)
        kept = np.flatnonzero((counts >= least) & (word < other))
        yield pa.table([to_arrow(each[kept]) for each in (word, other, counts)], rows.column_names)
