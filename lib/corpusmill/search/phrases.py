"""Matching by position: phrases, and words near one another. No match spans two fields."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.postings import FIELD_BITS, NO_DOCUMENTS, SEGMENT_SHIFT, Postings, TermInfo
from corpusmill.index.reader import FIELD_SHIFT, ROW_SHIFT, IndexReader
from corpusmill.search.clauses import Pattern, Place, Reading

_FIELD_MASK = (1 << FIELD_BITS) - 1


class Spans(NamedTuple):
    """The first and last occurrence of each match in a segment, packed as the index packs them."""

    firsts: Array
    lasts: Array


def phrase_postings(index: IndexReader, patterns: Iterable[Pattern], slop: int = 0) -> Postings:
    """Where any pattern occurs, with up to `slop` other positions in all between its own."""
    spans = _by_segment(each for p in patterns for each in _pattern_spans(index, p, slop))
    return Postings.concat([_as_postings(number, spans[number].firsts) for number in sorted(spans)])


def near_postings(
    index: IndexReader, left: list[Reading], right: list[Reading], distance: int
) -> Postings:
    """Where the two sides occur within `distance`, in either order. Neighbours are 1 apart."""
    lefts, rights = (_by_segment(_reading_spans(index, side)) for side in (left, right))
    by_segment = []
    for number in sorted(lefts.keys() & rights.keys()):
        a, b = lefts[number], rights[number]
        firsts = [_followed(a, b, distance), _followed(b, a, distance)]
        by_segment.append(_as_postings(number, np.concatenate(firsts)))
    return Postings.concat(by_segment)


def _followed(spans: Spans, by: Spans, distance: int) -> Array:
    firsts = np.sort(by.firsts)
    reach = firsts.searchsorted(spans.lasts + distance, "right")
    return spans.firsts[firsts.searchsorted(spans.lasts, "right") < reach]


def _as_postings(segment: int, firsts: Array) -> Postings:
    firsts = np.sort(firsts, kind="stable")  # they come in sorted runs
    texts = firsts[run_starts(firsts)] >> FIELD_SHIFT
    starts = np.flatnonzero(run_starts(texts))
    texts, tf = texts[starts], np.diff(starts, append=len(texts))
    documents = texts >> FIELD_BITS | segment << SEGMENT_SHIFT
    return Postings(documents, (texts & _FIELD_MASK).astype(np.int8), tf)


def _by_segment(spans: Iterable[tuple[int, Spans]]) -> dict[int, Spans]:
    found: dict[int, list[Spans]] = {}
    for number, each in spans:
        found.setdefault(number, []).append(each)
    return {n: Spans(*map(np.concatenate, zip(*each, strict=True))) for n, each in found.items()}


def _reading_spans(index: IndexReader, readings: list[Reading]) -> Iterator[tuple[int, Spans]]:
    for reading in readings:
        for pattern in reading.patterns:
            for number, (firsts, lasts) in _pattern_spans(index, pattern, 0):
                if reading.languages:
                    documents = firsts >> ROW_SHIFT | number << SEGMENT_SHIFT
                    kept = index.is_in_languages(documents, reading.languages)
                    firsts, lasts = firsts[kept], lasts[kept]
                yield number, Spans(firsts, lasts)


def _pattern_spans(index: IndexReader, pattern: Pattern, slop: int) -> Iterator[tuple[int, Spans]]:
    places = [(at, place) for at, place in enumerate(pattern) if place]
    infos = {place: infos_by_segment(index, place) for place in set(pattern) if place}
    for number in set.intersection(*map(set, infos.values())) if infos else ():
        in_order = [(at - places[0][0], infos[place][number]) for at, place in places]
        yield number, _in_order(index, in_order, slop)


def infos_by_segment(index: IndexReader, place: Place) -> dict[int, list[TermInfo]]:
    infos: dict[int, list[TermInfo]] = {}
    for term in place:
        for info in index.term_infos(term):
            infos.setdefault(info.segment, []).append(info)
    return infos


def _occurrences(index: IndexReader, infos: list[TermInfo]) -> Array:
    if len(infos) == 1:
        return index.occurrences(infos[0])
    return np.sort(np.concatenate(list(map(index.occurrences, infos))), kind="stable")


def _in_order(index: IndexReader, places: list[tuple[int, list[TermInfo]]], slop: int) -> Spans:
    """Match a pattern greedily: each place takes its first position after the one before."""
    firsts = lasts = _occurrences(index, places[0][1])
    before = 0
    for offset, infos in places[1:]:
        here = _occurrences(index, infos) if len(firsts) else NO_DOCUMENTS
        if not len(here):
            return Spans(here, here)
        at = here.searchsorted(lasts + offset - before)
        lasts = here.take(at, mode="clip")
        kept = (at < len(here)) & (lasts - firsts <= offset + slop)
        firsts, lasts, before = firsts[kept], lasts[kept], offset
    return Spans(firsts, lasts)
