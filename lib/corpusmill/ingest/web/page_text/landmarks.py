"""Where a page's markup puts its content, and which class words that shows to be misleading."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, Outline
from corpusmill.ingest.web.page_text.vocabulary import MARK


def any_of(names: str) -> int:
    return sum(MARK[name] for name in names.split())


FURNITURE = any_of("navigation footer overlay")
EXTRAS = any_of("comment related share promotion form byline caption unseen card review")
STRUCTURES = any_of("heading list table code")
LIKELY = CERTAIN // 2
_LANDMARKS, _HEADERS = any_of("main_tag article_tag"), any_of("header header_tag")


def content_element(outline: Outline) -> int:
    """The row of the element that the markup names as the content's, or -1.

    It is the `main` or `article` around the first `h1`, or else the nearest element that holds
    other text beside that heading. A site's header is none.
    """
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


def without_false_marks(blocks: Array, outline: Outline, content: int, belief: Array) -> Outline:
    """Class words also name subjects, as in `category-cookies` and `modal-verbs`.

    They mean nothing around the content's element, nor within it on text that has few links and is
    a list, a table or likely content.
    """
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
    # In the page itself, notices stand among the content.
    is_likely = is_likely | is_section if content else is_likely & is_section
    is_item = np.append(np.zeros(outline.groups, bool), is_listed)
    table[is_around | is_within & (is_likely | (held_listed == held)), MARKS] &= ~FURNITURE
    table[is_within & is_item, MARKS] &= ~EXTRAS
    return Outline(table, outline.groups)
