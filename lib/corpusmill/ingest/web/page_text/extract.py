"""The text, headings and links of a parsed page."""

from typing import Any, NamedTuple

import numpy as np

from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.anchors import read_anchors
from corpusmill.ingest.web.page_text.blocks import cut_blocks
from corpusmill.ingest.web.page_text.declared import kinds_of, subject_of
from corpusmill.ingest.web.page_text.features import PageFeatures
from corpusmill.ingest.web.page_text.lines import as_text, headings_of, length_of_all, line_numbers
from corpusmill.ingest.web.page_text.model import Model
from corpusmill.ingest.web.page_text.nodes import read_nodes
from corpusmill.ingest.web.page_text.outline import make_outline
from corpusmill.ingest.web.page_text.selection import main_blocks

MOST_BLOCKS = 50_000
"""A page with more is kept whole. Their features would take over 50 MB, and it is hardly
boilerplate that makes it so long."""


class PageText(NamedTuple):
    text: str
    all_characters: int
    """How long `text` would be with every block."""
    headings: str
    anchors: list[tuple[str, str, str]]


def extract(tree: Any, head: Head, model: Model | None) -> PageText:
    """The text is the main text by this model. Without one, it is all that the page shows."""
    nodes = read_nodes(tree)
    blocks, anchors = cut_blocks(nodes, subject_of(head)), read_anchors(nodes)
    if not len(blocks.table):
        return PageText("", 0, "", anchors)
    outline = make_outline(nodes.table, blocks.table)
    lines = line_numbers(outline)
    rows = np.arange(len(lines))
    if model and lines[-1] > 0 and len(lines) <= MOST_BLOCKS:
        belief = model.beliefs(PageFeatures(blocks.table, outline, kinds_of(head)))
        rows = rows[main_blocks(blocks.table, outline, lines, belief)]
    text = as_text(blocks, rows, lines)
    return PageText(text, length_of_all(blocks, lines), headings_of(blocks, outline), anchors)
