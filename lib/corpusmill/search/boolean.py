"""Boolean retrieval, by merging sorted lists of documents."""

from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.corpus.tables import DICTIONARY
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.synonyms import Term
from corpusmill.index.tables import IDF
from corpusmill.search.anchors import ANCHOR, Anchors
from corpusmill.search.phrases import clause_postings, near_postings
from corpusmill.search.query import Clause, without_stop_words
from corpusmill.search.syntax import Node, QueryError, parse
from corpusmill.text.words import well_formed, words

Scope = tuple[int, ...]
"""The numbers of the fields to match in."""

_MAX_EXPANSIONS = 10_000
_LAST_CHARACTER = chr(0x10FFFF)


class _DocSet(NamedTuple):
    """Documents, or all others. NOT only flips the flag, so no step lists the whole corpus."""

    documents: Array
    complement: bool = False

    def __invert__(self) -> "_DocSet":
        return _DocSet(self.documents, not self.complement)


def _union(lists: list[Array]) -> Array:
    merged = np.sort(np.concatenate([NO_DOCUMENTS, *lists]), kind="stable")
    return merged[run_starts(merged)]


def _intersection(sets: list[_DocSet]) -> _DocSet:
    within = sorted((each.documents for each in sets if not each.complement), key=len)
    outside = _union([each.documents for each in sets if each.complement])
    if not within:
        return _DocSet(outside, True)
    common = reduce(lambda few, more: few[places_in(more, few)[0]], within)
    return _DocSet(common[~places_in(outside, common)[0]])


class BooleanQuery:
    def __init__(
        self, index: IndexReader, anchors: Callable[[], Anchors], fields: Scope, query: str
    ) -> None:
        self._index, self._anchors = index, anchors
        self._expansions = 0
        self._positive: list[Clause] = []
        self._matched: dict[Hashable, Array] = {}
        query = well_formed(query)
        try:
            self._set = self._evaluate(parse(query), fields, True)
        except QueryError as error:
            raise error.shown_in(query) from None
        self.clauses = without_stop_words(self._positive)
        """The terms and phrases that are not negated, by which the matches are ranked."""

    def count(self) -> int:
        listed = len(self._set.documents)
        return self._index.documents - listed if self._set.complement else listed

    def documents(self) -> Array:
        if not self._set.complement:
            return self._set.documents
        every = np.concatenate([NO_DOCUMENTS, *self._index.live_documents()])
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
        either = tuple(
            tuple(phrase for clause in clauses for phrase in clause) for clauses in sides
        )
        key = (either, fields, node.distance)
        if key not in self._matched:
            found = self._matches(node, fields, *either)
            self._matched[key] = _union([p.documents[np.isin(p.fields, fields)] for p in found])
        return _DocSet(self._matched[key])

    def _matches(
        self, node: Node, fields: Scope, left: Clause, right: Clause | None = None
    ) -> Iterator[Postings]:
        anchor = len(self._index.fields)
        singles = [phrase[0] for phrase in left if len(phrase) == 1 and right is None]
        if anchor in fields:
            yield from map(self._anchors().postings, singles)
        if fields == (anchor,):
            if left and not singles:
                raise QueryError(
                    node.at, "anchor text has no positions. Join single words with AND"
                )
        elif right is not None:
            yield near_postings(self._index, left, right, node.distance)
        else:
            yield from (clause_postings(self._index, (phrase,), node.distance) for phrase in left)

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
        phrase = tuple(analyzer.analyze(leaf.text))
        if not phrase:
            raise QueryError(
                leaf.at, "there is no word here. The operators are AND, OR, NOT and NEAR/n"
            )
        if leaf.kind == "prefix":
            return self._expand_prefix(leaf, fields)
        if not analyzer.index.stop_postings and all(stop for _, stop in phrase):
            raise QueryError(leaf.at, "this index has no postings for stop words")
        return [analyzer.synonyms.phrases.get(phrase, (phrase,))]

    def _expand_prefix(self, leaf: Node, fields: Scope) -> list[Clause]:
        """The terms with a prefix, and the terms of the words with it, as a stem may be shorter."""
        index = self._index
        prefix, *more = words(leaf.text, index.analyzer.text)
        if more:
            raise QueryError(leaf.at, "a prefix must be part of one word")
        terms: set[Term] = set()
        tables = [index.tables[IDF], *(segment[DICTIONARY] for segment in index.segments)]
        if len(index.fields) in fields:  # of anchor text, only the terms are kept
            tables.append(self._anchors().stored)
            terms.update(index.analyzer.analyze(leaf.text))
        for stored in tables:
            for rows in stored.scan((prefix,), (prefix + _LAST_CHARACTER,), stored.table.key):
                found = [column.to_pylist() for column in rows.columns]
                spellings, stop = index.analyzer.terms(*found) if len(found) == 1 else found
                terms.update(zip(spellings, stop, strict=True))
                if self._expansions + len(terms) > _MAX_EXPANSIONS:
                    raise QueryError(
                        leaf.at,
                        f"prefixes may stand for {_MAX_EXPANSIONS:,} terms. Make it longer",
                    )
        self._expansions += len(terms)
        return [((term,),) for term in sorted(terms)]
