"""The text, headings and links of parsed pages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.anchors import Anchors, read_anchors
from corpusmill.ingest.web.page_text.blocks import cut_blocks
from corpusmill.ingest.web.page_text.declared import is_discussion, kinds_of, subject_of
from corpusmill.ingest.web.page_text.features import PageFeatures
from corpusmill.ingest.web.page_text.lines import as_text, headings_of, length_of_all, line_numbers
from corpusmill.ingest.web.page_text.model import Model
from corpusmill.ingest.web.page_text.nodes import Nodes
from corpusmill.ingest.web.page_text.outline import make_outline
from corpusmill.ingest.web.page_text.selection import main_blocks
from corpusmill.ingest.web.page_text.vocabulary import UNSEEN, WITHOUT_SCRIPTS

MOST_BLOCKS = 50_000
"""A page with more is kept whole. Their features would take over 50 MB, and it is hardly
boilerplate that makes it so long."""
_MOSTLY_HIDDEN, _HIDDEN_PAGE_BYTES = 4, 250


class ParsedPage(NamedTuple):
    nodes: Nodes
    head: Head


class PageText(NamedTuple):
    text: str
    all_characters: int
    """How long `text` would be with every block."""
    headings: str
    anchors: Anchors


def extract(pages: Sequence[ParsedPage], model: Model | None) -> list[PageText]:
    """The text is the main text by this model. Without one, it is all the text of the page.

    Each step takes all pages in turn, while its code and tables are in the CPU's caches.
    """
    cut = [_CutPage(page, UNSEEN if model else WITHOUT_SCRIPTS) for page in pages]
    beliefs = [each.beliefs(model) for each in cut]
    texts = [each.chosen(belief) for each, belief in zip(cut, beliefs, strict=True)]
    for number, page in enumerate(pages):
        if cut[number].waits_for_a_script(texts[number][0]):
            with_hidden = _CutPage(page, left_out=0)
            texts[number] = with_hidden.chosen(with_hidden.beliefs(model))
    anchors = [read_anchors(page.nodes) for page in pages]
    return [PageText(*text, links) for text, links in zip(texts, anchors, strict=True)]


class _CutPage:
    """A page's blocks without the text that has one of the roles `left_out`."""

    def __init__(self, page: ParsedPage, left_out: int) -> None:
        self._head = page.head
        self._blocks = cut_blocks(page.nodes, subject_of(page.head), left_out)
        self._outline = make_outline(page.nodes.table, self._blocks.table)
        self._lines = line_numbers(self._outline)

    def beliefs(self, model: Model | None) -> Array | None:
        """None if the page is to be kept whole."""
        if not model or not 0 < len(self._lines) <= MOST_BLOCKS or self._lines[-1] == 0:
            return None
        return model.beliefs(PageFeatures(self._blocks.table, self._outline, kinds_of(self._head)))

    def chosen(self, belief: Array | None) -> tuple[str, int, str]:
        """The first three fields of `PageText`."""
        blocks, outline, lines = self._blocks, self._outline, self._lines
        if not len(lines):
            return "", 0, ""
        is_kept = np.ones(len(lines), bool)
        if belief is not None:
            is_kept = main_blocks(blocks.table, outline, lines, belief, is_discussion(self._head))
        text = as_text(blocks, is_kept, lines)
        return text, length_of_all(blocks, lines), headings_of(blocks, outline)

    def waits_for_a_script(self, text: str) -> bool:
        """Whether its content is hidden until a script shows it, or stands in `noscript`."""
        least = max(_MOSTLY_HIDDEN * len(text.encode()), _HIDDEN_PAGE_BYTES) if text else 0
        return self._blocks.hidden_bytes > least
