"""Which pages are refused for their cost. The benchmark `odd_pages` measures the cost itself."""

import random

import pytest
from resiliparse.parse.html import HTMLTree

from corpusmill.corpus.document import Document, Rejected
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import fill_page
from corpusmill.ingest.web.html_cost import estimate_cost
from corpusmill.ingest.web.html_tags import ATTRIBUTES, CATEGORIES, END, TEXT_BYTES, find_tags

PROSE = "<p>Tea is <b>brewed</b> with <a href=/water>hot water</a>.</p>\n" * 200


def numbered(markup, count):
    return "".join(markup.replace("{n}", str(number)) for number in range(count))


def filled(markup, **settings):
    return fill_page(Document(1, "p"), markup, "http://a.example/", InputSettings(**settings))


COSTLY = {
    "copied fonts": numbered("<p><font color=#{n}>x</p>", 4000),
    "few copies, many times": "<p>" + "<b><i><u><s><em><tt>" * 3 + "<p>x" * 100_000,
    "copied attribute": f"<p><b title={'x' * 200_000}>" + "<p>x" * 5000,
    "copied quotation marks": "<p><b title='" + '"' * 100_000 + "'>" + "<p>x" * 250,
    "copied link": "<p><a href=x>" + "<p>x" * 100_000,
    "stray end tags": "<span>" * 50_000 + "</x>" * 50_000,
    "end tags in comments": "<span><!--</span>-->" * 30_000 + "</x>" * 50_000,
    "end tags in attributes": "<span title='></span>'>" * 30_000 + "</x>" * 50_000,
    "end tags that close nothing": "<h1></h2><span></h1>" * 30_000 + "</x>" * 50_000,
    "forms that stay open": "<form><table><form></form></table></form>" * 20_000,
    "items in definitions": "<li><dd>" * 100_000,
    "void elements in svg": "<svg>" + "<input>" * 50_000 + "</x>" * 50_000,
    "markup in a style in svg": "<svg><style>" + "<g>" * 50_000 + "</x>" * 50_000 + "</style><a>",
    "shapes after svg": "<svg><br>" + "<path/>" * 50_000 + "</x>" * 50_000,
    "comment in a script": "<script><!--<script></script><xmp></script>" + "<li><dd>" * 100_000,
    "text between dropped tags": "<td class=x>tea and milk" * 40_000,
    "text after a closed table": "<table><table></table>" + "<td class=x>tea and milk" * 40_000,
    "text between rows": "<table>" + "<tr><td><b class=x>x</b></td>tea and milk" * 25_000,
    "blanks after the head": "<head></head>" + "<meta a=b>         " * 50_000,
    "character data": "<svg>" + "<![CDATA[tea and milk]]></x a=b>" * 30_000,
    "templates": "<template>" * 100_000,
    "attributes": f"<p{numbered(' a{n}', 100_000)}>",
    "merged attributes": numbered("<body a{n}>", 30_000),
    "names": numbered("<br a{n}>", 90_000),
    "options": "<select>" + "<option>x" * 50_000,
    "nested links": "<a href=x><object>" * 300 + "<p>x" * 100_000,
    "long base": f"<base href=/{'x' * 500_000}/>" + numbered("<a href={n}></a>", 3000),
}
SLOPPY = {
    "fonts of many colours": numbered("<p><font color=#{n}>x</p>", 400),
    "fonts before prose": numbered("<font color=#{n}>x", 300) + PROSE,
    "one font": "<p><font face=Arial size=2>x" * 3000,
    "fonts in cells": "<table>" + "<tr><td><font size=2>x</td><td><b>y</td></tr>" * 2000,
    "paragraphs": "<p>x" * 20_000,
    "items": "<ul>" + "<li><a href=x>x</a>" * 10_000,
    "rows": "<table>" + "<tr><td>x<td>y" * 20_000,
    "indented rows": "<table>" + "\n  <tr>\n    <td class=x>x and y</td>\n  </tr>" * 20_000,
    "definitions": "<dl>" + "<dt>x<dd>y" * 2000,
    "anchors": numbered("<a name={n}><h2>x</h2>", 1000) + PROSE,
    "blocks that close their spans": "<div><span>x</div>" * 2000,
    "misnested formatting": "<p><b><i>x</b></i></p>" * 2000,
    "options": "<select>" + numbered("<option value={n}>x", 3000) + "</select>x",
    "chart": "<svg>" + "<circle r='1'/>" * 40_000 + "</svg>x" + PROSE,
    "nested headings": "<h1><span>" * 300 + "x " * 400_000,
    "text deep in blocks": "<div>" * 700 + "x " * 400_000,
    "indented lines": "<ul>" * 700 + "<p>x" * 20_000,
    "markup in a script": "<script>" + "'<div><b>';" * 50_000 + "</script>x",
}


@pytest.mark.parametrize("name", COSTLY)
def test_costly_page_is_rejected(name):
    assert isinstance(filled(COSTLY[name]), Rejected)


@pytest.mark.parametrize("name", SLOPPY)
def test_sloppy_page_is_read(name):
    assert "x" in filled(SLOPPY[name], html_text="all").text


@pytest.mark.parametrize("count", [900, 100_000])
def test_stray_end_tags_do_not_hide_nesting(count):
    assert "input.max_nesting" in filled("<div>x </h1>" * count).reason


def test_nesting_is_that_of_the_tree():
    markup = "<div><span></div>" * 10 + "<div><ul><li><section>x"
    assert filled(markup, max_nesting=3).text == "x"
    assert isinstance(filled(markup, max_nesting=2), Rejected)


def test_a_longer_page_may_cost_more():
    assert isinstance(filled(f"<p>{'tea ' * 20}<a href=x>x</a>" * 45_000), Document)


def test_tags_of_a_page():
    tags = find_tags("é<A b='>' c = d e/>1 < 2<!-- <p> --><title><p></TITLE >x")
    assert list(tags[:, ATTRIBUTES]) == [0, 3, 0, 0, 0]
    assert list(tags[:, TEXT_BYTES]) == [2, 5, 0, 3, 1]
    assert list(tags[:, CATEGORIES] & END) == [0, 0, 0, 0, END]


def test_tags_are_those_that_the_parser_finds():
    tokens = ["<br>", "<br ", "<!--", "-->", "--!>", "<!", "<?", ">", "'", '"', "=", "-", "/", " "]
    tokens += ["<script>", "</script>", "<xmp>", "</xmp ", "<", "x"]
    (line_break,) = find_tags("<br>")[1:, 0]
    rng = random.Random(0)
    for _ in range(5000):
        markup = "<body>" + "".join(rng.choices(tokens, k=12)) + " '\" '\">'\">\"'>"
        tags = find_tags(markup)
        found = (tags[:, 0] == line_break) & (tags[:, CATEGORIES] & END == 0)
        parsed = len(HTMLTree.parse(markup).body.query_selector_all("br"))
        assert parsed <= found.sum() <= parsed + 1, markup  # the last may be left unfinished


def test_estimate_covers_the_tree_that_the_parser_makes():
    names = ["a", "b", "font", "p", "div", "li", "h1", "h2", "table", "td", "svg", "template"]
    tokens = ["x", *(f"<{name} c={{n}}>" for name in names), *(f"</{name}>" for name in names)]
    rng = random.Random(0)
    for _ in range(1000):
        motif = "".join(rng.choices(tokens, k=rng.randint(1, 6)))
        markup = numbered(motif, 50)
        written = estimate_cost(markup)
        parsed = estimate_cost(HTMLTree.parse(markup).document.html)
        assert parsed.block_depth <= written.block_depth, motif
        assert parsed.extraction_ns <= 3 * written.extraction_ns + written.copying_ns + 10**5, motif
