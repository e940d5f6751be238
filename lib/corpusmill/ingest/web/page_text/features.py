"""What the model knows of a block. Each kernel returns a row a block, and a column a feature.

No feature depends on the words of the text, so none depends on its language. All are sums of
integers or their quotients, which every machine computes alike. Within a kernel, `length`, `prose`
and `mass` are running sums. The mass of a block is its length times the belief in it.
"""

from collections.abc import Sequence

import numpy as np

from corpusmill.arrays import Array, offsets_of
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.blocks import LENGTH, LINKED
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, STYLE, Outline
from corpusmill.ingest.web.page_text.running_sums import (
    LABEL_LENGTH,
    PROSE,
    after,
    before,
    of_block,
    of_row,
    running_sums,
)
from corpusmill.ingest.web.page_text.vocabulary import HEADING, MARK, TOP_HEADING
from corpusmill.kernels.jit import Int64s, Matrix, kernel, subroutine

CERTAIN = 1000
"""Beliefs are in thousandths."""
_ANCESTORS = 4
_LONG_TEXT = 5000
"""Greater lengths look alike, so that the end of a long page is judged as its middle is."""
_FAR = 100
_MARK_COUNT = len(MARK)
_OWN_MARKS = tuple(
    MARK[name] for name in ("paragraph", "heading", "item", "cell", "byline", "caption", "title")
)
_SUMMED = (
    *(LINKED, block.STOPS, block.DIGITS, block.CURRENCIES),
    *(block.ON_SUBJECT, block.ELEMENTS, block.IMAGES, block.CONTROLS),
)
_OF_FAR_GROUPS = (0, 4, 8, 9, 11)
"""Which of a group's 12 features count above the grandparent."""


class PageFeatures:
    """From the table of a page's blocks, which is not empty, their outline, and its kinds."""

    def __init__(self, blocks: Array, outline: Outline, kinds: Sequence[bool]) -> None:
        self._blocks, self._outline, self._kinds = blocks, outline, np.array([kinds], np.float32)
        self._running = running_sums(blocks)
        self._styles = _numbered(outline.leaves[:, STYLE])
        self._sections = _sections(outline.leaves)

    def of_markup(self) -> Array:
        """The features of the first pass."""
        blocks, outline, running = self._blocks, self._outline, self._running
        siblings = _numbered(outline.table[:, STYLE] ^ outline.table[:, PARENT] << 32)
        parts = [
            _own(blocks, outline.leaves, running),
            _likeness(running, _numbered(blocks[:, block.DIGEST]), self._styles),
            _surroundings(blocks, outline.leaves, running, self._sections),
            _marks(*outline, running),
            _groups(*outline, running, siblings),
            _position(*outline, running),
            self._kinds.repeat(len(blocks), axis=0),
        ]
        return np.concatenate(parts, axis=1)

    def of_beliefs(self, belief: Array) -> Array:
        """The features that the second pass adds, from how far the first believes in each block."""
        mass, running = offsets_of(belief * self._blocks[:, LENGTH]), self._running
        parts = [
            _beliefs_around(*self._outline, running, belief, mass, self._styles, self._sections),
            _likely_containers(*self._outline, running, belief, mass),
        ]
        return np.concatenate(parts, axis=1)


def _numbered(keys: Array) -> Array:
    """Equal keys get equal numbers, below the count of keys."""
    return _number_in_order(np.ascontiguousarray(keys), keys.argsort())


@kernel
def _number_in_order(keys: Int64s, order: Int64s) -> Array:
    numbers = np.zeros(len(keys), np.int64)
    for at in range(1, len(keys)):
        numbers[order[at]] = numbers[order[at - 1]] + (keys[order[at]] != keys[order[at - 1]])
    return numbers


@kernel
def _sections(leaves: Matrix) -> Array:
    """As rows of an outline, the section of each block. One runs from a heading to the next."""
    sections, first = np.zeros((len(leaves), END + 1), np.int64), 0
    for end in range(1, len(leaves) + 1):
        if end == len(leaves) or leaves[end, MARKS] & HEADING:
            for place in range(first, end):
                sections[place, FIRST], sections[place, END] = first, end
            first = end
    return sections


@kernel
def _own(blocks: Matrix, leaves: Matrix, running: Matrix) -> Array:
    """Describe the block itself: its length, its counts per character, and its marks."""
    out, prose = np.empty((len(blocks), 28), np.float32), running[PROSE]
    for place in range(len(out)):
        own, row = blocks[place], out[place]
        row[0], row[1] = own[LENGTH], of_block(prose, place) / (prose[-1] + 1)
        row[2] = own[block.LAST_KIND]
        for column in range(LINKED, block.CONTROLS + 1):
            row[3 + column - LINKED] = own[column] / own[LENGTH]
        row[18], row[19], row[20] = own[block.STOPS], own[block.LINKS], own[block.IMAGES]
        for index in range(len(_OWN_MARKS)):
            row[21 + index] = leaves[place, MARKS] & _OWN_MARKS[index] != 0
    return out


@kernel
def _likeness(running: Matrix, texts: Int64s, styles: Int64s) -> Array:
    """Describe the blocks that have the same text as a block, and those of the same style."""
    out, prose = np.empty((len(texts), 6), np.float32), running[PROSE]
    copies, of_style = np.zeros(len(out), np.int64), np.zeros((len(out), 4), np.int64)
    for place in range(len(out)):
        out[place, 1] = copies[texts[place]] > 0
        copies[texts[place]] += 1
        of_style[styles[place], 0] += 1
        of_style[styles[place], 1] += of_block(running[LENGTH], place)
        of_style[styles[place], 2] += of_block(prose, place)
        of_style[styles[place], 3] += of_block(running[LINKED], place)
    for place in range(len(out)):
        row, sums = out[place], of_style[styles[place]]
        row[0], row[2], row[3] = copies[texts[place]], sums[0], sums[2] / (prose[-1] + 1)
        row[4], row[5] = sums[2] / sums[1], sums[3] / sums[1]
    return out


@kernel
def _surroundings(blocks: Matrix, leaves: Matrix, running: Matrix, sections: Matrix) -> Array:
    """Describe a block's neighbours (-1 beyond the page), its section, and five on each side."""
    out = np.empty((len(blocks), 14), np.float32)
    length, linked, prose = running[LENGTH], running[LINKED], running[PROSE]
    for place in range(len(out)):
        row = out[place]
        for side in range(2):
            near, far = place + 2 * side - 1, place + 4 * side - 2
            row[2 + side] = blocks[far, LENGTH] if 0 <= far < len(out) else -1
            row[side] = row[4 + side] = row[6 + side] = -1
            if 0 <= near < len(out):
                row[side] = blocks[near, LENGTH]
                row[4 + side] = blocks[near, LINKED] / blocks[near, LENGTH]
                row[6 + side] = leaves[near, MARKS] & HEADING != 0
        row[8] = of_row(prose, sections, place)
        row[9] = of_row(linked, sections, place) / of_row(length, sections, place)
        row[10], row[11] = before(prose, place, 5), after(prose, place, 5)
        row[12] = before(linked, place, 5) / (before(length, place, 5) + 1)
        row[13] = after(linked, place, 5) / (after(length, place, 5) + 1)
    return out


@kernel
def _marks(outline: Matrix, groups: int, running: Matrix) -> Array:
    """For each mark, 2 less the share of the page in the nearest element with it, or else 0.

    A `sidebar` around nearly all of a page only says that the page has one.
    """
    out = np.zeros((len(outline), _MARK_COUNT), np.float32)
    length, prose = running[LENGTH], running[PROSE]
    for row in range(len(outline)):
        weight = of_row(prose, outline, row) + of_row(length, outline, row) / 8
        share = np.float32(2 - weight / (prose[-1] + length[-1] / 8))
        marks, own, around = outline[row, MARKS], out[row], out[outline[row, PARENT]]
        for bit in range(_MARK_COUNT):
            own[bit] = share if marks >> bit & 1 else around[bit]
    return out[groups:]


@kernel
def _groups(outline: Matrix, groups: int, running: Matrix, siblings: Int64s) -> Array:
    """Describe the four groups around a block. `siblings` numbers rows by parent and style."""
    alike, of_groups = np.zeros(len(outline), np.int64), np.empty((groups, 12), np.float32)
    for number in siblings:
        alike[number] += 1
    for group in range(groups):
        row, held = of_groups[group], of_row(running[LENGTH], outline, group)
        for index in range(len(_SUMMED)):
            row[index] = of_row(running[_SUMMED[index]], outline, group) / held
        held_prose = of_row(running[PROSE], outline, group)
        row[8], row[9] = held_prose / (running[PROSE, -1] + 1), held_prose / held
        row[10], row[11] = outline[group, END] - outline[group, FIRST], alike[siblings[group]]

    out = np.empty((len(outline) - groups, 36), np.float32)
    for place in range(len(out)):
        row, group = out[place], outline[groups + place, PARENT]
        row[34], row[35] = place - outline[group, FIRST], outline[group, END] - place
        for start in (0, 12):
            for index in range(12):
                row[start + index] = of_groups[group, index]
            group = outline[group, PARENT]
        for start in (24, 29):
            for index in range(len(_OF_FAR_GROUPS)):
                row[start + index] = of_groups[group, _OF_FAR_GROUPS[index]]
            group = outline[group, PARENT]
    return out


@kernel
def _position(outline: Matrix, groups: int, running: Matrix) -> Array:
    """Say where a block lies: in the page, and from the title, long blocks and the body."""
    count, prose = len(outline) - groups, running[PROSE]
    out, all_prose = np.empty((count, 12), np.float32), prose[-1] + 1
    is_title, is_long, title = np.empty(count, np.bool_), np.empty(count, np.bool_), 0
    for place in range(count - 1, -1, -1):
        is_title[place] = outline[groups + place, MARKS] & TOP_HEADING != 0
        is_long[place] = of_block(prose, place) > 2 * LABEL_LENGTH
        title = place if is_title[place] else title
    for place in range(count):
        row = out[place]
        row[0], row[1] = prose[place] / all_prose, (prose[-1] - prose[place + 1]) / all_prose
        row[2], row[3] = (place + 0.5) / count, min(prose[place] - prose[title + 1], _LONG_TEXT)
        row[11] = min(all_prose, _LONG_TEXT)
    _put_distances(is_title, out[:, 4:6])
    _put_distances(is_long, out[:, 6:8])
    _put_within(outline, _body(outline, prose, np.zeros(groups, np.int64)), prose, out[:, 8:11])
    return out


@kernel
def _beliefs_around(
    outline: Matrix,
    groups: int,
    running: Matrix,
    belief: Int64s,
    mass: Int64s,
    styles: Int64s,
    sections: Matrix,
) -> Array:
    """Describe the beliefs in a block's neighbours, its groups, its style and its section."""
    count, length, total = len(belief), running[LENGTH], mass[-1] + 1
    out, of_style = np.empty((count, 23), np.float32), np.zeros((count, 2), np.int64)
    for place in range(count):
        of_style[styles[place], 0] += of_block(mass, place)
        of_style[styles[place], 1] += of_block(length, place)
    for place in range(count):
        row, group, sums = out[place], groups + place, of_style[styles[place]]
        for column, step in enumerate((0, -1, 1, -2, 2)):
            row[column] = belief[place + step] if 0 <= place + step < count else -1
        for column in range(5, 5 + 2 * _ANCESTORS, 2):
            group = outline[group, PARENT]
            held = of_row(mass, outline, group)
            row[column], row[column + 1] = held / of_row(length, outline, group), held / total
        row[13], row[14] = sums[0] / sums[1], sums[0] / total
        row[15] = of_row(mass, sections, place) / of_row(length, sections, place)
        row[16], row[17] = mass[place] / total, (total - mass[place + 1]) / total
        row[18] = min(total / CERTAIN, _LONG_TEXT)
        for column, width in ((19, 3), (21, 10)):
            row[column] = before(mass, place, width) / (before(length, place, width) + 1)
            row[column + 1] = after(mass, place, width) / (after(length, place, width) + 1)
    return out


@kernel
def _likely_containers(
    outline: Matrix, groups: int, running: Matrix, belief: Int64s, mass: Int64s
) -> Array:
    """Say where a block lies from likely prose, and from the rows that best hold the main text."""
    out, is_sure = np.empty((len(belief), 12), np.float32), np.empty(len(belief), np.bool_)
    # The element whose own paragraphs are most of the text is the body of an article.
    body = _body(outline, mass, np.zeros(groups, np.int64))
    _put_within(outline, body, mass, out[:, 8:11])
    for place in range(len(out)):
        is_prose = of_block(running[PROSE], place) > LABEL_LENGTH
        is_sure[place] = is_prose and belief[place] > 0.7 * CERTAIN
        out[place, 11] = outline[groups + place, PARENT] == body
    _put_distances(is_sure, out[:, :2])
    # One container may take in some boilerplate, and the other may not.
    for column, doubt in ((2, CERTAIN // 3), (5, 3 * CERTAIN // 4)):
        best, most = 0, -np.inf
        for row in range(len(outline)):
            gain = of_row(mass, outline, row) - doubt * of_row(running[LENGTH], outline, row)
            if gain > most:
                best, most = row, gain
        _put_within(outline, best, mass, out[:, column : column + 3])
    return out


@subroutine
def _body(outline: Array, running: Array, sums: Array) -> int:
    """The first group whose own blocks have the greatest sum. `sums` has a zero for each group."""
    for place in range(len(running) - 1):
        sums[outline[len(sums) + place, PARENT]] += of_block(running, place)
    body = 0
    for group in range(len(sums)):
        body = group if sums[group] > sums[body] else body
    return body


@subroutine
def _put_within(outline: Array, row: int, running: Array, out: Array) -> None:
    """How many blocks before (below 0) or after a row each block is, and the row's share."""
    share = of_row(running, outline, row) / (running[-1] + 1)
    for place in range(len(out)):
        offset = min(place - outline[row, FIRST], 0) + max(place - outline[row, END] + 1, 0)
        out[place, 0], out[place, 1], out[place, 2] = offset, abs(offset), share


@subroutine
def _put_distances(is_sought: Array, out: Array) -> None:
    """How many blocks back, and how many ahead, the nearest sought one is."""
    back = ahead = _FAR
    for place in range(len(out)):
        opposite = len(out) - 1 - place
        back = 0 if is_sought[place] else min(back + 1, _FAR)
        ahead = 0 if is_sought[opposite] else min(ahead + 1, _FAR)
        out[place, 0], out[opposite, 1] = back, ahead
