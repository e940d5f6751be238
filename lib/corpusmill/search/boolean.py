"""Boolean retrieval, by merging sorted lists of documents."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, places_in, run_starts
from corpusmill.corpus.tables import DICTIONARY
from corpusmill.index.postings import NO_DOCUMENTS, Postings
from corpusmill.index.reader import IndexReader
from corpusmill.index.tables import IDF
from corpusmill.search.anchors import ANCHOR, Anchors
from corpusmill.search.phrases import near_postings, phrase_postings
from corpusmill.search.query import Unit, without_stop_words
from corpusmill.search.syntax import Mistake, Node, parse
from corpusmill.text.words import well_formed, words

Scope = tuple[int, ...]
"""The numbers of the fields to match in."""

_MOST_EXPANSIONS = 10_000
_LAST_CHARACTER = chr(0x10FFFF)


class _Set(NamedTuple):
    """NOT only turns the flag, so that no step has to list the whole corpus."""

    documents: Array
    complement: bool = False

    def __invert__(self) -> "_Set":
        return _Set(self.documents, not self.complement)


def _union(lists: list[Array]) -> Array:
    merged = np.sort(np.concatenate([NO_DOCUMENTS, *lists]), kind="stable")
    return merged[run_starts(merged)]


def _intersection(sets: list[_Set]) -> _Set:
    within = sorted((each.documents for each in sets if not each.complement), key=len)
    outside = _union([each.documents for each in sets if each.complement])
    if not within:
        return _Set(outside, True)
    common = reduce(lambda few, more: few[places_in(more, few)[0]], within)
    return _Set(common[~places_in(outside, common)[0]])


class BooleanQuery:
    def __init__(
        self, index: IndexReader, anchors: Callable[[], Anchors], fields: Scope, query: str
    ) -> None:
        self._index, self._anchors, self._expansions = index, anchors, 0
        self._wanted: list[Unit] = []
        self._matched: dict[Hashable, Array] = {}
        query = well_formed(query)
        try:
            self._set = self._evaluate(parse(query), fields, True)
        except Mistake as mistake:
            raise mistake.shown_in(query) from None

    @property
    def units(self) -> Counter[Unit]:
        """What ranks the set: the terms and phrases that are not negated."""
        return without_stop_words(self._wanted)

    def count(self) -> int:
        listed = len(self._set.documents)
        return self._index.documents - listed if self._set.complement else listed

    def documents(self) -> Array:
        if not self._set.complement:
            return self._set.documents
        every = np.concatenate([NO_DOCUMENTS, *self._index.live_documents()])
        return _intersection([_Set(every), self._set]).documents

    def _evaluate(self, node: Node, fields: Scope, wanted: bool) -> _Set:
        if node.kind == "not":
            return ~self._evaluate(node.parts[0], fields, not wanted)
        if node.kind == "field":
            return self._evaluate(node.parts[0], (self._field(node),), wanted)
        if node.kind == "all":
            return _intersection([self._evaluate(part, fields, wanted) for part in node.parts])
        if node.kind == "any":
            return ~_intersection([~self._evaluate(part, fields, wanted) for part in node.parts])
        sides = [self._units(leaf, fields) for leaf in node.parts or [node]]
        if wanted:
            self._wanted += [unit for units in sides for unit in units]
        either = tuple(tuple(phrase for unit in units for phrase in unit) for units in sides)
        if (key := (either, fields, node.distance)) not in self._matched:
            found = self._matches(node, fields, *either)
            self._matched[key] = _union([p.documents[np.isin(p.fields, fields)] for p in found])
        return _Set(self._matched[key])

    def _matches(
        self, node: Node, fields: Scope, left: Unit, right: Unit | None = None
    ) -> Iterator[Postings]:
        anchor = len(self._index.fields)
        singles = [phrase[0] for phrase in left if len(phrase) == 1 and right is None]
        if anchor in fields:
            yield from map(self._anchors().postings, singles)
        if fields == (anchor,):
            if left and not singles:
                raise Mistake(node.at, "anchor text has no positions. Join single words with AND")
        elif right is not None:
            yield near_postings(self._index, left, right, node.distance)
        else:
            yield from (self._postings((phrase,), node.distance) for phrase in left)

    def _postings(self, unit: Unit, slop: int) -> Postings:
        if len(unit[0]) == 1:
            return self._index.postings(self._index.places(unit[0][0]))
        return phrase_postings(self._index, unit, slop)

    def _field(self, node: Node) -> int:
        names = [*map(str.lower, self._index.fields), ANCHOR]
        if node.text.lower() not in names:
            raise Mistake(
                node.at,
                f"there is no field {node.text!r}. Choose from {', '.join(names)}, "
                "or put the word in quotes",
            )
        return names.index(node.text.lower())

    def _units(self, leaf: Node, fields: Scope) -> list[Unit]:
        analyzer = self._index.analyzer
        phrase = tuple(analyzer.analyze(leaf.text))
        if not phrase:
            raise Mistake(
                leaf.at, "there is no word here. The operators are AND, OR, NOT and NEAR/n"
            )
        if leaf.kind == "prefix":
            return self._expanded(leaf, fields)
        if not analyzer.index.stop_postings and all(stop for _, stop in phrase):
            raise Mistake(leaf.at, "this index has no postings for stop words")
        return [analyzer.synonyms.phrases.get(phrase, (phrase,))]

    def _expanded(self, leaf: Node, fields: Scope) -> list[Unit]:
        """The terms that start so, and those of the words that do: a stem may be shorter."""
        index, (prefix, *more) = self._index, words(leaf.text, self._index.analyzer.text)
        if more:
            raise Mistake(leaf.at, "a prefix must be part of one word")
        span, terms = ((prefix,), (prefix + _LAST_CHARACTER,)), set[tuple[str, bool]]()
        tables = [index.tables[IDF], *(segment[DICTIONARY] for segment in index.segments)]
        if len(index.fields) in fields:  # of anchor text, only the terms are kept
            tables.append(self._anchors().stored)
            terms.update(index.analyzer.analyze(leaf.text))
        for stored in tables:
            for rows in stored.scan(*span, stored.table.key):
                found = [column.to_pylist() for column in rows.columns]
                spellings, stop = index.analyzer.terms(*found) if len(found) == 1 else found
                terms.update(zip(spellings, stop, strict=True))
                if self._expansions + len(terms) > _MOST_EXPANSIONS:
                    raise Mistake(
                        leaf.at,
                        f"prefixes may stand for {_MOST_EXPANSIONS:,} terms. Make it longer",
                    )
        self._expansions += len(terms)
        return [((term,),) for term in sorted(terms)]
