"""Ranked retrieval with BM25, a segment at a time."""

import math
from collections import defaultdict

import numpy as np

from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.index.reader import IndexReader
from corpusmill.search.matches import Frequencies, find
from corpusmill.search.query import parse_ranked
from corpusmill.search.settings import SearchSettings
from corpusmill.store.arrays import Array
from corpusmill.store.records import Json


def search(index: IndexReader, query: str, k: int, settings: SearchSettings) -> list[Json]:
    """The best k documents that hold a term of the query; equal scores in the order of ids."""
    lists: dict[int, list[tuple[float, Frequencies]]] = defaultdict(list)
    for unit, repeats in sorted(parse_ranked(index.analyzer, query).items()):
        df, by_segment = find(index, unit)
        weight = repeats * math.log(1 + (index.documents - df + 0.5) / (df + 0.5))
        for number, frequencies in by_segment.items():
            lists[number].append((weight, frequencies))

    best: list[tuple[float, str, int, int]] = []
    for number, weighted in lists.items():
        rows, scores = _score_segment(index, number, weighted, settings)
        floor = -best[-1][0] if len(best) == k else 0.0
        if len(rows) > k:
            floor = max(floor, np.partition(scores, -k)[-k])
        rows, scores = rows[scores >= floor], scores[scores >= floor]
        ids = index.segments[number][DOCUMENTS].values("id", rows)
        hits = zip((-scores).tolist(), ids, [number] * len(ids), rows.tolist(), strict=True)
        best = sorted([*best, *hits])[:k]

    titles: dict[tuple[int, int], str] = {}
    for number in {hit[2] for hit in best}:
        rows = np.array([hit[3] for hit in best if hit[2] == number])
        found = index.segments[number][DOCUMENTS].values("title", rows)
        titles |= {(number, row): title for row, title in zip(rows.tolist(), found, strict=True)}
    return [{"id": hit[1], "score": -hit[0], "title": titles[hit[2:]]} for hit in best]


def _score_segment(
    index: IndexReader,
    number: int,
    weighted: list[tuple[float, Frequencies]],
    settings: SearchSettings,
) -> tuple[Array, Array]:
    live, lengths = index.rows_of(number)
    scores = np.zeros(len(live))
    for weight, frequencies in weighted:
        rows, tf = frequencies()
        # Where no document has a word that counts, every document is of the mean length.
        relative = lengths[rows] / index.mean_length if index.mean_length else 1.0
        scores[rows] += weight * tf / (tf + settings.k1 * (1 - settings.b + settings.b * relative))
    rows = np.flatnonzero((scores > 0) & live)
    return rows, scores[rows]
