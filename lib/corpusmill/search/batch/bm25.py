"""The best documents of many queries by BM25, from lists that they share."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, compress, filterfalse, islice, pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.search.batch.catalog import ListCatalog, Respelled
from corpusmill.search.batch.language_filter import LanguageFilter, language_filter
from corpusmill.search.batch.lists import BYTES_PER_POSTING, WeighedLists, weighed_lists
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
    """The lists that a clause matches, by number, and the languages that count in each."""

    lists: list[int]
    languages: list[Languages]
    postings: int


_NEEDS_POSITIONS = _Match([], [], sys.maxsize)
"""No group has room for it."""


class _Group(NamedTuple):
    """Consecutive queries whose lists fit in memory together."""

    is_shared: list[bool]
    """False for a query that must be searched alone."""
    postings: int


class _Scorers(NamedTuple):
    """The scorers of a group.

    The first four arrays have a row for each list in which a document counts.
    """

    lists: Array
    idf: Array
    max_weights: Array
    kth_weights: Array
    first_rows: Array
    ranks: Array
    """Of each clause, in the order in which a single search sums scores."""


class BatchBM25:
    """Ranks by a model that weighs all fields alike. The lists borrow the memory of the cache."""

    def __init__(self, similarity: BM25, queries: list[Query], k: int) -> None:
        self._similarity, self._index, self._k = similarity, similarity.index, k
        numbers: dict[Clause, int] = {}
        self._queries = [
            {numbers.setdefault(clause, len(numbers)): count for clause, count in query.items()}
            for query in queries
        ]
        """The count of each clause, by its number."""
        self._clauses = list(numbers)
        self._catalog = ListCatalog(self._index, terms_of(self._clauses))
        self._matches = list(map(self._match, self._clauses))

    def _match(self, clause: Clause) -> _Match:
        lists, languages, sizes = [], [], self._catalog.sizes
        for reading in clause.readings:
            if not is_one_place(reading):
                return _NEEDS_POSITIONS
            for number in self._catalog.lists_of(reading):
                lists.append(number)
                languages.append(reading.languages)
        return _Match(lists, languages, sum(map(sizes.__getitem__, lists)))

    def best_of_each(self) -> Iterator[Found | None]:
        """Yield the best documents of each query, or None if it must be searched alone."""
        fixed_bytes = _BYTES_PER_DOCUMENT * sum(self._index.units.rows)
        room = (self._index.cache.limit_bytes - fixed_bytes) // BYTES_PER_POSTING
        left = iter(self._queries)
        for is_shared, postings in self._groups(room):
            queries = list(compress(islice(left, len(is_shared)), is_shared))
            if not queries:
                yield from [None] * len(is_shared)
                continue
            with self._index.cache.lending(fixed_bytes + BYTES_PER_POSTING * postings):
                found = self._best_of(queries)
                yield from (next(found) if shares else None for shares in is_shared)
                del found  # with its lists, before the cache has their memory back

    def _groups(self, room: int) -> Iterator[_Group]:
        """Cut the queries into groups whose lists have at most `room` postings."""
        needs = [match.postings for match in self._matches]
        is_shared: list[bool] = []
        clauses, lists, postings = set[int](), set[int](), 0
        for query in self._queries:
            needed = sum(map(needs.__getitem__, query))
            if not needed or needed * _FEWEST_QUERIES > room or len(query) > _MOST_CLAUSES:
                is_shared.append(False)
                continue
            if postings + 2 * needed > room:
                yield _Group(is_shared, postings)
                is_shared, clauses, lists, postings = [], set(), set(), 0
            is_shared.append(True)
            for clause in filterfalse(clauses.__contains__, query):
                clauses.add(clause)
                for number in filterfalse(lists.__contains__, self._matches[clause].lists):
                    lists.add(number)
                    postings += self._catalog.room_for(number)
        yield _Group(is_shared, postings)

    def _best_of(self, queries: list[dict[int, int]]) -> Iterator[Found]:
        clauses, asked = np.unique(list(chain.from_iterable(queries)), return_inverse=True)
        documents = self._index.units.all_documents()
        weighed, counted, scorers = self._scorers(clauses.tolist(), documents)
        rows, boosts, first_lists = _in_order(queries, asked, scorers)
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
        self, numbers: list[int], documents: Array
    ) -> tuple[WeighedLists, LanguageFilter, _Scorers]:
        """Read the lists of the clauses with these numbers."""
        clauses = [self._clauses[number] for number in numbers]
        matches = [self._matches[number] for number in numbers]
        listed = [number for match in matches for number in match.lists]
        distinct, places = np.unique(listed, return_inverse=True)
        names = [self._catalog.names[number] for number in distinct.tolist()]
        lengths = self._index.units.column("length", documents)
        weighed = weighed_lists(self._similarity, lengths, names, self._catalog)
        languages = [each for match in matches for each in match.languages]
        counted = language_filter(self._index, documents, languages)
        overrides = np.array(
            [isinstance(name, Respelled) and name.own is not None for name in names]
        )
        owners = np.arange(len(clauses)).repeat([len(match.lists) for match in matches])
        lists = np.column_stack((weighed.layout[places], counted.starts, owners, overrides[places]))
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
    queries: list[dict[int, int]], clauses: Array, scorers: _Scorers
) -> tuple[Array, Array, Array]:
    """Return the rows of `scorers` query by query, their boosts, and where each query starts.

    `clauses` has the numbers of those of all the queries.
    """
    sizes = np.array(list(map(len, queries)))
    order = np.lexsort((scorers.ranks[clauses], np.arange(len(queries)).repeat(sizes)))
    boosts = np.array([count for query in queries for count in query.values()], float)[order]
    firsts, counts = scorers.first_rows[clauses[order]], np.diff(scorers.first_rows)[clauses[order]]
    offsets = offsets_of(counts)
    rows = np.arange(offsets[-1]) + (firsts - offsets[:-1]).repeat(counts)
    return rows, boosts.repeat(counts), offsets[offsets_of(sizes)]
