"""Which words a model knows: the commonest, and of equal ones the first in byte order."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.store.reader import StoredTable


def commonest_words(
    vocabulary: StoredTable, min_count: int, most: int | None
) -> Iterator[pa.Table]:
    least, ties = _threshold(vocabulary, min_count, most)
    for rows in vocabulary.batches():
        counts = to_numpy(rows["count"])
        tied = counts == least
        yield rows.filter(to_arrow((counts > least) | (tied & (np.cumsum(tied) <= ties))))
        ties -= int(tied.sum())


def _threshold(vocabulary: StoredTable, min_count: int, max_words: int | None) -> tuple[int, int]:
    """The least count of a known word, and how many words may have it."""
    if max_words is not None:
        words = Counter[int]()
        for rows in vocabulary.batches(["count"]):
            counts, sizes = np.unique(to_numpy(rows["count"]), return_counts=True)
            words.update(dict(zip(counts.tolist(), sizes.tolist(), strict=True)))
        for count in sorted(words, reverse=True):
            if count >= min_count and words[count] >= max_words:
                return count, max_words
            max_words -= words[count]
    return min_count, vocabulary.rows
