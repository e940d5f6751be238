"""Choosing the blocks of the main text, from the model's beliefs and the page's structure.

The model judges block by block, and has learnt from large sites. The rules here keep the content
whole, and settle small pages, where the markup says more than the statistics.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.landmarks import (
    EXTRAS,
    FURNITURE,
    LIKELY,
    STRUCTURES,
    content_element,
    without_false_marks,
)
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, Outline
from corpusmill.ingest.web.page_text.running_sums import of_row
from corpusmill.ingest.web.page_text.vocabulary import HEADING, MARK, SECTION, TOP_HEADING, any_of
from corpusmill.kernels.jit import Bools, Int64s, Matrix, kernel, subroutine

_BOXES = any_of("aside_tag sidebar trail")
"""Within a manual these are notes and tables of contents."""
_LISTS, _NOTICES = any_of("list table"), any_of("footer overlay")
_POST = any_of("article_tag story")

_SENTENCE_LENGTH, _NOTICE_LENGTH, _SMALL_PAGE_LENGTH = 60, 300, 2000
_PLAUSIBLE, _POSSIBLE = CERTAIN // 5, CERTAIN // 20
_CORE_SHARE, _DENSE_SHARE = 0.9, 0.5

_SOUGHT = (
    *(FURNITURE, HEADING, TOP_HEADING, MARK["comment"], MARK["article_tag"]),
    *(EXTRAS, _BOXES, _LISTS, STRUCTURES, MARK["note"]),
)
_FURNITURE, _HEADING, _TITLE, _COMMENT, _ARTICLE, _EXTRA, _BOX, _LIST, _STRUCTURE, _NOTE = range(10)
"""The rows of `around`, which has the nearest element with each of those marks for each block."""


def main_blocks(
    blocks: Array, outline: Outline, lines: Array, belief: Array, is_discussion: bool
) -> Array:
    """Whether each block is main text. At least one is, and a line is kept or left as a whole."""
    content = content_element(outline)
    outline = without_false_marks(blocks, outline, content, belief)
    around, length = outline.nearest(*_SOUGHT), np.ascontiguousarray(blocks[:, block.LENGTH])
    prose = (length - blocks[:, block.LINKED]) * (around[_HEADING] < 0)
    page = (outline.table, around, length, prose, belief, content)

    is_allowed = ~_furniture(*page)
    if not is_discussion:
        is_allowed &= ~_comments_on_article(outline.table, around, prose, is_allowed)
    is_kept = is_allowed & (belief >= min(_threshold(belief, length, is_allowed), LIKELY))
    is_kept |= is_allowed & _rest_of_content(*page, is_kept)
    is_kept |= is_allowed & _headings_of(around[_HEADING], is_kept)
    return _whole_lines(lines, length, is_kept)


@kernel
def _furniture(
    outline: Matrix, around: Matrix, length: Int64s, prose: Int64s, belief: Int64s, content: int
) -> Array:
    """Menus, footers and notices around the content, unless they are all that there is.

    Class words can mislead. So one that has most of the page's likely prose is content, and on
    a large page a long one is left to the model, unless the content is known to be elsewhere.
    """
    count = len(length)
    running = np.zeros((3, count + 1), np.int64)
    all_text, all_prose, likely_prose = running[0], running[1], running[2]
    for place in range(count):
        all_text[place + 1] = all_text[place] + length[place]
        all_prose[place + 1] = all_prose[place] + prose[place]
        likely_prose[place + 1] = likely_prose[place] + prose[place] * belief[place]

    is_furniture, first_sure, last_sure = np.zeros(count, np.bool_), count, -1
    for place in range(count):
        row = around[_FURNITURE, place]
        if row > 0:
            # A notice may be all the prose of a page, but a real menu has none.
            is_notice = outline[row, MARKS] & _NOTICES != 0
            most_prose = _NOTICE_LENGTH if is_notice else _SENTENCE_LENGTH
            has_most = 2 * of_row(likely_prose, outline, row) > likely_prose[count]
            is_doubtful = has_most and of_row(all_prose, outline, row) > most_prose
            if all_text[count] > _SMALL_PAGE_LENGTH:
                is_doubtful |= of_row(all_text, outline, row) > _NOTICE_LENGTH
            if content > 0 and is_notice:
                is_doubtful &= _overlap(outline, row, content)
            is_furniture[place] = not is_doubtful
        if not is_furniture[place] and belief[place] > LIKELY and prose[place] > _SENTENCE_LENGTH:
            first_sure, last_sure = min(first_sure, place), place
    for place in range(first_sure, last_sure):
        is_furniture[place] = False
    for place in range(count):
        if not is_furniture[place] and around[_HEADING, place] < 0:
            return is_furniture
    return np.zeros(count, np.bool_)


@kernel
def _comments_on_article(
    outline: Matrix, around: Matrix, prose: Int64s, is_allowed: Bools
) -> Array:
    """Comments after an `article` that has the page's top heading and some text of its own."""
    is_comment, title = np.zeros(len(prose), np.bool_), 0
    while title < len(prose) and around[_TITLE, title] < 0:
        title += 1
    if title == len(prose) or around[_ARTICLE, title] < 0:
        return is_comment
    first, end = outline[around[_ARTICLE, title], FIRST], outline[around[_ARTICLE, title], END]
    if _sum_where(prose[first:end], is_allowed[first:end]) <= _NOTICE_LENGTH:
        return is_comment
    for place in range(end, len(prose)):
        row = around[_COMMENT, place]
        if row >= 0 and outline[row, FIRST] >= end:
            # Posts that follow the first as its equals are a discussion.
            is_comment[place] = outline[row, MARKS] & _POST != _POST
    return is_comment


@kernel
def _threshold(belief: Int64s, length: Int64s, is_allowed: Bools) -> int:
    """The least belief of the allowed blocks that give the best expected F1."""
    length_at, expected = np.zeros(CERTAIN + 1, np.int64), 0
    for place in range(len(belief)):
        if is_allowed[place]:
            length_at[belief[place]] += length[place]
            expected += belief[place] * length[place]
    least, best, found, taken = 0, -1.0, 0, 0
    for level in range(CERTAIN, -1, -1):
        if length_at[level]:
            found += level * length_at[level]
            taken += CERTAIN * length_at[level]
            if found / (taken + expected) > best:
                least, best = level, found / (taken + expected)
    return least


@kernel
def _rest_of_content(
    outline: Matrix,
    around: Matrix,
    length: Int64s,
    prose: Int64s,
    belief: Int64s,
    content: int,
    is_kept: Bools,
) -> Array:
    """What belongs with the kept blocks: the lists, tables, code and text among them."""
    count = len(length)
    is_rest = np.zeros(count, np.bool_)
    if _sum_where(prose, is_kept) < _SENTENCE_LENGTH:  # an index, or a page of a few words
        for place in range(count):
            has_text = around[_STRUCTURE, place] >= 0 or prose[place] > 0
            is_rest[place] = has_text and around[_FURNITURE, place] <= 0
        return is_rest

    held, kept = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    first_kept, last_kept = count, -1
    for place in range(count):
        held[place + 1] = held[place] + length[place]
        kept[place + 1] = kept[place] + length[place] * is_kept[place]
        if is_kept[place]:
            first_kept, last_kept = min(first_kept, place), place
    is_plain, is_amid = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    _mark_core(outline, around, belief, kept, first_kept, last_kept, is_plain, is_amid)
    plain = plain_kept = 0
    for place in range(count):
        plain += length[place] * is_plain[place]
        plain_kept += length[place] * (is_plain[place] & is_kept[place])
    # A core of which much is left out is no document, but a shop window or the like.
    is_document = plain_kept >= _DENSE_SHARE * plain
    is_manual = _is_manual(outline, content, held, kept)

    for place in range(count):
        if is_plain[place]:
            row, is_between = around[_LIST, place], around[_STRUCTURE, place] >= 0 or is_amid[place]
            is_in_list = row >= 0 and 2 * of_row(kept, outline, row) > of_row(held, outline, row)
            is_rest[place] = is_in_list | (is_document & is_between & (belief[place] >= _POSSIBLE))
        is_extra = _is_apart(outline, around[_EXTRA, place], kept)
        is_inside = content > 0 and outline[content, FIRST] <= place < outline[content, END]
        if held[count] <= _SMALL_PAGE_LENGTH and prose[place]:  # too little is at stake for doubts
            is_rest[place] |= first_kept <= place <= last_kept
            is_rest[place] |= is_inside and not is_extra and around[_BOX, place] < 0
        if is_manual and is_inside:
            is_rest[place] |= not is_extra or around[_NOTE, place] >= 0
    return is_rest


@subroutine
def _mark_core(
    outline: Array,
    around: Array,
    belief: Array,
    kept: Array,
    first: int,
    last: int,
    is_plain: Array,
    is_amid: Array,
) -> None:
    """The core is the innermost group that holds nearly all that is kept, from `first` to `last`.

    Flag its blocks that are in nothing apart, and those that lie amid the text.
    """
    groups = len(outline) - len(belief)
    core = groups - 1
    while of_row(kept, outline, core) < _CORE_SHARE * kept[-1]:
        core -= 1
    # A document starts at its title, though a long table of contents may follow that.
    for place in range(outline[core, FIRST], outline[core, END]):
        if outline[groups + place, MARKS] & TOP_HEADING:
            first, last = min(first, place), max(last, place)
    for place in range(outline[core, FIRST], outline[core, END]):
        is_amid[place] = first <= place <= last
        is_apart = _is_apart(outline, around[_EXTRA, place], kept)
        is_apart |= _is_apart(outline, around[_FURNITURE, place], kept)
        if not is_amid[place] or belief[place] < _PLAUSIBLE:
            is_apart |= _is_apart(outline, around[_BOX, place], kept)
        is_plain[place] = not is_apart


@subroutine
def _is_apart(outline: Array, row: int, kept: Array) -> bool:
    """A mark on most of the content says nothing about a part of it."""
    return row >= 0 and 2 * of_row(kept, outline, row) <= kept[-1]


@subroutine
def _is_manual(outline: Array, content: int, held: Array, kept: Array) -> bool:
    """Whether the content's element is a `section` of sections, and mostly kept.

    The model tires of a long text, and would drop its last sections and its footnotes.
    """
    if content <= 0 or not outline[content, MARKS] & SECTION:
        return False
    for row in range(len(outline)):
        if outline[row, PARENT] == content and outline[row, MARKS] & SECTION:
            return of_row(kept, outline, content) >= _DENSE_SHARE * of_row(held, outline, content)
    return False


@kernel
def _headings_of(heading: Int64s, is_kept: Bools) -> Array:
    """The kept blocks, and one or two headings right before one."""
    is_wanted = is_kept.copy()
    for _ in range(2):
        for place in range(len(heading) - 1):
            is_wanted[place] |= heading[place] >= 0 and is_wanted[place + 1]
    return is_wanted


@kernel
def _whole_lines(lines: Int64s, length: Int64s, is_kept: Bools) -> Array:
    """The blocks of lines that are at least half kept, or else of those that are kept most."""
    held, kept = np.zeros(lines[-1] + 1, np.int64), np.zeros(lines[-1] + 1, np.int64)
    for place in range(len(lines)):
        held[lines[place]] += length[place]
        kept[lines[place]] += length[place] * is_kept[place]
    is_whole, most = np.zeros(len(lines), np.bool_), 0.0
    for line in range(len(held)):
        most = max(most, kept[line] / held[line])
    for place in range(len(lines)):
        is_whole[place] = kept[lines[place]] / held[lines[place]] >= min(most, 0.5)
    return is_whole


@subroutine
def _overlap(outline: Array, row: int, other: int) -> bool:
    return outline[row, FIRST] < outline[other, END] and outline[other, FIRST] < outline[row, END]


@subroutine
def _sum_where(values: Array, flags: Array) -> int:
    total = 0
    for place in range(len(values)):
        total += values[place] * flags[place]
    return total
