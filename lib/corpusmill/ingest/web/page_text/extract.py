"""The text, headings and links of a parsed page."""

from typing import Any, NamedTuple

import numpy as np

from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text.anchors import Anchors, read_anchors
from corpusmill.ingest.web.page_text.blocks import Blocks, cut_blocks
from corpusmill.ingest.web.page_text.declared import is_discussion, kinds_of, subject_of
from corpusmill.ingest.web.page_text.features import PageFeatures
from corpusmill.ingest.web.page_text.lines import as_text, headings_of, length_of_all, line_numbers
from corpusmill.ingest.web.page_text.model import Model
from corpusmill.ingest.web.page_text.nodes import Nodes, read_nodes
from corpusmill.ingest.web.page_text.outline import make_outline
from corpusmill.ingest.web.page_text.selection import main_blocks
from corpusmill.ingest.web.page_text.vocabulary import UNSEEN, WITHOUT_SCRIPTS

MOST_BLOCKS = 50_000
"""A page with more is kept whole. Their features would take over 50 MB, and it is hardly
boilerplate that makes it so long."""
_MOSTLY_HIDDEN, _HIDDEN_PAGE_BYTES = 4, 250


class PageText(NamedTuple):
    text: str
    all_characters: int
    """How long `text` would be with every block."""
    headings: str
    anchors: Anchors


def extract(tree: Any, head: Head, model: Model | None) -> PageText:
    """The text is the main text by this model. Without one, it is all the text of the page."""
    nodes = read_nodes(tree)
    blocks = cut_blocks(nodes, subject_of(head), UNSEEN if model else WITHOUT_SCRIPTS)
    text, all_characters, headings = _chosen(nodes, blocks, head, model)
    if _waits_for_a_script(text, blocks):
        with_hidden = cut_blocks(nodes, subject_of(head), left_out=0)
        text, all_characters, headings = _chosen(nodes, with_hidden, head, model)
    return PageText(text, all_characters, headings, read_anchors(nodes))


def _waits_for_a_script(text: str, blocks: Blocks) -> bool:
    """Whether its content is hidden until a script shows it, or stands in `noscript`."""
    least = max(_MOSTLY_HIDDEN * len(text.encode()), _HIDDEN_PAGE_BYTES) if text else 0
    return blocks.hidden_bytes > least


def _chosen(nodes: Nodes, blocks: Blocks, head: Head, model: Model | None) -> tuple[str, int, str]:
    if not len(blocks.table):
        return "", 0, ""
    outline = make_outline(nodes.table, blocks.table)
    lines = line_numbers(outline)
    is_kept = np.ones(len(lines), bool)
    if model and lines[-1] > 0 and len(lines) <= MOST_BLOCKS:
        belief = model.beliefs(PageFeatures(blocks.table, outline, kinds_of(head)))
        is_kept = main_blocks(blocks.table, outline, lines, belief, is_discussion(head))
    text = as_text(blocks, is_kept, lines)
    return text, length_of_all(blocks, lines), headings_of(blocks, outline)
