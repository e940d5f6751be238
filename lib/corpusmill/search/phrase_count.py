"""Counting a word sequence exactly, in the stored tokens of the bodies that may hold it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DICTIONARY
from corpusmill.errors import InputError
from corpusmill.index.reader import IndexReader
from corpusmill.search.phrase_candidates import candidate_rows
from corpusmill.search.phrase_places import Match, first_matches, with_context
from corpusmill.store.records import Json
from corpusmill.store.row_group_cache import RowGroupCache
from corpusmill.text.words import words

_LONGEST_GAP_TOKENS = 1 << 15
"""Scanning so many tokens between two candidates costs about as much as starting another scan."""


class _CodedPhrase(NamedTuple):
    codes: list[int]
    """Its words, as codes in one segment's dictionary."""
    rarest_first: list[int]
    """The places in `codes`."""


def count_phrase(index: IndexReader, phrase: str, places: int | None) -> Json:
    """Count the matches and their documents. With `places`, also list the first so many."""
    wanted = words(phrase, index.analyzer.text)
    if not wanted:
        raise InputError(f"{phrase!r} holds no word")
    count = document_count = 0
    first: list[Match] = []
    for documents, positions in _matches_by_segment(index, wanted):
        count += len(documents)
        document_count += int(run_starts(documents).sum())
        if places:
            first = sorted(first + first_matches(index, documents, positions, places))[:places]
    answer: Json = {"count": count, "documents": document_count}
    if places:
        answer["places"] = with_context(index, first, len(wanted))
    return answer


def _matches_by_segment(index: IndexReader, wanted: list[str]) -> Iterator[tuple[Array, Array]]:
    """Yield the document of each match and its position in the body, sorted by both."""
    for first, segment, rows in candidate_rows(index, wanted):
        phrase = _coded(index.cache, segment, wanted) if len(rows) else None
        if phrase is None:
            continue
        starts, ends = index.token_spans(segment)
        rows = rows[ends[rows] - starts[rows] >= len(wanted)]
        if not len(rows):
            continue
        starts, ends = starts[rows], ends[rows]
        found = _scan(index, segment, phrase, starts, ends)
        candidate = starts.searchsorted(found, "right") - 1
        # A scan also passes over titles, other fields and rows that are not live.
        inside = found + len(wanted) <= ends[candidate]
        candidate, found = candidate[inside], found[inside]
        yield rows[candidate] + first, found - starts[candidate]


def _coded(cache: RowGroupCache, segment: Segment, wanted: list[str]) -> _CodedPhrase | None:
    """Code the phrase for a segment. Return None if none of its bodies has one of the words."""
    dictionary = segment[DICTIONARY]
    code_of, count_of = {}, {}
    for word in dict.fromkeys(wanted):
        entry = cache.numbered_row(dictionary, word)
        if entry is None:
            return None
        code_of[word], count_of[word] = entry
        if not count_of[word]:
            return None
    rarest_first = sorted(range(len(wanted)), key=lambda at: count_of[wanted[at]])
    return _CodedPhrase([code_of[word] for word in wanted], rarest_first)


def _scan(
    index: IndexReader, segment: Segment, phrase: _CodedPhrase, starts: Array, ends: Array
) -> Array:
    """Find where the phrase starts in `tokens`: in these sorted spans, and perhaps between them."""
    after_gaps = np.flatnonzero(starts[1:] - ends[:-1] > _LONGEST_GAP_TOKENS) + 1
    found = []
    for first, after in pairwise([0, *after_gaps.tolist(), len(starts)]):
        start, end = int(starts[first]), int(ends[after - 1])
        found.append(_phrase_starts(index.tokens(segment, start, end), phrase) + start)
    return np.concatenate(found)


def _phrase_starts(codes: Array, phrase: _CodedPhrase) -> Array:
    """Find every start, so matches may overlap. `codes` is at least as long as the phrase."""
    rarest, *others = phrase.rarest_first
    possible_starts = len(codes) - len(phrase.codes) + 1
    found = np.flatnonzero(codes[rarest : rarest + possible_starts] == phrase.codes[rarest])
    for at in others:
        if not len(found):
            break
        found = found[codes[at:][found] == phrase.codes[at]]
    return found
