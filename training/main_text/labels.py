"""Which blocks of a page its known main text consists of."""

from collections import defaultdict

import numpy as np

from corpusmill.arrays import Array
from training.main_text.pages import words

_SEED_WORDS = 3
_MOST_PLACES = 30


def matched_shares(blocks: list[str], main_text: str) -> Array:
    """For each block, the share of its words that are in the main text.

    A word of the main text is matched only once, and in the longest run first. So a teaser that
    repeats a sentence of the article is not taken for a part of it.
    """
    of_blocks = [words(text) for text in blocks]
    page = [word for own in of_blocks for word in own]
    lines = [words(line) for line in main_text.splitlines()]
    expected = [word for line in lines for word in line]
    is_matched, is_used = np.zeros(len(page), bool), np.zeros(len(expected), bool)
    for length, start, source in sorted(_common_runs(page, expected), key=lambda run: -run[0]):
        is_free = ~is_matched[start : start + length] & ~is_used[source : source + length]
        if is_free.sum() >= _SEED_WORDS:
            is_matched[start : start + length] |= is_free
            is_used[source : source + length] |= is_free

    ends = np.cumsum([len(own) for own in of_blocks], dtype=int)
    shares = np.array([part.mean() if len(part) else 0 for part in np.split(is_matched, ends)[:-1]])
    # A line that is too short for a run goes to the equal block that is nearest to a matched one.
    matched, equal = np.flatnonzero(shares > 0.5), defaultdict(list)
    for row, own in enumerate(of_blocks):
        if own and not shares[row]:
            equal[tuple(own)].append(row)
    line_ends = np.cumsum([len(line) for line in lines], dtype=int)
    for line, used in zip(lines, np.split(is_used, line_ends)[:-1], strict=True):
        if (rows := equal[tuple(line)]) and len(matched) and not used.any():
            nearest = min(rows, key=lambda row: np.abs(matched - row).min())
            rows.remove(nearest)
            shares[nearest] = 1
    return shares


def _common_runs(page: list[str], expected: list[str]) -> list[tuple[int, int, int]]:
    """The length of each maximal run of words that both have, and where it starts in each."""
    places = defaultdict(list)
    for source in range(len(expected) - _SEED_WORDS + 1):
        places[tuple(expected[source : source + _SEED_WORDS])].append(source)
    runs = []
    for start in range(len(page)):
        for source in places.get(tuple(page[start : start + _SEED_WORDS]), [])[:_MOST_PLACES]:
            if start and source and page[start - 1] == expected[source - 1]:
                continue
            length, most = _SEED_WORDS, min(len(page) - start, len(expected) - source)
            while length < most and page[start + length] == expected[source + length]:
                length += 1
            runs.append((length, start, source))
    return runs
