import pytest

from corpusmill.index.analyzer import Analyzer
from corpusmill.index.search_keys import character_keys
from corpusmill.index.settings import IndexSettings
from corpusmill.search.snippets import snippet
from corpusmill.text.scripts import is_unspaced
from corpusmill.text.settings import TextSettings


def shown(query, text):
    analyzer = Analyzer(TextSettings(), IndexSettings(), frozenset())
    patterns = {
        tuple((key,) for key in character_keys(term[0])) if is_unspaced(term[0]) else ((term,),)
        for term in analyzer.analyze(query)
    }
    found = snippet(analyzer, patterns, text)
    return found["snippet"], [found["snippet"][start:end] for start, end in found["highlights"]]


def test_it_is_the_passage_with_most_terms():
    filler = "lorem ipsum " * 50
    text, marked = shown("green tea", f"Tea tea tea. {filler} (Green)\n\nteas, {filler}")
    assert marked == ["Green", "teas"]
    assert text[0] == text[-1] == "…" and len(text) <= 202
    assert set(text.strip("…").split()) == {"lorem", "ipsum", "(Green)", "teas,"}


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("tea", "", ("", [])),
        ("tea", "No match here.", ("No match here.", [])),
        ("北京", "我在北京大学", ("我在北京大学", ["北京"])),
        ("サーバ", "ｻｰﾊﾞの設定", ("ｻｰﾊﾞの設定", ["ｻｰﾊﾞ"])),
        ("api 서버", "API를 서버에", ("API를 서버에", ["API", "서버"])),
        ("น้ำ", "ดื่มน้ำเย็น", ("ดื่มน้ำเย็น", ["น้ำ"])),
        ("हिन्दी", "यह हिन्दी है", ("यह हिन्दी है", ["हिन्दी"])),
        ("tea", "\x1b[2J \u202e tea \x9b", ("\ufffd[2J \ufffd tea \ufffd", ["tea"])),
    ],
)
def test_odd_texts(query, text, expected):
    assert shown(query, text) == expected
