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


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("long&hyph;term&blank;plan", "long-term plan"),
        ("&sect;12 &SECT;13 &para;", "§12 §13 ¶"),
        ("&racute; &Gacute; &Kuml; &Eacute; &EACUTE;", "ŕ Ǵ K\u0308 É É"),
        ("Smith &AMP; Sons &amp Co", "Smith & Sons & Co"),
        ("one&Cx.x;two&Cx.18;three", "one two three"),
        ("&#233;&#xE9; &amp;hyph;", "éé &hyph;"),
        ("AT&T; R&D ?a=1&section=2", "AT&T; R&D ?a=1&section=2"),
    ],
)
def test_sgml_entities(read, markup, text):
    (document,) = read("a.trec", f"<DOC><HL>{markup}</HL><TEXT>{markup}</TEXT></DOC>")
    assert document.text == document.title == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("{{convert|12|km|mi|1|abbr=on}}", "12 km"),
        ("{{Cvt| 12 |km|0}}", "12 km"),
        ("{{convert|12|km|0|abbr=on|sp=us}}", "12 km"),
        ("{{convert|5|to|9|kg|lb}}", "5 to 9 kg"),
        ("{{convert|5|and(-)|9|kg}}", "5 and 9 kg"),
        ("{{convert|6|ft|2|in|m|2}}", "6 ft 2 in"),
        ("{{formatnum: 4200}} {{formatnum:{{nowrap|7}}}}", "4200 7"),
        ("{{lang|de|''Tee''}} {{Lang-pt-BR|chá}} {{transl|ar|ALA|shāy}}", "Tee chá shāy"),
        ("{{nihongo|Green tea|緑茶|ryokucha}}", "Green tea (緑茶, ryokucha)"),
        ("{{nowrap|1=a = [[b|c]]<ref>d</ref>}} {{w|Assam}} {{w|Assam|there}}", "a = c Assam there"),
        ("{{as of|2020}}, {{As_of|2021|lc=y}}", "As of 2020, as of 2021"),
        ("{{chem|H|2|O}} {{frac|1|3}}{{nbsp}}full", "H2O 1/3 full"),
        ("{{Template:Nowrap <!-- why -->|{x} y}}", "{x} y"),
        ("{{cite web|title=T}}{{Infobox tea|name={{lang|de|Tee}}}}{{sfn|Lu|760}}", ""),
        ("{{convert}}{{lang|de}}{{DEFAULTSORT:Tea}}", ""),
    ],
)
def test_inline_templates_keep_their_words(read, markup, text):
    (article,) = read("a.xml", dump(("A", 0, f"({markup})")))
    assert article.text == f"({text})"


def test_nested_inline_templates_take_linear_time(read):
    (article,) = read("a.xml", dump(("A", 0, "{{nowrap|" * 30 + "tea" + "}}" * 30)))
    assert article.text == "tea"
