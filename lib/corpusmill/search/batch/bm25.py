"""The best documents of many queries by BM25, from lists that they share."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.search.batch.language_filter import LanguageFilter, language_filter
from corpusmill.search.batch.lists import (
    BYTES_PER_POSTING,
    ListName,
    Respelled,
    WeighedLists,
    lists_of,
    size_of,
    weighed_lists,
)
from corpusmill.search.batch.max_score import CLAUSE, best_documents, measure_lists
from corpusmill.search.clauses import Clause, Languages, terms_of
from corpusmill.search.matching import is_one_place
from corpusmill.search.ranking_models import BM25
from corpusmill.search.scorers import READ_WHOLE, scorer_of, skips_blocks

Query = Counter[Clause]
Found = tuple[Array, Array]
"""The best k documents of a query and all that tie with them, and their scores."""

_MOST_CLAUSES = 64
"""The documents of each list are sought in all the others, so a longer query is quicker alone."""
_FEWEST_QUERIES = 8
"""The lists of a query must leave room for so many, or it is better off skipping blocks."""
_FOUND_AT_ONCE = 1 << 18
_BYTES_PER_DOCUMENT = 48
"""For its number, length and language, and for its score if a query ties on all documents."""


class _Match(NamedTuple):
    """What a clause matches."""

    lists: list[ListName]
    languages: list[Languages]
    """Those of each list."""
    postings: int


class _Scorers(NamedTuple):
    """The first four have a row for each list of each clause, if a document counts in it."""

    lists: Array
    idf: Array
    max_weights: Array
    kth_weights: Array
    first_rows: Array
    ranks: Array
    """Of each clause, in the order in which a single search sums scores."""


class BatchBM25:
    """For a model that weighs all fields alike. The lists take their memory from the cache's."""

    def __init__(self, similarity: BM25, queries: list[Query], k: int) -> None:
        self._similarity, self._index, self._queries = similarity, similarity.index, queries
        self._k = k
        clauses = dict.fromkeys(clause for query in queries for clause in query)
        terms = list(terms_of(clauses))
        self._infos = dict(zip(terms, self._index.units.term_infos(terms), strict=True))
        self._sizes: dict[ListName, int] = {}
        self._matches = {c: self._match(c) for c in clauses if all(map(is_one_place, c.readings))}

    def _match(self, clause: Clause) -> _Match:
        lists, languages, postings = [], [], 0
        for reading in clause.readings:
            for name in lists_of(reading, self._infos):
                if name not in self._sizes:
                    self._sizes[name] = size_of(name, self._infos)
                lists.append(name)
                languages.append(reading.languages)
                postings += self._sizes[name]
        return _Match(lists, languages, postings)

    def best_of_each(self) -> Iterator[Found | None]:
        """None for a query that must be searched alone, as one with a phrase."""
        fixed_bytes = _BYTES_PER_DOCUMENT * sum(self._index.units.rows)
        room = (self._index.cache.limit_bytes - fixed_bytes) // BYTES_PER_POSTING
        for group, postings in self._groups(room):
            if not postings:
                yield from [None] * len(group)
                continue
            with self._index.cache.lending(fixed_bytes + BYTES_PER_POSTING * postings):
                found = self._best_of([query for query in group if query is not None])
                yield from (None if query is None else next(found) for query in group)
                del found  # with its lists, before the cache has their memory back

    def _groups(self, room: int) -> Iterator[tuple[list[Query | None], int]]:
        """All queries, with None for the unsuitable, in groups with the size of their lists."""
        needs = {clause: match.postings for clause, match in self._matches.items()}
        group: list[Query | None] = []
        seen, postings = set[Clause | ListName](), 0
        for query in self._queries:
            needed = sum([needs.get(clause, room) for clause in query])
            if not needed or needed * _FEWEST_QUERIES > room or len(query) > _MOST_CLAUSES:
                group.append(None)
                continue
            if postings + 2 * needed > room:
                yield group, postings
                group, seen, postings = [], set(), 0
            group.append(query)
            for clause in query:
                if clause not in seen:
                    new = set(self._matches[clause].lists) - seen
                    seen.update(new, [clause])
                    # The terms of a respelled list are read before they are merged.
                    postings += sum(self._sizes[n] * (1 + isinstance(n, Respelled)) for n in new)
        yield group, postings

    def _best_of(self, queries: list[Query]) -> Iterator[Found]:
        numbers: dict[Clause, int] = {}
        asked = [numbers.setdefault(clause, len(numbers)) for query in queries for clause in query]
        documents = self._index.units.all_documents()
        weighed, counted, scorers = self._scorers(list(numbers), documents)
        rows, boosts, first_lists = _in_order(queries, np.array(asked), scorers)
        lists, idf, max_weights, kth_weights = (column[rows] for column in scorers[:4])
        arguments = (
            *(weighed.documents, weighed.weights, weighed.bits, weighed.first_places),
            *(counted.codes, counted.accepted),
            *(lists, idf, boosts, boosts * (idf * max_weights), boosts * (idf * kth_weights)),
        )
        found = np.empty(_FOUND_AT_ONCE + len(documents), np.int32)
        scores = np.empty(len(found))
        while len(first_lists) > 1:
            ends = best_documents(*arguments, first_lists, self._k, _FOUND_AT_ONCE, found, scores)
            best, values = documents[found[: ends[-1]]], scores[: ends[-1]].copy()
            yield from ((best[a:b], values[a:b]) for a, b in pairwise(ends.tolist()))
            first_lists = first_lists[len(ends) - 1 :]

    def _scorers(
        self, clauses: list[Clause], documents: Array
    ) -> tuple[WeighedLists, LanguageFilter, _Scorers]:
        matches = [self._matches[clause] for clause in clauses]
        names = [name for match in matches for name in match.lists]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
        lengths = self._index.units.column("length", documents)
        weighed = weighed_lists(self._similarity, lengths, list(numbers), self._infos)
        languages = [each for match in matches for each in match.languages]
        counted = language_filter(self._index, documents, languages)
        lists = np.column_stack(
            (
                weighed.layout[[numbers[name] for name in names]],
                counted.starts,
                np.arange(len(clauses)).repeat([len(match.lists) for match in matches]),
                [isinstance(name, Respelled) and name.own is not None for name in names],
            )
        )
        counts, best, kth = measure_lists(
            weighed.documents, weighed.weights, counted.codes, counted.accepted, lists, self._k
        )
        df = np.bincount(lists[:, CLAUSE], counts, len(clauses)).astype(np.int64).tolist()
        for number, clause in enumerate(clauses):
            if matches[number].postings > READ_WHOLE and skips_blocks(self._index, clause):
                df[number] = scorer_of(self._similarity, clause).df  # it goes by the stored df
        idf = np.array([self._similarity.idf(each, 0) for each in df])
        keys = list(zip(df, (clause.readings for clause in clauses), strict=True))
        ranks = np.argsort(sorted(range(len(clauses)), key=keys.__getitem__))
        lists, best, kth = lists[best >= 0], best[best >= 0], kth[best >= 0]
        first_rows = lists[:, CLAUSE].searchsorted(np.arange(len(clauses) + 1))
        scorers = _Scorers(lists, idf[lists[:, CLAUSE]], best, kth, first_rows, ranks)
        return weighed, counted, scorers


def _in_order(
    queries: list[Query], clauses: Array, scorers: _Scorers
) -> tuple[Array, Array, Array]:
    """The rows of `scorers` for one query after another, their boosts, and where each query starts.

    `clauses` has the numbers of those of all the queries.
    """
    sizes = np.array(list(map(len, queries)))
    order = np.lexsort((scorers.ranks[clauses], np.arange(len(queries)).repeat(sizes)))
    boosts = np.array([count for query in queries for count in query.values()], float)[order]
    firsts, counts = scorers.first_rows[clauses[order]], np.diff(scorers.first_rows)[clauses[order]]
    offsets = offsets_of(counts)
    rows = np.arange(offsets[-1]) + (firsts - offsets[:-1]).repeat(counts)
    return rows, boosts.repeat(counts), offsets[offsets_of(sizes)]
