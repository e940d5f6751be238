"""What a word is, and that the compiled tokenizer agrees."""

from itertools import product

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer
from corpusmill.text.words import words
from tests.support.samples import seeded
from tests.text.tokenizing import sentences_of

UNICODE, WHITESPACE = TextSettings("unicode"), TextSettings("whitespace")
VARIETIES = {
    "multilingual": TextSettings(),
    "unicode": UNICODE,
    "whitespace": WHITESPACE,
    "cased": TextSettings(keep_case=True),
    "regex": TextSettings("regex"),
    "cased regex": TextSettings("regex", r"^\W|([A-Z])\w*|\d*", keep_case=True),
    "greedy regex": TextSettings("regex", r".+"),
}
each_variety = pytest.mark.parametrize("settings", VARIETIES.values(), ids=VARIETIES)

# Marks, joiners, odd spaces, flags, and characters that normalising splits, joins or makes ASCII.
AWKWARD = (
    "aZ1_.,:;'\"!- \n\r\t\0\x1c\x85\xa0\xad\u0301\u0345\u093f\u200b\u200d\u2028\u202f\u3000\ufe0f"
    "\ufeff\uff9eé’·¨ßİǰﬁ½…™．Ａ。北カאב״٣ก🇩🇪😀ℹⓂ"
    "Iış京ーｶ서버ำ้เកា្ကို"
)


def check_fast_path(texts, settings):
    for text, sentences in zip(texts, sentences_of(texts, settings), strict=True):
        assert [word for sentence in sentences for word in sentence] == words(text, settings), text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Who's there?", "who's there"),
        ("3.14 1,000 a.b a,b x-ray b5", "3.14 1,000 a.b a b x ray b5"),
        ("snake_case ___ !!!", "snake_case"),
        ("Straße ﬁn ＡＢ cafe\u0301", "strasse fin ab café"),
        ("北京大学 Москва", "北 京 大 学 москва"),
        ("", ""),
    ],
)
def test_unicode_words(text, expected):
    assert words(text, UNICODE) == expected.split()
    check_fast_path([text], UNICODE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我们在北京学习历史。", "我们 在 北京 学习 历史"),
        ("新しいサーバを設定する", "新しい サーバ を 設定 する"),
        ("ｻｰﾊﾞとPython3の本", "サーバ と python3 の 本"),
        ("น้ำสำคัญมาก", "น้ำ สำคัญ มาก"),
        ("ກົດໝາຍສຳຄັນ", "ກົດໝາຍ ສຳຄັນ"),
        ("ខ្ញុំចូលចិត្តកាហ្វេ", "ខ្ញុំ ចូលចិត្ត កាហ្វេ"),
        ("API를 2024년에 만든다", "api 를 2024 년에 만든다"),
        ("don’t don't don‘t don´t ‘quoted’ м’яч мʼяч", "don't don't don't don't quoted м'яч м'яч"),
        ("İnsan İSTANBUL I\u0307zmir i\u0307yi", "insan istanbul izmir iyi"),
        ("IŞIK Işık ışık SAĞLIK BİLGİSAYARI", "ışık ışık ışık sağlık bilgisayarı"),
        ("IBM'ın It Iaşi", "ibm'ın it iaşi"),
        ("Donau\xaddampf\xadschiff \u200eleft", "donaudampfschiff left"),
    ],
)
def test_multilingual_words(text, expected):
    assert words(text, TextSettings()) == expected.split()
    check_fast_path([text], TextSettings())


def test_whitespace_words_are_left_as_they_are():
    assert words("X <s>\t</s>\r\nﬁ\xa0n.", WHITESPACE) == ["X", "<s>", "</s>", "ﬁ\xa0n."]


def test_regex_words_and_sentences():
    found = sentences_of(["C++ or X-ray, 3.5? Ｆ#. Yes"], TextSettings("regex", r"[a-z][a-z+#-]*"))
    assert found == [[["c++", "or", "x-ray"], ["f#"], ["yes"]]]


def test_a_lone_surrogate_is_no_error():
    assert words("a\udcffb", UNICODE) == words("a\ud800b", UNICODE) == ["a", "b"]
    assert words("f\udcc3\udcbcr", UNICODE) == ["für"]


@each_variety
@seeded
@given(texts=st.lists(st.text(st.characters(codec="utf-8")), max_size=5))
def test_fast_path_on_any_text(settings, texts):
    check_fast_path(texts, settings)


@each_variety
@pytest.mark.parametrize(
    "alphabet", [AWKWARD, "".join(map(chr, range(128))) + "aB1_.,:;'" * 20], ids=["mixed", "ascii"]
)
def test_fast_path_on_awkward_text(rng, settings, alphabet):
    drawn = [rng.integers(0, len(alphabet), length) for length in rng.integers(0, 24, 4000)]
    check_fast_path(["".join(alphabet[at] for at in places) for places in drawn], settings)


@each_variety
@pytest.mark.parametrize("piece", ["a.b", "1,2", "a.1", "__", "_a", "x" * 150, "_" * 150 + "a"])
def test_fast_path_across_the_windows_of_the_scan(settings, piece):
    check_fast_path([" " * at + piece + end for at in range(130) for end in ("", " z")], settings)


def test_fast_path_on_every_short_mix_of_ascii_classes():
    check_fast_path(["".join(text) for text in product("a1_.,:'- ", repeat=5)], UNICODE)


def test_codes_hold_across_batches():
    tokenizer = Tokenizer(UNICODE)
    assert tokenizer.tokenize(pa.array(["b a", "É"])).codes.tolist() == [0, 1, 2]
    assert tokenizer.tokenize(pa.array(["x", "é c «B»"])[1:]).codes.tolist() == [2, 3, 0]
    assert tokenizer.dictionary.strings().to_pylist() == ["b", "a", "é", "c"]


def test_the_input_is_not_changed():
    texts = pa.array(["LOUD"])
    Tokenizer(UNICODE).tokenize(texts)
    assert texts.to_pylist() == ["LOUD"]
