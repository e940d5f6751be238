"""From the text of many queries to their hits."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from corpusmill.arrays import run_starts
from corpusmill.search.batch.bm25 import BatchBM25, Found, Query
from corpusmill.search.batch.hits import hits_of_each
from corpusmill.search.hits import Ranked
from corpusmill.search.query import QueryParser
from corpusmill.search.ranking_models import BM25, Similarity

_CHARACTERS_AT_ONCE = 1 << 21
"""A batch holds the clauses of the queries that have so many."""


def rank_each(
    similarity: Similarity,
    parser: QueryParser,
    queries: list[str],
    k: int,
    search_alone: Callable[[Query, int], Found],
) -> Iterator[Ranked]:
    """Yield the best k hits of each query. One that cannot share lists goes to `search_alone`."""

    def candidates(texts: list[str]) -> Iterator[Found]:
        parsed = parser.parse_each(texts, similarity.seeks_other_forms)
        shared: Iterable[Found | None] = [None] * len(parsed)
        if type(similarity) is BM25 and similarity.weighs_fields_alike:
            shared = BatchBM25(similarity, parsed, k).best_of_each()
        for clauses, found in zip(parsed, shared, strict=True):
            yield found or search_alone(clauses, k)

    each = (found for texts in _chunks(queries) for found in candidates(texts))
    return hits_of_each(similarity.index, each, k)


def _chunks(queries: list[str]) -> Iterator[list[str]]:
    characters = np.cumsum(list(map(len, queries)))
    cuts = np.flatnonzero(run_starts(characters // _CHARACTERS_AT_ONCE)).tolist()
    return (queries[first:end] for first, end in pairwise([*cuts, len(queries)]))
