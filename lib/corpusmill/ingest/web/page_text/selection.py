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
    any_of,
    content_element,
    without_false_marks,
)
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, Outline
from corpusmill.ingest.web.page_text.vocabulary import MARK

_BOXES = any_of("aside_tag sidebar trail")
"""Within a manual these are notes and tables of contents."""
_LISTS, _NOTICES = any_of("list table"), any_of("footer overlay")
_POST = any_of("article_tag story")

_SENTENCE_LENGTH, _NOTICE_LENGTH, _SMALL_PAGE_LENGTH = 60, 300, 2000
_PLAUSIBLE, _POSSIBLE = CERTAIN // 5, CERTAIN // 20
_CORE_SHARE, _DENSE_SHARE = 0.9, 0.5


def main_blocks(
    blocks: Array, outline: Outline, lines: Array, belief: Array, is_discussion: bool
) -> Array:
    """Whether each block is main text. At least one is, and a line is kept or left as a whole."""
    page = _Page(blocks, outline, belief)
    is_allowed = ~page.furniture(belief)
    if not is_discussion:
        is_allowed &= ~page.comments_on_article(is_allowed)
    least = _threshold(belief[is_allowed], page.length[is_allowed])
    is_kept = is_allowed & (belief >= min(least, LIKELY))
    is_kept |= is_allowed & page.rest_of_content(is_kept, belief)
    is_kept |= is_allowed & page.headings_of(is_kept)
    share_of_line = np.bincount(lines, is_kept * page.length) / np.bincount(lines, page.length)
    return share_of_line[lines] >= min(share_of_line.max(), 0.5)


def _threshold(belief: Array, length: Array) -> int:
    """The least belief of the blocks that give the best expected F1."""
    order = np.argsort(-belief, kind="stable")
    found, taken = np.cumsum((belief * length)[order]), CERTAIN * np.cumsum(length[order])
    return int(belief[order[np.argmax(found / (taken + found[-1]))]])


class _Page:
    """Each method returns a flag for each block."""

    def __init__(self, blocks: Array, outline: Outline, belief: Array) -> None:
        self.length, self._content = blocks[:, block.LENGTH], content_element(outline)
        self._outline = without_false_marks(blocks, outline, self._content, belief)
        self._held_length = outline.sums(self.length)
        self._furniture, heading = self._outline.nearest(FURNITURE, MARK["heading"])
        self._is_heading = heading >= 0
        self._prose = (self.length - blocks[:, block.LINKED]) * ~self._is_heading

    def furniture(self, belief: Array) -> Array:
        """Menus, footers and notices around the content, unless they are all that there is.

        Class words can mislead. So one that has most of the page's likely prose is content, and on
        a large page a long one is left to the model, unless the content is known to be elsewhere.
        """
        element, held_length = self._furniture, self._held_length
        held, held_prose = self._outline.sums(np.stack([belief * self._prose, self._prose]))
        # A notice may be all the prose of a page, but a real menu has none.
        is_notice = self._outline.table[:, MARKS] & _NOTICES != 0
        most_prose = np.where(is_notice, _NOTICE_LENGTH, _SENTENCE_LENGTH)
        is_doubtful = (2 * held > held[0]) & (held_prose > most_prose)
        if held_length[0] > _SMALL_PAGE_LENGTH:
            is_doubtful |= held_length > _NOTICE_LENGTH
        if self._content > 0:
            is_doubtful &= ~is_notice | (self._outline.sums(self._in_content()) > 0)
        is_furniture = (element > 0) & ~is_doubtful[element]
        is_sure = ~is_furniture & (belief > LIKELY) & (self._prose > _SENTENCE_LENGTH)
        is_furniture &= ~_between(is_sure)
        if (is_furniture | self._is_heading).all():
            return np.zeros(len(element), bool)
        return is_furniture

    def comments_on_article(self, is_allowed: Array) -> Array:
        """Comments after an `article` that has the page's top heading and some text of its own."""
        marks = MARK["comment"], MARK["article_tag"], MARK["top_heading"]
        comment, article, title = self._outline.nearest(*marks)
        is_comment = np.zeros(len(comment), bool)
        own = article[np.argmax(title >= 0)]
        if title.max() >= 0 and own >= 0:
            first, end = self._outline.table[own, FIRST : END + 1]
            if self._prose[first:end][is_allowed[first:end]].sum() > _NOTICE_LENGTH:
                is_comment[end:] = self._outline.table[comment[end:], FIRST] >= end
        # Posts that follow the first as its equals are a discussion.
        is_post = self._outline.table[comment, MARKS] & _POST == _POST
        return is_comment & (comment >= 0) & ~is_post

    def rest_of_content(self, is_kept: Array, belief: Array) -> Array:
        """What belongs with the kept blocks: the lists, tables, code and text among them."""
        outline, length = self._outline, self.length
        extra, box, in_list, structure = outline.nearest(EXTRAS, _BOXES, _LISTS, STRUCTURES)
        if self._prose[is_kept].sum() < _SENTENCE_LENGTH:  # an index, or a page of a few words
            return (self._furniture <= 0) & ((structure >= 0) | (self._prose > 0))

        kept = outline.sums(is_kept * length)
        # The core is the innermost group that holds nearly all of them.
        core = np.flatnonzero(kept[: outline.groups] >= _CORE_SHARE * kept[0])[-1]
        is_plain = np.zeros(len(is_kept), bool)
        is_plain[outline.table[core, FIRST] : outline.table[core, END]] = True
        # A document starts at its title, though a long table of contents may follow that.
        is_title = is_plain & (outline.leaves[:, MARKS] & MARK["top_heading"] != 0)
        is_amid = _between(is_kept | is_title)
        # A mark on most of the content says nothing about a part of it.
        is_apart = np.append(2 * kept <= kept[0], False)
        is_plain &= ~is_apart[extra] & ~is_apart[self._furniture]
        is_plain &= ~is_apart[box] | is_amid & (belief >= _PLAUSIBLE)
        is_rest = (in_list >= 0) & (2 * kept[in_list] > self._held_length[in_list])
        # A core of which much is left out is no document, but a shop window or the like.
        if length[is_plain & is_kept].sum() >= _DENSE_SHARE * length[is_plain].sum():
            is_rest |= ((structure >= 0) | is_amid) & (belief >= _POSSIBLE)
        is_rest &= is_plain
        if self._held_length[0] <= _SMALL_PAGE_LENGTH:  # too little is at stake for doubts
            is_rest |= _between(is_kept) & (self._prose > 0)
            is_rest |= self._in_content() & ~is_apart[extra] & (box < 0) & (self._prose > 0)
        (note,) = outline.nearest(MARK["note"])
        return is_rest | self._in_manual(is_kept) & (~is_apart[extra] | (note >= 0))

    def _in_manual(self, is_kept: Array) -> Array:
        """The blocks of the content's element, if it is a `section` of sections and mostly kept.

        The model tires of a long text, and would drop its last sections and its footnotes.
        """
        table, is_inside = self._outline.table, self._in_content()
        is_section = table[:, MARKS] & MARK["section_tag"] != 0
        has_sections = (is_section & (table[:, PARENT] == self._content)).any()
        kept = self.length[is_inside & is_kept].sum()
        is_dense = kept >= _DENSE_SHARE * self.length[is_inside].sum()
        return is_inside & (is_section[self._content] and has_sections and is_dense)

    def _in_content(self) -> Array:
        """In the element that the markup names as the content's, unless that is the whole page."""
        is_inside = np.zeros(len(self.length), bool)
        if self._content > 0:
            first, end = self._outline.table[self._content, FIRST : END + 1]
            is_inside[first:end] = True
        return is_inside

    def headings_of(self, is_kept: Array) -> Array:
        """One or two headings right before a kept block."""
        is_wanted = is_kept.copy()
        for _ in range(2):
            is_wanted[:-1] |= self._is_heading[:-1] & is_wanted[1:]
        return is_wanted


def _between(flags: Array) -> Array:
    """From the first flagged block to the last."""
    return np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1]
