"""Where a page's markup puts its content, and which class words that shows to be misleading."""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text.blocks import LENGTH, LINKED
from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.outline import END, FIRST, MARKS, PARENT, Outline
from corpusmill.ingest.web.page_text.running_sums import of_row
from corpusmill.ingest.web.page_text.vocabulary import HEADING, SECTION, TOP_HEADING, any_of
from corpusmill.kernels.jit import Int64s, Matrix, MatrixOut, kernel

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
    return _around_title(outline.table, *outline.nearest(_LANDMARKS, TOP_HEADING, HEADING))


def without_false_marks(blocks: Array, outline: Outline, content: int, belief: Array) -> Outline:
    """Class words also name subjects, as in `category-cookies` and `modal-verbs`.

    They mean nothing around the content's element, nor within it on text that has few links and is
    a list, a table or likely content.
    """
    if content < 0:
        return outline
    table = outline.table.copy()
    _clear_marks(table, blocks, content, belief, *outline.nearest(STRUCTURES))
    return Outline(table, outline.groups)


@kernel
def _around_title(outline: Matrix, landmark: Int64s, title: Int64s, heading: Int64s) -> int:
    row, other_text = -1, np.zeros(len(title) + 1, np.int64)
    for place in range(len(title)):
        other_text[place + 1] = other_text[place] + (heading[place] < 0)
        if row < 0 and title[place] >= 0:
            row = landmark[place] if landmark[place] >= 0 else title[place]
    if row < 0:
        return -1
    while row and not of_row(other_text, outline, row):
        row = outline[row, PARENT]
    marks = outline[row, MARKS]
    return -1 if marks & _HEADERS and not marks & _LANDMARKS else row


@kernel
def _clear_marks(
    outline: MatrixOut, blocks: Matrix, content: int, belief: Int64s, structure: Int64s
) -> None:
    running = np.zeros((4, len(blocks) + 1), np.int64)
    length, linked, mass, listed = running[0], running[1], running[2], running[3]
    for place in range(len(blocks)):
        own = blocks[place, LENGTH]
        length[place + 1] = length[place] + own
        linked[place + 1] = linked[place] + blocks[place, LINKED]
        mass[place + 1] = mass[place] + own * belief[place]
        listed[place + 1] = listed[place] + own * (structure[place] >= 0)

    first, end, groups = outline[content, FIRST], outline[content, END], len(outline) - len(blocks)
    for row in range(len(outline)):
        if outline[row, FIRST] <= first and outline[row, END] >= end:
            outline[row, MARKS] &= ~FURNITURE
        held = of_row(length, outline, row)
        is_within = outline[row, FIRST] >= first and outline[row, END] <= end
        if not is_within or 2 * of_row(linked, outline, row) >= held:
            continue
        is_likely = of_row(mass, outline, row) >= LIKELY * held
        is_section = outline[row, MARKS] & SECTION != 0
        # In the page itself, notices stand among the content.
        is_content = is_likely | is_section if content else is_likely & is_section
        is_listed = of_row(listed, outline, row) == held
        if is_content or is_listed:
            outline[row, MARKS] &= ~FURNITURE
        if is_listed and row >= groups:
            outline[row, MARKS] &= ~EXTRAS
