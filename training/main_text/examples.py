"""From a page whose main text is known to labelled and weighted blocks."""

from typing import NamedTuple

import numpy as np
from resiliparse.parse.html import HTMLTree

from corpusmill.arrays import Array
from corpusmill.ingest.web.html_head import Head
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text import nodes as node
from corpusmill.ingest.web.page_text import vocabulary as known
from corpusmill.ingest.web.page_text.declared import kinds_of, subject_of
from corpusmill.ingest.web.page_text.features import PageFeatures
from corpusmill.ingest.web.page_text.outline import STYLE, make_outline
from training.main_text.labels import matched_shares
from training.main_text.pages import Page

_BLOCK_LENGTH, _PAGE_LENGTH = 15, 500
"""What each counts for beyond its length, so that headings matter, and tiny pages do not rule."""
_MOST_WEIGHT, _EVENNESS, _VARIANT_WEIGHT = 0.3, 0.6, 0.15
_PARAGRAPH_LENGTH, _LONG_TEXT = 80, 2000
_MOSTLY_HIDDEN = 10


class Example(NamedTuple):
    site: int
    page: PageFeatures
    features: Array
    labels: Array
    weights: Array


def examples_of(page: Page) -> list[Example]:
    """The page as it is, and as it might be on a plainer site in another script."""
    tree = HTMLTree.parse(page.html)
    nodes, head = node.read_nodes(tree), Head(tree)
    blocks = block.cut_blocks(nodes, subject_of(head))
    if blocks.hidden_bytes > _MOSTLY_HIDDEN * len(blocks.text):
        blocks = block.cut_blocks(nodes, subject_of(head), left_out=0)
    labels = matched_shares(blocks.texts(), page.main_text) > 0.5
    length = blocks.table[:, block.LENGTH]
    if 2 * length[labels].sum() <= len("".join(page.main_text.split())):
        return []  # most of its main text is not in its HTML
    weights = length + _BLOCK_LENGTH
    # A block weighs as it does in its page's F1, but a page of much boilerplate must not rule.
    weights = np.minimum(weights / (weights[labels].sum() + _PAGE_LENGTH), _MOST_WEIGHT)
    weights /= weights.sum() ** _EVENNESS
    weights[_past_the_end(nodes.table, blocks.table, labels)] = 0

    rng = np.random.default_rng(len(page.html))

    def example(nodes: Array, blocks: Array, rows: Array, weight: float) -> Example:
        is_bare = weight < 1 and rng.random() < 0.5
        kinds = [is_kind and not is_bare for is_kind in kinds_of(head)]
        described = PageFeatures(blocks[rows], make_outline(nodes, blocks[rows]), kinds)
        features = described.of_markup()
        return Example(page.site, described, features, labels[rows], weights[rows] * weight)

    every = np.arange(len(labels))
    plain_nodes, plain_blocks = _without_class_words(nodes.table), blocks.table.copy()
    if rng.random() < 0.3:  # as in Thai
        plain_blocks[:, [block.STOPS, block.COMMAS, block.LAST_KIND]] = 0
    return [
        example(nodes.table, blocks.table, every, 1),
        example(plain_nodes, plain_blocks, every, _VARIANT_WEIGHT),
        example(
            plain_nodes if rng.random() < 0.5 else nodes.table,
            plain_blocks,
            _short_page(labels, rng),
            _VARIANT_WEIGHT,
        ),
    ]


def _past_the_end(nodes: Array, blocks: Array, labels: Array) -> Array:
    """The blocks that go on like a long main text, but are not in it.

    The known text of long pages is often abridged. The model must not learn to do the same.
    """
    length = blocks[:, block.LENGTH]
    style = make_outline(nodes, blocks).leaves[:, STYLE]
    is_alike = np.isin(style, style[labels & (length > _PARAGRAPH_LENGTH)])
    is_late = np.cumsum(length * labels) > _LONG_TEXT
    left_out = np.flatnonzero(is_alike & is_late & ~labels & (length > _PARAGRAPH_LENGTH))
    if length[left_out].sum() < _LONG_TEXT:
        return np.zeros(len(labels), bool)
    place = np.arange(len(labels))
    return ~labels & (place >= left_out[0]) & (place <= left_out[-1])


def _without_class_words(nodes: Array) -> Array:
    names, plain = known.name_table(), nodes.copy()
    marks = dict(names[:, [known.KEY, known.TAG_MARKS]].tolist())
    plain[:, node.MARKS] = [marks.get(name, 0) for name in nodes[:, node.NAME].tolist()]
    return plain


def _short_page(labels: Array, rng: np.random.Generator) -> Array:
    """The rows of the start of the main text, with little or none of the boilerplate."""
    content = np.flatnonzero(labels)
    rows = content[: max(2, round(len(content) ** rng.uniform(0.3, 1.2)))]
    if rng.random() < 0.5:
        return rows
    before, after = np.arange(content[0]), np.arange(content[-1] + 1, len(labels))
    return np.concatenate([before[: rng.integers(8)], rows, after[::-1][: rng.integers(8)][::-1]])
