import pytest

from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html import UNDECODED, decode_page
from corpusmill.ingest.web.links import NOFOLLOW
from corpusmill.ingest.web.urls import NO_PAGE
from tests.ingest.archives import response, tar


@pytest.fixture
def page(read):
    def page(markup, **settings):
        return read("a.warc", response("http://a.example/dir/p", markup), **settings)[0]

    return page


def targets(document):
    return [link.target for link in document.links]


def test_parts_of_a_page(page):
    markup = (
        '<title> Green\n tea </title><meta name="author" content="Lu Yu"><nav>Menu</nav>'
        '<main><h1>Leaves</h1><p>Steep <a href="x#top">two  minutes</a>.</p></main>'
    )
    found = page(markup, fields=("author",))
    assert (found.title, found.headings, found.fields) == (
        "Green tea",
        "Leaves",
        {"author": "Lu Yu"},
    )
    assert found.text == "Leaves\n\nSteep two minutes."
    assert list(found.links) == [("http://a.example/dir/x", "", "two minutes")]
    assert page(markup, html_text="all").text.startswith("Menu")
    assert page("<nav>Menu</nav>").text == "Menu"


def test_base_applies_to_links_and_canonical(page):
    found = page('<base href="/other/"><link rel="Canonical" href="c"><a href="x">x</a>')
    assert targets(found) == ["http://a.example/other/x"]
    assert found.canonical == "http://a.example/other/c"
    assert page('<link rel="canonical" href="/">').canonical is None


def test_dropped_links_are_counted(page):
    markup = (
        '<a href="a" rel="ugc nofollow"></a><a href="http://[bad"></a><a href="javascript:f()">'
    )
    assert page(markup).remarks == [NOFOLLOW, NO_PAGE, NO_PAGE]
    assert targets(page(markup, nofollow_links=True)) == ["http://a.example/dir/a"]
    assert page('<meta name="robots" content="nofollow"><a href="a">a</a>').remarks == [NOFOLLOW]


def test_links_between_files_name_their_ids(read):
    content = tar({"d/a.html": b'<a href="../b%20c.html?q"></a><a href="sub/"></a>'})
    assert targets(read("a.tar", content)[0]) == ["b c.html", "d/sub/index.html"]
    (stripped,) = read("a.tar", content, strip_extension=True)
    assert (stripped.id, targets(stripped)) == ("d/a", ["b c", "d/sub/index"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Le café est fermé à côté de l'hôtel, où l'été dernier il était très animé.", "cp1252"),
        ("Вчера вечером мы долго гуляли по старому городу и пили чай у реки.", "cp1251"),
        ("今日は天気が良いので、公園へ散歩に行きました。明日も晴れるでしょう。", "shift_jis"),
        ("naïve", "utf-8"),
    ],
)
def test_unnamed_encoding_is_detected(page, text, encoding):
    assert page(f"<p>{text}".encode(encoding)).text == text


def test_encoding_that_is_given_is_not_detected(page):
    assert page(b"caf\xe9 noir", encoding="cp1251").text == "cafй noir"
    assert page(b'<meta charset="utf-8">caf\xe9 noir').remarks == [UNDECODED]


@pytest.mark.parametrize("start", ["", "</div>" * 900], ids=["plain", "after stray end tags"])
def test_nesting_is_limited(page, start):
    assert "input.max_nesting" in page(start + "<div>" * 900).reason


def test_tags_in_scripts_do_not_nest(page):
    assert page("<script>" + "'<div>';" * 900 + "</script><p>text").text == "text"


def test_ruby_readings_stay_out_of_the_title(page):
    title = "<title><ruby>京都<rp>(</rp><rt>きょうと</rt><rp>)</rp></ruby>駅</title>"
    assert page(title).title == "京都駅"


def test_a_page_may_be_cut_anywhere_in_its_head():
    page = b'<p>Tea.</p><!-- a --><META http-equiv="content-type" content="text/html; charset=x">'
    for cut in range(11, len(page)):
        assert decode_page(page[:cut], None, InputSettings()).startswith("<p>Tea.</p>")
