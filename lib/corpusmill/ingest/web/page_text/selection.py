"""Choosing the blocks of the main text, from the model's beliefs and the page's structure.

The model judges block by block, and has learnt from large sites. The rules here keep the content
whole, and settle small pages, where the markup says more than the statistics.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.outline import END, FIRST, Outline
from corpusmill.ingest.web.page_text.vocabulary import MARK

_FURNITURE = ("navigation", "footer", "overlay")
_ASIDES = ("trail", "aside_tag", "sidebar", "comment", "related", "share", "promotion", "form")
_ASIDES += ("byline", "caption", "unseen", "card", "review")
_KINDS = (
    _FURNITURE,
    _ASIDES,
    ("heading",),
    ("list", "table"),
    ("heading", "list", "table", "code"),
)
_MARKS = [sum(MARK[name] for name in names) for names in _KINDS]

_SENTENCE_LENGTH, _NOTICE_LENGTH, _SMALL_PAGE_LENGTH = 60, 300, 2000
_LIKELY, _POSSIBLE = CERTAIN // 2, CERTAIN // 20
_BOX = 200
_CORE_SHARE, _DENSE_SHARE = 0.9, 0.5


def main_blocks(blocks: Array, outline: Outline, lines: Array, belief: Array) -> Array:
    """Whether each block is main text. At least one is, and a line is kept or left as a whole."""
    page = _Page(blocks, outline)
    is_allowed = ~page.furniture(belief)
    least = _threshold(belief[is_allowed], page.length[is_allowed])
    is_kept = is_allowed & (belief >= min(least, _LIKELY))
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

    def __init__(self, blocks: Array, outline: Outline) -> None:
        self.length, self._outline = blocks[:, block.LENGTH], outline
        self._held_length = outline.sums(self.length)
        self._furniture, self._aside, heading, self._list, structure = outline.nearest(*_MARKS)
        self._is_heading, self._is_structure = heading >= 0, structure >= 0
        self._prose = (self.length - blocks[:, block.LINKED]) * ~self._is_heading

    def furniture(self, belief: Array) -> Array:
        """Menus, footers and notices around the content, unless they are all that there is.

        On a large page a long one is left to the model, since class words can mislead.
        """
        element, held_length = self._furniture, self._held_length
        held = self._outline.sums(belief * self._prose)
        is_misnamed = (2 * held > held[0]) & (self._outline.sums(self._prose) > _NOTICE_LENGTH)
        is_furniture = (element > 0) & ~is_misnamed[element]
        if held_length[0] > _SMALL_PAGE_LENGTH:
            is_furniture &= held_length[element] <= _NOTICE_LENGTH
        is_sure = ~is_furniture & (belief > _LIKELY) & (self._prose > _SENTENCE_LENGTH)
        is_furniture &= ~_between(is_sure)
        if (is_furniture | self._is_heading).all():
            return np.zeros(len(element), bool)
        return is_furniture

    def rest_of_content(self, is_kept: Array, belief: Array) -> Array:
        """What belongs with the kept blocks: the lists, tables, code and text among them."""
        is_outside_furniture = self._furniture <= 0
        if self._prose[is_kept].sum() < _SENTENCE_LENGTH:  # an index, or a page of a few words
            return is_outside_furniture & (self._is_structure | (self._prose > 0))

        kept = self._outline.sums(is_kept * self.length)
        # The core is the innermost group that holds nearly all of them.
        core = np.flatnonzero(kept[: self._outline.groups] >= _CORE_SHARE * kept[0])[-1]
        is_plain = np.zeros(len(is_kept), bool)
        is_plain[self._outline.table[core, FIRST] : self._outline.table[core, END]] = True
        is_core = is_plain.copy()
        for element in (self._aside, self._furniture):
            is_plain &= (element < 0) | (2 * kept[element] > kept[0])
        is_rest = (self._list >= 0) & (2 * kept[self._list] > self._held_length[self._list])
        # A core of which much is left out is no document, but a shop window or the like.
        if self.length[is_plain & is_kept].sum() >= _DENSE_SHARE * self.length[is_plain].sum():
            is_rest |= (self._is_structure | _between(is_kept)) & (belief >= _POSSIBLE)
            is_box = is_core & is_outside_furniture & _between(is_kept) & (belief >= _BOX)
            return is_plain & is_rest | is_box
        return is_plain & is_rest

    def headings_of(self, is_kept: Array) -> Array:
        """One or two headings right before a kept block."""
        is_wanted = is_kept.copy()
        for _ in range(2):
            is_wanted[:-1] |= self._is_heading[:-1] & is_wanted[1:]
        return is_wanted


def _between(flags: Array) -> Array:
    """From the first flagged block to the last."""
    return np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1]
