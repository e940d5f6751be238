"""Matching by position: phrases, and words near one another. No match spans two fields."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.postings import NO_DOCUMENTS, SEGMENT_SHIFT, Place, Postings
from corpusmill.index.reader import FIELD_SHIFT, ROW_SHIFT, IndexReader
from corpusmill.index.synonyms import Phrase
from corpusmill.search.query import Unit

_FIELD_MASK = (1 << ROW_SHIFT - FIELD_SHIFT) - 1


class Spans(NamedTuple):
    """The first and last occurrence of each match in a segment, packed as the index packs them."""

    firsts: Array
    lasts: Array


def phrase_postings(index: IndexReader, unit: Unit, slop: int = 0) -> Postings:
    """With a slop, so many other words in all may stand between those of a phrase."""
    spans = _spans(index, unit, slop)
    return Postings.joined([_counted(number, spans[number].firsts) for number in sorted(spans)])


def near_postings(index: IndexReader, left: Unit, right: Unit, distance: int) -> Postings:
    """In either order. Neighbours are 1 apart."""
    lefts, rights = _spans(index, left), _spans(index, right)
    pieces = []
    for number in sorted(lefts.keys() & rights.keys()):
        a, b = lefts[number], rights[number]
        firsts = [_followed(a, b, distance), _followed(b, a, distance)]
        pieces.append(_counted(number, np.concatenate(firsts)))
    return Postings.joined(pieces)


def _followed(spans: Spans, by: Spans, distance: int) -> Array:
    firsts = np.sort(by.firsts)
    reach = firsts.searchsorted(spans.lasts + distance, "right")
    return spans.firsts[firsts.searchsorted(spans.lasts, "right") < reach]


def _counted(segment: int, firsts: Array) -> Postings:
    firsts = np.sort(firsts, kind="stable")  # they come in sorted runs
    texts = firsts[run_starts(firsts)] >> FIELD_SHIFT
    starts = np.flatnonzero(run_starts(texts))
    texts, tf = texts[starts], np.diff(starts, append=len(texts))
    documents = texts >> ROW_SHIFT - FIELD_SHIFT | segment << SEGMENT_SHIFT
    return Postings(documents, (texts & _FIELD_MASK).astype(np.int8), tf)


def _spans(index: IndexReader, unit: Unit, slop: int = 0) -> dict[int, Spans]:
    found: dict[int, list[Spans]] = {}
    for phrase in unit:
        for number, spans in _phrase_spans(index, phrase, slop):
            found.setdefault(number, []).append(spans)
    return {n: Spans(*map(np.concatenate, zip(*each, strict=True))) for n, each in found.items()}


def _phrase_spans(index: IndexReader, phrase: Phrase, slop: int) -> Iterator[tuple[int, Spans]]:
    """A stop word that has no postings keeps its place, and matches any word."""
    indexed = index.analyzer.index.stop_postings
    wanted = [(at, term) for at, term in enumerate(phrase) if indexed or not term[1]]
    places = {term: {p.segment: p for p in index.places(term)} for term in dict(wanted).values()}
    for number in set.intersection(*map(set, places.values())) if places else ():
        in_order = [(at - wanted[0][0], places[term][number]) for at, term in wanted]
        yield number, _in_order(index, in_order, slop)


def _in_order(index: IndexReader, words: list[tuple[int, Place]], slop: int) -> Spans:
    """Each word takes its earliest place after the one before."""
    firsts = lasts = index.occurrences(words[0][1])
    before = 0
    for offset, place in words[1:]:
        here = index.occurrences(place) if len(firsts) else NO_DOCUMENTS
        if not len(here):
            return Spans(here, here)
        at = here.searchsorted(lasts + offset - before)
        lasts = here.take(at, mode="clip")
        kept = (at < len(here)) & (lasts - firsts <= offset + slop)
        firsts, lasts, before = firsts[kept], lasts[kept], offset
    return Spans(firsts, lasts)
