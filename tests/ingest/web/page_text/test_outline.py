from resiliparse.parse.html import HTMLTree

from corpusmill.ingest.web.page_text.blocks import cut_blocks
from corpusmill.ingest.web.page_text.nodes import read_nodes
from corpusmill.ingest.web.page_text.outline import END, make_outline
from corpusmill.ingest.web.page_text.vocabulary import MARK


def test_wrappers_are_one_group_with_all_their_marks():
    markup = "<p>a</p><nav><div class=siteFooter><ul><li>b<li><time>c</time></ul></div></nav>d"
    nodes = read_nodes(HTMLTree.parse(markup))
    outline = make_outline(nodes.table, cut_blocks(nodes).table)
    groups, leaves = [[0, 0, 4], [0, 1, 3]], [[0, 0, 1], [1, 1, 2], [1, 2, 3], [0, 3, 4]]
    assert outline.table[:, : END + 1].tolist() == groups + leaves
    nearest = outline.nearest(MARK["navigation"], MARK["footer"], MARK["byline"])
    assert nearest.tolist() == [[-1, 1, 1, -1], [-1, 1, 1, -1], [-1, -1, 4, -1]]
