"""The kernels that describe, choose and join blocks, against their twins on random pages."""

import random

import numpy as np
import pytest
from resiliparse.parse.html import HTMLTree

from corpusmill.ingest.web.page_text.blocks import cut_blocks
from corpusmill.ingest.web.page_text.features import CERTAIN, PageFeatures
from corpusmill.ingest.web.page_text.lines import as_text, line_numbers
from corpusmill.ingest.web.page_text.nodes import read_nodes
from corpusmill.ingest.web.page_text.outline import make_outline
from corpusmill.ingest.web.page_text.selection import main_blocks
from tests.support.plain_page_text import features as plain_features
from tests.support.plain_page_text import outline as plain_outline
from tests.support.plain_page_text import selection as plain_selection

PAGES = 400
GROUPS = ["div", "section", "section", "article", "main", "header", "nav", "footer", "aside", "ul"]
CLASSES = ["comment", "comment post", "cookie", "share", "note", "share note", "toc", *[""] * 12]
LEAVES = [
    *["<p>{}</p>"] * 4,
    *("<h1>{}</h1>", "<h2>{}</h2>", "<li><a href=x>{}</a></li>", "<pre>{}</pre>"),
    *("<p><b>$3</b><img>{}</p>", "<table><tr><td>a<td>{}<tr><td>b<br>c<td>d</table>"),
]
KINDS = [True, False]


def random_markup(rng, depth):
    if not depth or rng.random() < 0.25:
        return rng.choice(LEAVES).format("High tide, again. " * rng.choice([1, 1, 2, 5, 25]))
    tag, inner = (
        rng.choice(GROUPS),
        (random_markup(rng, depth - 1) for _ in range(rng.randint(1, 4))),
    )
    return f"<{tag} class='{rng.choice(CLASSES)}'>{''.join(inner)}</{tag}>"


@pytest.fixture(scope="module")
def pages():
    """The blocks, the outline and some beliefs of each."""
    rng, made = random.Random(0), []
    for _ in range(PAGES):
        markup = "".join(random_markup(rng, rng.randint(1, 4)) for _ in range(rng.randint(1, 4)))
        nodes = read_nodes(HTMLTree.parse(markup))
        blocks = cut_blocks(nodes, "The tide")
        levels = [0, CERTAIN, *rng.choices(range(CERTAIN), k=4)]
        belief = np.array(rng.choices(levels, k=len(blocks.table)))
        made.append((blocks, make_outline(nodes.table, blocks.table), belief))
    return made


def test_features(pages):
    for blocks, outline, belief in pages:
        own = PageFeatures(blocks.table, outline, KINDS)
        plain = plain_features.PageFeatures(blocks.table, plain_outline.Outline(*outline), KINDS)
        assert np.array_equal(own.of_markup(), plain.of_markup().T)
        assert np.array_equal(own.of_beliefs(belief), plain.of_beliefs(belief).T)


@pytest.mark.parametrize("is_discussion", [False, True])
def test_selection(pages, is_discussion):
    for blocks, outline, belief in pages:
        plain, rest = (
            plain_outline.Outline(*outline),
            (line_numbers(outline), belief, is_discussion),
        )
        expected = plain_selection.main_blocks(blocks.table, plain, *rest)
        assert np.array_equal(main_blocks(blocks.table, outline, *rest), expected)


def test_lines(pages):
    for blocks, outline, belief in pages:
        lines, is_kept = plain_outline.line_numbers(plain_outline.Outline(*outline)), belief > 0
        assert np.array_equal(line_numbers(outline), lines)
        texts = np.array(blocks.texts())
        cells = (texts[is_kept & (lines == line)] for line in np.unique(lines[is_kept]))
        assert as_text(blocks, is_kept, lines) == "\n\n".join(map("\t".join, cells))
