import pytest

from corpusmill.errors import CorpusmillError
from corpusmill.text.offsets import word_offsets
from corpusmill.text.settings import TextSettings


@pytest.mark.parametrize(
    ("tokenizer", "text", "spellings"),
    [
        ("multilingual", ' "Tea-tea,\n - TEA!"', ["Tea", "tea", "TEA"]),
        ("multilingual", "Maße/ﬁne/Cafe\u0301/x", ["Maße", "ﬁne", "Cafe\u0301", "x"]),
        ("multilingual", "co\u00adop\u00a0℅,İz", ["co\u00adop", "℅", "℅", "İz"]),
        ("multilingual", "我，喜欢ＴＥＡ…绿茶。", ["我", "喜欢", "ＴＥＡ", "绿茶"]),
        ("whitespace", "Maße, a\u00a0b\t-", ["Maße,", "a\u00a0b", "-"]),
        ("regex", "Don't STOP", ["Don", "t", "STOP"]),
    ],
)
def test_each_word_is_found_as_it_was_written(tokenizer, text, spellings):
    offsets = word_offsets(text, range(len(spellings)), TextSettings(tokenizer))
    assert [text[start:end] for start, end in offsets.values()] == spellings


def test_a_position_past_the_last_word_is_an_error():
    with pytest.raises(CorpusmillError, match="fewer words"):
        word_offsets("green tea", [2], TextSettings())
