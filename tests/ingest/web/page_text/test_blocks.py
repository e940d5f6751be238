"""How text is cut into blocks, whichever of them are kept."""

import random
import re

import pytest
from resiliparse.parse.html import ELEMENT, TEXT, HTMLTree

from corpusmill.ingest.web.page_text.anchors import read_anchors
from corpusmill.ingest.web.page_text.blocks import cut_blocks
from corpusmill.ingest.web.page_text.nodes import read_nodes
from tests.support.pages import extracted

CUTS = {
    "<p>我爱<a href=x>猫</a>和<b>狗</b>。": "我爱猫和狗。",
    "<p>un<i>believ</i>able <b>a</b> <b>b</b>": "unbelievable a b",
    "<p>H<sub>2</sub>O<p>x<p>7": "H2O\n\nx\n\n7",
    "<ruby>京都<rp>(</rp><rt>きょうと</rt><rp>)</rp></ruby>駅": "京都駅",
    "one<br>two<br><br>three<hr>four": "one\n\ntwo\n\nthree\n\nfour",
    "<div>before<p>in</p>after</div>": "before\n\nin\n\nafter",
    "a &lt;b&gt; &amp;lt; c&nbsp;\n d 😀": "a <b> &lt; c d 😀",
    "a<script>b</script><style>c</style><template>d</template><!--e-->f": "af",
    "a<svg><style>g&lt;h</style><text>i</text></svg>b<select><option>j</select>c": "ab c",
    "a<noscript>b</noscript><div role=tabpanel hidden>c</div>": "a\n\nc",
    "<p hidden=until-found>a<p style='display:block'>b<div hidden id=S:0>c": "a\n\nb\n\nc",
    "<body style='display:none'>a": "a",
    "<div id=app></div><noscript><p>All of it</noscript>": "All of it",
    "<table><tr><th>a<th>b<tr><td><p>1<td><td>2</table>": "a\tb\n\n1\t2",
    "<table><tr><td><p>a<p>b<td>c</table>": "a\n\nb\n\nc",
    "<table><tr><td>a<table><tr><td>1<td>2</table><td>b</table>": "a\n\n1\t2\n\nb",
    "<pre>\n\nif a:  \n    <b>b</b>\n\n\n\nc<br>d\n</pre>e": "if a:\n    b\n\nc\nd\n\ne",
    "<xmp><b>&amp;</xmp>": "<b>&amp;",
    "<p>\u200b<p> <p>a": "a",
    "<frameset><frame src=a></frameset>": "",
    "": "",
}


@pytest.mark.parametrize("html_text", ["main", "all"])
@pytest.mark.parametrize("markup", CUTS)
def test_text_of_markup(markup, html_text):
    found = extracted(markup, html_text)
    assert (found.text, found.all_characters) == (CUTS[markup], len(CUTS[markup]))


def test_hidden_text_is_no_main_text():
    markup = "a<p hidden>b</p><p style='color:red; DISPLAY : none'>c</p>"
    assert (extracted(markup).text, extracted(markup, "all").text) == ("a", "a\n\nb\n\nc")


@pytest.mark.parametrize("unseen", ["<noscript>b</noscript>", "<span hidden>b</span>"])
def test_what_a_link_does_not_show_is_no_anchor_text(unseen):
    assert extracted(f"<a href=x>a{unseen}</a>").anchors == (["x"], [""], ["a"])


def test_a_page_that_is_nearly_all_hidden_is_shown():
    assert "tide" in extracted(f"<p>Loading<div hidden>{'high tide ' * 200}</div>").text


def test_headings_and_anchors():
    ruby = "<ruby>山<rt>やま</rt></ruby>道"
    found = extracted(
        f"<h1>{ruby}<br>two</h1><h2>b</h2><a href='?a&amp;b=&quot;' rel=x>{ruby}</a><a>no</a>"
        "<p hidden><a href=m>menu</a></p><template><a href=t>t</a></template><area href=''>"
    )
    assert found.headings == "山道 two\n\nb"
    assert list(zip(*found.anchors, strict=True)) == [
        ('?a&b="', "x", "山道"),
        ("m", "", "menu"),
        ("", "", ""),
    ]


BLOCKS = ["div", "p", "li", "ul", "h1", "table", "tr", "td", "br", "hr", "body", "tbody"]
SILENT = ["script", "style", "template", "rt", "rp", "svg", "iframe", "title"]
INLINE = ["a", "b", "span", "ruby", "img", "x-y"]
ATTRIBUTES = ["", "", "", " hidden", " href='<&\">'", " class='a b'", ' t="\' hidden"', ' q"r']
TEXTS = ["x", "茶", " ", "\n", "a b", "&lt;p&gt;", "&amp;amp;", "&nbsp;", "é😀", "<!--<p>-->"]


def walked(element):
    """The text of an element, node by node, with a bar between two blocks."""
    if element.type == TEXT:
        return element.text
    if element.type != ELEMENT or element.tag in SILENT:
        return ""
    if element.hasattr("hidden") and element.tag != "body":
        return ""
    inner = "".join(map(walked, element.child_nodes))
    return f"|{inner}|" if element.tag in BLOCKS else inner


def test_the_kernels_equal_a_walk_of_the_tree():
    rng, names = random.Random(0), [*BLOCKS, *SILENT, *INLINE * 3]
    for _ in range(3000):
        tokens = ["start"]
        for name in rng.choices(names, k=rng.randint(1, 25)):
            tags = [f"<{name}{rng.choice(ATTRIBUTES)}>", f"</{name}>", *rng.choices(TEXTS, k=2)]
            tokens.append(rng.choice(tags))
        tree = HTMLTree.parse("".join(tokens))
        nodes = read_nodes(tree)
        expected = [re.sub(r"\s+", " ", part).strip() for part in walked(tree.body).split("|")]
        found = cut_blocks(nodes).texts()
        assert found == list(filter(None, expected)), tokens
        hrefs = [link["href"] for link in tree.body.query_selector_all("a[href]")]
        assert read_anchors(nodes).hrefs == hrefs, tokens


def test_markup_in_an_svg_style_cannot_overrun_the_tables():
    """The parser writes such text out without escapes."""
    rng = random.Random(0)
    tokens = ["&lt;/style>", "&lt;/svg>", "&lt;", "&lt;xmp>", "&lt;a href=", '"', "&amp;", " ", "é"]
    tokens += ["&lt;!--", "&lt;pre>", "&lt;br>", "&lt;input>", "x", "\n", ">"]
    for _ in range(2000):
        inner = "".join(rng.choices(tokens, k=12))
        assert extracted(f"a<svg><style>{inner}</style></svg>", "all").text.startswith("a")
