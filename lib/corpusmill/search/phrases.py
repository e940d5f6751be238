"""Matching by position: phrases, and words near one another. No match spans two fields."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, offsets_of, places_in, run_starts, sorted_union
from corpusmill.index.positions import (
    PlacedPostings,
    placed_postings,
    read_positions,
    select_postings,
)
from corpusmill.index.postings import (
    FIELD_BITS,
    NO_DOCUMENTS,
    ROW_MASK,
    UNIT_SHIFT,
    Postings,
    TermInfo,
)
from corpusmill.index.reader import FIELD_SHIFT, ROW_SHIFT, IndexReader
from corpusmill.search.clauses import Pattern, Place, Reading

_FIELD_MASK = (1 << FIELD_BITS) - 1
_OCCURRENCES_AT_ONCE = 1 << 22


class Spans(NamedTuple):
    """The first and last occurrence of each match in a unit, as packed row, field and position."""

    firsts: Array
    lasts: Array


def phrase_postings(index: IndexReader, patterns: Iterable[Pattern], slop: int = 0) -> Postings:
    """Find where any pattern occurs, with up to `slop` other positions in all between its own."""
    spans = _by_unit(each for p in patterns for each in _pattern_spans(index, p, slop))
    return Postings.concat([_as_postings(number, spans[number].firsts) for number in sorted(spans)])


def near_postings(
    index: IndexReader, left: list[Reading], right: list[Reading], distance: int
) -> Postings:
    """Find where the sides occur within `distance`, in either order. Neighbours are 1 apart."""
    lefts, rights = (_by_unit(_reading_spans(index, side)) for side in (left, right))
    by_unit = []
    for number in sorted(lefts.keys() & rights.keys()):
        a, b = lefts[number], rights[number]
        firsts = [_followed(a, b, distance), _followed(b, a, distance)]
        by_unit.append(_as_postings(number, np.concatenate(firsts)))
    return Postings.concat(by_unit)


def _followed(spans: Spans, by: Spans, distance: int) -> Array:
    firsts = np.sort(by.firsts)
    reach = firsts.searchsorted(spans.lasts + distance, "right")
    return spans.firsts[firsts.searchsorted(spans.lasts, "right") < reach]


def _as_postings(unit: int, firsts: Array) -> Postings:
    firsts = np.sort(firsts, kind="stable")  # they come in sorted runs
    texts = firsts[run_starts(firsts)] >> FIELD_SHIFT
    starts = np.flatnonzero(run_starts(texts))
    texts, tf = texts[starts], np.diff(starts, append=len(texts))
    documents = texts >> FIELD_BITS | unit << UNIT_SHIFT
    return Postings(documents, (texts & _FIELD_MASK).astype(np.int8), tf)


def _by_unit(spans: Iterable[tuple[int, Spans]]) -> dict[int, Spans]:
    found: dict[int, list[Spans]] = {}
    for number, each in spans:
        found.setdefault(number, []).append(each)
    return {n: Spans(*map(np.concatenate, zip(*each, strict=True))) for n, each in found.items()}


def _reading_spans(index: IndexReader, readings: list[Reading]) -> Iterator[tuple[int, Spans]]:
    for reading in readings:
        for pattern in reading.patterns:
            for number, (firsts, lasts) in _pattern_spans(index, pattern, 0):
                if reading.languages:
                    documents = firsts >> ROW_SHIFT | number << UNIT_SHIFT
                    kept = index.is_in_languages(documents, reading.languages)
                    firsts, lasts = firsts[kept], lasts[kept]
                yield number, Spans(firsts, lasts)


def _pattern_spans(index: IndexReader, pattern: Pattern, slop: int) -> Iterator[tuple[int, Spans]]:
    """Yield units with a pattern's matches in them.

    Positions are read only in the documents that have all places, and for some at a time.
    """
    places = [(at, place) for at, place in enumerate(pattern) if place]
    infos = {place: infos_by_unit(index, place) for place in set(pattern) if place}
    for unit in set.intersection(*map(set, infos.values())) if infos else ():
        documents = holding_all(index, [own[unit] for own in infos.values()])
        if not len(documents):
            continue
        placed = {
            place: placed_postings(index, np.array(own[unit]), documents, select_postings)
            for place, own in infos.items()
        }
        sizes = np.sum([np.bincount(each.owners, each.tf) for each in placed.values()], axis=0)
        batches = offsets_of(sizes.astype(np.int64))[:-1] // _OCCURRENCES_AT_ONCE
        first = places[0][0]
        for batch in np.unique(batches).tolist():
            occurrences = partial(_occurrences, index, documents, batches == batch)
            in_order = [(at - first, partial(occurrences, placed[place])) for at, place in places]
            yield unit, _in_order(in_order, slop)


def infos_by_unit(index: IndexReader, place: Place) -> dict[int, list[TermInfo]]:
    infos: dict[int, list[TermInfo]] = {}
    for term in place:
        for info in index.term_infos[term]:
            infos.setdefault(info.unit, []).append(info)
    return infos


def holding_all(index: IndexReader, places: list[list[TermInfo]], most: int | None = None) -> Array:
    """Return the live documents in a list of each place, or of the `most` rarest places."""
    documents = None
    for infos in sorted(places, key=lambda infos: sum(info.postings for info in infos))[:most]:
        holding = sorted_union([index.postings([info]).documents for info in infos])
        documents = holding if documents is None else documents[places_in(holding, documents)[0]]
        if not len(documents):
            break
    return NO_DOCUMENTS if documents is None else documents


def _occurrences(
    index: IndexReader, documents: Array, wanted: Array, placed: PlacedPostings
) -> Array:
    """Return row, field and position of each occurrence in wanted documents, packed and sorted."""
    _, owners, fields, tf, starts = (column[wanted[placed.owners]] for column in placed)
    texts = (documents[owners] & ROW_MASK) << ROW_SHIFT | fields.astype(np.int64) << FIELD_SHIFT
    return np.sort(texts.repeat(tf) | read_positions(index, starts, tf), kind="stable")


def _in_order(places: Sequence[tuple[int, Callable[[], Array]]], slop: int) -> Spans:
    """Match a pattern greedily: each place takes its first position after the one before."""
    firsts = lasts = places[0][1]()
    before = 0
    for offset, occurrences in places[1:]:
        if not len(firsts):
            break
        here = occurrences()
        at = here.searchsorted(lasts + offset - before)
        lasts = here.take(at, mode="clip")
        kept = (at < len(here)) & (lasts - firsts <= offset + slop)
        firsts, lasts, before = firsts[kept], lasts[kept], offset
    return Spans(firsts, lasts)
