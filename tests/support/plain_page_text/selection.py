"""Each rule gives a flag for each block."""

import numpy as np

from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.landmarks import EXTRAS, FURNITURE, LIKELY, STRUCTURES
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT
from corpusmill.ingest.web.page_text.vocabulary import MARK, any_of
from tests.support.plain_page_text.outline import Outline

_LANDMARKS, _HEADERS = any_of("main_tag article_tag"), any_of("header header_tag")
_BOXES = any_of("aside_tag sidebar trail")
_LISTS, _NOTICES = any_of("list table"), any_of("footer overlay")
_POST = any_of("article_tag story")

_SENTENCE_LENGTH, _NOTICE_LENGTH, _SMALL_PAGE_LENGTH = 60, 300, 2000
_PLAUSIBLE, _POSSIBLE = CERTAIN // 5, CERTAIN // 20
_CORE_SHARE, _DENSE_SHARE = 0.9, 0.5


def main_blocks(blocks, outline, lines, belief, is_discussion):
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


def _threshold(belief, length):
    order = np.argsort(-belief, kind="stable")
    found, taken = np.cumsum((belief * length)[order]), CERTAIN * np.cumsum(length[order])
    return int(belief[order[np.argmax(found / (taken + found[-1]))]])


class _Page:
    def __init__(self, blocks, outline, belief):
        self.length, self._content = blocks[:, block.LENGTH], content_element(outline)
        self._outline = without_false_marks(blocks, outline, self._content, belief)
        self._held_length = outline.sums(self.length)
        self._furniture, heading = self._outline.nearest(FURNITURE, MARK["heading"])
        self._is_heading = heading >= 0
        self._prose = (self.length - blocks[:, block.LINKED]) * ~self._is_heading

    def furniture(self, belief):
        element, held_length = self._furniture, self._held_length
        held, held_prose = self._outline.sums(np.stack([belief * self._prose, self._prose]))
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

    def comments_on_article(self, is_allowed):
        marks = MARK["comment"], MARK["article_tag"], MARK["top_heading"]
        comment, article, title = self._outline.nearest(*marks)
        is_comment = np.zeros(len(comment), bool)
        own = article[np.argmax(title >= 0)]
        if title.max() >= 0 and own >= 0:
            first, end = self._outline.table[own, FIRST : END + 1]
            if self._prose[first:end][is_allowed[first:end]].sum() > _NOTICE_LENGTH:
                is_comment[end:] = self._outline.table[comment[end:], FIRST] >= end
        is_post = self._outline.table[comment, MARKS] & _POST == _POST
        return is_comment & (comment >= 0) & ~is_post

    def rest_of_content(self, is_kept, belief):
        outline, length = self._outline, self.length
        extra, box, in_list, structure = outline.nearest(EXTRAS, _BOXES, _LISTS, STRUCTURES)
        if self._prose[is_kept].sum() < _SENTENCE_LENGTH:
            return (self._furniture <= 0) & ((structure >= 0) | (self._prose > 0))

        kept = outline.sums(is_kept * length)
        core = np.flatnonzero(kept[: outline.groups] >= _CORE_SHARE * kept[0])[-1]
        is_plain = np.zeros(len(is_kept), bool)
        is_plain[outline.table[core, FIRST] : outline.table[core, END]] = True
        is_title = is_plain & (outline.leaves[:, MARKS] & MARK["top_heading"] != 0)
        is_amid = _between(is_kept | is_title)
        is_apart = np.append(2 * kept <= kept[0], False)
        is_plain &= ~is_apart[extra] & ~is_apart[self._furniture]
        is_plain &= ~is_apart[box] | is_amid & (belief >= _PLAUSIBLE)
        is_rest = (in_list >= 0) & (2 * kept[in_list] > self._held_length[in_list])
        if length[is_plain & is_kept].sum() >= _DENSE_SHARE * length[is_plain].sum():
            is_rest |= ((structure >= 0) | is_amid) & (belief >= _POSSIBLE)
        is_rest &= is_plain
        if self._held_length[0] <= _SMALL_PAGE_LENGTH:
            is_rest |= _between(is_kept) & (self._prose > 0)
            is_rest |= self._in_content() & ~is_apart[extra] & (box < 0) & (self._prose > 0)
        (note,) = outline.nearest(MARK["note"])
        return is_rest | self._in_manual(is_kept) & (~is_apart[extra] | (note >= 0))

    def _in_manual(self, is_kept):
        table, is_inside = self._outline.table, self._in_content()
        is_section = table[:, MARKS] & MARK["section_tag"] != 0
        has_sections = (is_section & (table[:, PARENT] == self._content)).any()
        kept = self.length[is_inside & is_kept].sum()
        is_dense = kept >= _DENSE_SHARE * self.length[is_inside].sum()
        return is_inside & (is_section[self._content] and has_sections and is_dense)

    def _in_content(self):
        is_inside = np.zeros(len(self.length), bool)
        if self._content > 0:
            first, end = self._outline.table[self._content, FIRST : END + 1]
            is_inside[first:end] = True
        return is_inside

    def headings_of(self, is_kept):
        is_wanted = is_kept.copy()
        for _ in range(2):
            is_wanted[:-1] |= self._is_heading[:-1] & is_wanted[1:]
        return is_wanted


def _between(flags):
    return np.logical_or.accumulate(flags) & np.logical_or.accumulate(flags[::-1])[::-1]


def content_element(outline):
    landmark, title, heading = outline.nearest(_LANDMARKS, MARK["top_heading"], MARK["heading"])
    table, titles = outline.table, np.flatnonzero(title >= 0)
    if not len(titles):
        return -1
    has_text = outline.sums(heading < 0) > 0
    row = landmark[titles[0]] if landmark[titles[0]] >= 0 else title[titles[0]]
    while row and not has_text[row]:
        row = table[row, PARENT]
    is_header = table[row, MARKS] & _HEADERS and not table[row, MARKS] & _LANDMARKS
    return -1 if is_header else int(row)


def without_false_marks(blocks, outline, content, belief):
    if content < 0:
        return outline
    length, is_listed = blocks[:, block.LENGTH], outline.nearest(STRUCTURES)[0] >= 0
    by_block = [length, blocks[:, block.LINKED], belief * length, is_listed * length]
    held, held_links, held_belief, held_listed = outline.sums(np.stack(by_block))
    table = outline.table.copy()
    first, end = table[content, FIRST : END + 1]
    is_around = (table[:, FIRST] <= first) & (table[:, END] >= end)
    is_within = (table[:, FIRST] >= first) & (table[:, END] <= end) & (2 * held_links < held)
    is_likely = held_belief >= LIKELY * held
    is_section = table[:, MARKS] & MARK["section_tag"] != 0
    is_likely = is_likely | is_section if content else is_likely & is_section
    is_item = np.append(np.zeros(outline.groups, bool), is_listed)
    table[is_around | is_within & (is_likely | (held_listed == held)), MARKS] &= ~FURNITURE
    table[is_within & is_item, MARKS] &= ~EXTRAS
    return Outline(table, outline.groups)
