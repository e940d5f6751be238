"""TREC, SMART and MediaWiki."""

from xml.sax.saxutils import escape

import pytest

from corpusmill.corpus.document import Kind
from tests.ingest.outcomes import outcomes


def dump(*pages):
    each = "<page><title>{}</title><ns>{}</ns><revision><text>{}</text></revision></page>"
    body = "".join(each.format(title, space, escape(text)) for title, space, text in pages)
    return f"<mediawiki>{body}</mediawiki>"


def test_trec_fields(read):
    content = "<DOC><DOCNO>A</DOCNO><HL>Tea</HL><BY>Lu</BY><TEXT><![CDATA[hot]]>&amp;</TEXT></DOC>"
    (document,) = read("news", content, fields=("by",))
    assert (document.id, document.title, document.text) == ("A", "Tea", "hot &")
    assert document.fields == {"by": "Lu"}


def test_trec_web_page(read):
    content = "<DOC><DOCNO>G</DOCNO><DOCHDR>\nhttp://a.example/\n</DOCHDR><a href=b>x</a></DOC>"
    (page,) = read("a.trec", content)
    assert (page.id, page.text, page.links[0].target) == ("G", "x", "http://a.example/b")


def test_trec_document_without_start_or_end_is_reported(read):
    content = "<DOC><TEXT>a</TEXT></DOC>\n<TEXT>b</TEXT></DOC>\n<DOC>\n<DOC><TEXT>d</TEXT></DOC>"
    assert outcomes(read("a.trec", content)) == ["a", "rejected at 2", "rejected at 3", "d"]


def test_smart_fields(read):
    content = ".I 1\n.T\nGreen\ntea\n.A\nLu\n.W\none\n.W\ntwo\n.I 2\n"
    first, second = read("a.all", content, fields=("author",))
    assert (first.title, first.text, first.fields) == ("Green tea", "one\n\ntwo", {"author": "Lu"})
    assert (second.position, second.text) == (11, "")


def test_wiki_pages(read):
    source = "'''Tea''' {{box}}is [[hot_water|hot]].<ref>x</ref>[[Category:Drinks]]\n==Use==\nDaily"
    pages = [("Tea", 0, source), ("Cha", 0, "#REDIRECT [[tea]]"), ("Talk:Tea", 1, "x")]
    article, redirect, talk = read("a.xml", dump(*pages))
    assert (article.text, article.headings) == ("Tea is hot.\n\nUse\n\nDaily", "Use")
    assert article.links == [("Hot water", "", "hot")]
    assert (redirect.kind, redirect.canonical) == (Kind.MOVED, "Tea")
    assert outcomes([talk]) == ["skipped"]


def test_dump_cut_off(read):
    assert outcomes(read("a.xml", dump(("A", 0, "a"), ("B", 0, "b"))[:-30])) == [
        "a",
        "damaged at 2",
    ]


@pytest.mark.parametrize("opening", ["{{a|", "[[a|", "<ref>a ", "{|\n", "<b "])
def test_unclosed_wiki_markup_is_limited(read, opening):
    bad, good = read("a.xml", dump(("A", 0, opening * 900), ("B", 0, "b<br>" * 900)))
    assert "input.max_nesting" in bad.reason
    assert good.text.split() == ["b"] * 900
