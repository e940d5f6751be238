"""From the scored documents of many queries to their hits, with all the ids read together."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, offsets_of, to_arrow, to_numpy
from corpusmill.index.reader import IndexReader
from corpusmill.search.hits import Ranked

_CANDIDATES_AT_ONCE = 1 << 19


def hits_of_each(
    index: IndexReader, found: Iterable[tuple[Array, Array]], k: int
) -> Iterator[Ranked]:
    """Yield the best k of each query's documents and scores.

    Equal scores are in the order of ids.
    """
    waiting, count = [], 0
    for documents, scores in found:
        waiting.append((documents, scores))
        count += len(documents)
        if count > _CANDIDATES_AT_ONCE:
            yield from _ranked(index, waiting, k)
            waiting, count = [], 0
    if waiting:
        yield from _ranked(index, waiting, k)


def _ranked(index: IndexReader, found: list[tuple[Array, Array]], k: int) -> list[Ranked]:
    documents, scores = map(np.concatenate, zip(*found, strict=True))
    counts = np.array([len(own) for own, _ in found])
    distinct, places = np.unique(documents, return_inverse=True)
    ids = index.ids(distinct).take(to_arrow(places))
    queries = np.arange(len(found)).repeat(counts)
    table = pa.table({"query": to_arrow(queries), "score": to_arrow(scores), "id": ids})
    keys = [("query", "ascending"), ("score", "descending"), ("id", "ascending")]
    ranks = np.arange(len(queries)) - offsets_of(counts)[queries]
    best = to_numpy(pc.sort_indices(table, keys))[ranks < k]
    names, scores = ids.take(to_arrow(best)).to_pylist(), scores[best]
    spans = pairwise(offsets_of(np.minimum(counts, k)).tolist())
    return [Ranked(names[start:stop], scores[start:stop]) for start, stop in spans]
