"""Boolean retrieval, by merging sorted lists of documents."""

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in, sorted_union
from corpusmill.errors import InputError
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.index.search_keys import is_spelled_out
from corpusmill.search.clauses import Clause, Reading
from corpusmill.search.external_fields import ANCHOR, Anchors
from corpusmill.search.matching import external_postings, reading_postings
from corpusmill.search.phrases import near_postings
from corpusmill.search.prefixes import expand_prefix
from corpusmill.search.query import QueryParser
from corpusmill.search.syntax import Node, QueryError, parse
from corpusmill.search.top_k import Accept
from corpusmill.text.words import well_formed, words

Scope = tuple[int, ...]
"""The numbers of the fields to match in."""

_MAX_EXPANSIONS = 10_000


class _DocSet(NamedTuple):
    """Some documents, or all others. NOT only flips the flag, so no step lists the whole corpus."""

    documents: Array
    complement: bool = False

    def __invert__(self) -> "_DocSet":
        return _DocSet(self.documents, not self.complement)


def _intersection(sets: list[_DocSet]) -> _DocSet:
    within = sorted((each.documents for each in sets if not each.complement), key=len)
    outside = sorted_union([each.documents for each in sets if each.complement])
    if not within:
        return _DocSet(outside, True)
    common = reduce(lambda few, more: few[places_in(more, few)[0]], within)
    return _DocSet(common[~places_in(outside, common)[0]])


class BooleanQuery:
    def __init__(
        self,
        parser: QueryParser,
        anchors: Callable[[], Anchors],
        fields: Scope,
        query: str,
        where: Accept | None,
    ) -> None:
        if not fields:
            raise InputError("a Boolean query cannot match in headings or url alone. Add a field")
        self._where = where
        self._parser, self._index, self._anchors = parser, parser.index, anchors
        self._expansions = 0
        self._positive: list[Clause] = []
        self._matched: dict[Hashable, Array] = {}
        query = well_formed(query)
        try:
            self._set = self._evaluate(parse(query), fields, True)
        except QueryError as error:
            raise error.shown_in(query) from None
        self.clauses = parser.without_stop_words(self._positive)
        """The terms and phrases that are not negated, by which the matches are ranked."""

    def count(self) -> int:
        if self._parser.languages or self._where:
            return len(self.documents())
        listed = len(self._set.documents)
        return self._index.documents - listed if self._set.complement else listed

    def documents(self) -> Array:
        documents = self._listed()
        return documents[self._where(documents)] if self._where else documents

    def _listed(self) -> Array:
        if not self._set.complement:
            return self._set.documents
        every = np.concatenate([NO_DOCUMENTS, *self._index.live_documents()])
        if languages := self._parser.languages:
            every = every[self._index.is_in_languages(every, languages)]
        return _intersection([_DocSet(every), self._set]).documents

    def _evaluate(self, node: Node, fields: Scope, positive: bool) -> _DocSet:
        if node.kind == "not":
            return ~self._evaluate(node.parts[0], fields, not positive)
        if node.kind == "field":
            return self._evaluate(node.parts[0], (self._field(node),), positive)
        if node.kind == "all":
            return _intersection([self._evaluate(part, fields, positive) for part in node.parts])
        if node.kind == "any":
            return ~_intersection([~self._evaluate(part, fields, positive) for part in node.parts])
        sides = [self._clauses(leaf, fields) for leaf in node.parts or [node]]
        if positive:
            self._positive += [clause for clauses in sides for clause in clauses]
        either = [
            [reading for clause in clauses for reading in clause.readings] for clauses in sides
        ]
        key = (tuple(map(tuple, either)), fields, node.distance)
        if key not in self._matched:
            found = self._matches(node, fields, *either)
            self._matched[key] = sorted_union(
                [p.documents[np.isin(p.fields, fields)] for p in found]
            )
        return _DocSet(self._matched[key])

    def _matches(
        self, node: Node, fields: Scope, left: list[Reading], right: list[Reading] | None = None
    ) -> Iterator[Postings]:
        index, anchor = self._index, len(self._index.fields)
        singles = [reading for reading in left if reading.single_terms and right is None]
        if anchor in fields:
            yield from (external_postings(index, self._anchors(), reading) for reading in singles)
        if fields == (anchor,):
            if left and not singles:
                raise QueryError(
                    node.at, "anchor text has no positions. Join single words with AND"
                )
        elif right is not None:
            yield near_postings(index, left, right, node.distance)
        else:
            for reading in left:
                yield reading_postings(index, reading, index.postings_of, node.distance)

    def _field(self, node: Node) -> int:
        names = [*map(str.lower, self._index.fields), ANCHOR]
        if node.text.lower() not in names:
            raise QueryError(
                node.at,
                f"there is no field {node.text!r}. Choose from {', '.join(names)}, "
                "or put the word in quotes",
            )
        return names.index(node.text.lower())

    def _clauses(self, leaf: Node, fields: Scope) -> list[Clause]:
        analyzer = self._index.analyzer
        found = words(leaf.text, analyzer.text)
        if not found:
            raise QueryError(
                leaf.at, "there is no word here. The operators are AND, OR, NOT and NEAR/n"
            )
        # A word of a script without spaces matches the start of a longer one as it is.
        if leaf.kind == "prefix" and not is_spelled_out(analyzer, found[-1]):
            return self._expand_prefix(leaf, found, fields)
        clause = self._parser.clauses[tuple(found)]
        for reading in clause.readings:
            if not any(map(any, reading.patterns)):
                where = f" in {', '.join(reading.languages)}" if reading.languages else ""
                raise QueryError(leaf.at, f"this index has no postings for stop words{where}")
        return [clause]

    def _expand_prefix(self, leaf: Node, found: list[str], fields: Scope) -> list[Clause]:
        if len(found) > 1:
            raise QueryError(leaf.at, "a prefix must be part of one word")
        anchors = self._anchors() if len(self._index.fields) in fields else None
        clauses = expand_prefix(self._parser, found[0], anchors, _MAX_EXPANSIONS - self._expansions)
        if clauses is None:
            raise QueryError(
                leaf.at, f"prefixes may stand for {_MAX_EXPANSIONS:,} terms. Make it longer"
            )
        self._expansions += len(clauses)
        return clauses
