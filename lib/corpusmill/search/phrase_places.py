"""Listing the matches of a counted phrase, each in the text around it."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array, run_starts
from corpusmill.index.reader import IndexReader
from corpusmill.store.records import Json
from corpusmill.text.offsets import word_offsets

_CONTEXT_CHARS = 40
_TEXTS_AT_ONCE = 64


class Match(NamedTuple):
    """Matches sort by id and position, which does not depend on how segments were cut."""

    id: str
    position: int
    document: int


def first_matches(index: IndexReader, documents: Array, positions: Array, most: int) -> list[Match]:
    """Pick the first by id of one segment's matches, which come sorted by document and position."""
    firsts = np.flatnonzero(run_starts(documents))
    bounds, distinct = [*firsts.tolist(), len(documents)], documents[firsts].tolist()
    ids = index.stored_fields(("id",), distinct)
    in_order = (
        Match(ids[at][0], int(position), distinct[at])
        for at in sorted(range(len(ids)), key=ids.__getitem__)
        for position in positions[bounds[at] : bounds[at + 1]]
    )
    return list(islice(in_order, min(most, len(documents))))


def with_context(index: IndexReader, matches: list[Match], length: int) -> list[Json]:
    """Give the id, position and context of sorted matches of a phrase of `length` words."""
    by_document = {key: list(own) for key, own in groupby(matches, lambda match: match.document)}
    places = []
    for own, text in zip(by_document.values(), _texts(index, list(by_document)), strict=True):
        first_and_last = {match.position + at for match in own for at in (0, length - 1)}
        offsets = word_offsets(text, first_and_last, index.analyzer.text)
        for id, position, _ in own:
            start, end = offsets[position][0], offsets[position + length - 1][1]
            places.append({"id": id, "position": position, **_context(text, start, end)})
    return places


def _texts(index: IndexReader, documents: list[int]) -> Iterator[str]:
    for first in range(0, len(documents), _TEXTS_AT_ONCE):
        yield from index.texts(documents[first : first + _TEXTS_AT_ONCE])


def _context(text: str, start: int, end: int) -> Json:
    """Put a match and its surroundings on one line. Those are cut at a space if they have one."""
    low, high = max(start - _CONTEXT_CHARS, 0), end + _CONTEXT_CHARS
    parts = text[low:start], text[start:end], text[end:high]
    before, match, after = (re.sub(r"\s+", " ", part) for part in parts)
    before = "…" + before.split(" ", 1)[-1] if low else before.lstrip()
    after = after.rsplit(" ", 1)[0] + "…" if high < len(text) else after.rstrip()
    highlight = [len(before), len(before) + len(match)]
    return {"context": before + match + after, "highlights": [highlight]}
