"""Matching by position: phrases, and words near one another. No match spans two fields."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.postings import NO_DOCUMENTS, SEGMENT_SHIFT, Postings, TermInfo
from corpusmill.index.reader import FIELD_SHIFT, ROW_SHIFT, IndexReader
from corpusmill.index.synonyms import Phrase
from corpusmill.search.query import Clause

_FIELD_MASK = (1 << ROW_SHIFT - FIELD_SHIFT) - 1


class Spans(NamedTuple):
    """The first and last occurrence of each match in a segment, packed as the index packs them."""

    firsts: Array
    lasts: Array


def clause_postings(index: IndexReader, clause: Clause, slop: int = 0) -> Postings:
    """Where any of its phrases occurs, with up to `slop` other words in all between its own."""
    term = clause[0][0]
    if clause == ((term,),):
        return index.postings(index.term_infos(term))
    spans = _spans(index, clause, slop)
    return Postings.concat([_as_postings(number, spans[number].firsts) for number in sorted(spans)])


def near_postings(index: IndexReader, left: Clause, right: Clause, distance: int) -> Postings:
    """Where two clauses occur within `distance`, in either order. Neighbours are 1 apart."""
    lefts, rights = _spans(index, left), _spans(index, right)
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
    documents = texts >> ROW_SHIFT - FIELD_SHIFT | segment << SEGMENT_SHIFT
    return Postings(documents, (texts & _FIELD_MASK).astype(np.int8), tf)


def _spans(index: IndexReader, clause: Clause, slop: int = 0) -> dict[int, Spans]:
    found: dict[int, list[Spans]] = {}
    for phrase in clause:
        for number, spans in _phrase_spans(index, phrase, slop):
            found.setdefault(number, []).append(spans)
    return {n: Spans(*map(np.concatenate, zip(*each, strict=True))) for n, each in found.items()}


def _phrase_spans(index: IndexReader, phrase: Phrase, slop: int) -> Iterator[tuple[int, Spans]]:
    """A stop word that has no postings keeps its place, and matches any word."""
    indexed = index.analyzer.index.stop_postings
    terms = [(at, term) for at, term in enumerate(phrase) if indexed or not term[1]]
    infos = {term: {i.segment: i for i in index.term_infos(term)} for term in dict(terms).values()}
    for number in set.intersection(*map(set, infos.values())) if infos else ():
        in_order = [(at - terms[0][0], infos[term][number]) for at, term in terms]
        yield number, _in_order(index, in_order, slop)


def _in_order(index: IndexReader, words: list[tuple[int, TermInfo]], slop: int) -> Spans:
    """Match a phrase greedily: each word takes its first position after the word before."""
    firsts = lasts = index.occurrences(words[0][1])
    before = 0
    for offset, info in words[1:]:
        here = index.occurrences(info) if len(firsts) else NO_DOCUMENTS
        if not len(here):
            return Spans(here, here)
        at = here.searchsorted(lasts + offset - before)
        lasts = here.take(at, mode="clip")
        kept = (at < len(here)) & (lasts - firsts <= offset + slop)
        firsts, lasts, before = firsts[kept], lasts[kept], offset
    return Spans(firsts, lasts)
