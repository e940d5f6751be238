import re
from itertools import pairwise

import pytest
from unicode_segmentation_rs import split_word_bounds, unicode_words

from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words
from tests.text.tokenizing import sentences_of

FRAGMENTS = [*'aé北7....!?。।,;:)"-', " ", " ", " ", "\n", "\r\n", "\r", "word", "e.g."]


def cut(text, **settings):
    (sentences,) = sentences_of([text], TextSettings(**settings))
    return " | ".join(map(" ".join, sentences))


def lines_of(text):
    return re.split(r"\r\n|\r|\n", text)


def slow_sentences(text):
    """For lower-case text that normalising leaves as it is."""
    sentences = []
    for paragraph in re.split(r"\n *\n", "\n".join(lines_of(text))):
        sentences.append([])
        ended = dotted = False
        for segment, following in pairwise([*split_word_bounds(paragraph), ""]):
            runs_on = segment in ".!?" and re.match("[a-z0-9]", following)
            if unicode_words(segment):
                if ended:
                    sentences.append([])
                sentences[-1].append(segment)
                ended, dotted = False, re.fullmatch(r"([a-zé]\.)+[a-zé]", segment)
            elif segment in ".!?。।,;:" and not runs_on:
                ended = segment not in ",;:" and not (segment == "." and dotted)
                dotted = False
    return [sentence for sentence in sentences if sentence]


@pytest.fixture
def texts(rng):
    return ["".join(rng.choice(FRAGMENTS, length)) for length in rng.integers(0, 16, 3000)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two! Three? Four", "one | two | three | four"),
        ('"Stop!" (Go.) On... and on', "stop | go | on | and on"),
        ("你好。再见！好", "你好 | 再见 | 好"),
        ("你好。OK", "你好 | ok"),
        ("好吗？2020年", "好 吗 | 2020 年"),
        ("एक। दो؟ Три", "एक | दो | три"),
        ("one\ntwo\r\nthree\rfour", "one two three four"),
        ("one\n\ntwo\r\n \t\r\nthree\r\rfour", "one | two | three | four"),
        ("one\n\n, two", "one | two"),
        ("one\n-\ntwo", "one two"),
        ("pi is 3.14 at a.org/x?q or b!c or .5", "pi is 3.14 at a.org x q or b c or 5"),
        ("café?q=1 thé.5", "café q 1 thé 5"),
        ("café. Thé", "café | thé"),
        ('Acme Inc., "Why?"; etc. : end', "acme inc why etc end"),
        ("one,. two", "one | two"),
        ("The U.S. Army, e.g. this, «т.е. so»", "the u.s army e.g this т.е so"),
        ("In the U.S.? Yes (the U.S.). No", "in the u.s | yes the u.s | no"),
        ("Plan B. See a.org. Done", "plan b | see a.org | done"),
        ("... !!! \n\n one. . . \n\n", "one"),
    ],
)
def test_auto(text, expected):
    assert cut(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One. Two! Three? x", "One. | Two! | Three? | x"),
        ('"Go." (Now!) «Oui.» x', '"Go." | (Now!) | «Oui.» | x'),
        ("好。 好！ 好", "好。 | 好！ | 好"),
        ("already tokenized . next", "already tokenized . | next"),
        ("3.14 a.b Inc., U.S. (e.g.) x", "3.14 a.b Inc., U.S. (e.g.) x"),
        ("In the U.S.? Yes", "In the U.S.? | Yes"),
        ("one\ntwo\n\nthree", "one two | three"),
    ],
)
def test_auto_on_whitespace(text, expected):
    assert cut(text, tokenizer="whitespace") == expected


def test_auto_equals_the_slow_rules(texts):
    for text, sentences in zip(texts, sentences_of(texts, TextSettings()), strict=True):
        assert sentences == slow_sentences(text), text


@pytest.mark.parametrize("tokenizer", ["unicode", "whitespace"])
def test_lines_end_only_at_line_ends(texts, tokenizer):
    settings = TextSettings(tokenizer, sentences="lines")
    for text, sentences in zip(texts, sentences_of(texts, settings), strict=True):
        assert sentences == [found for line in lines_of(text) if (found := words(line, settings))]


def test_no_sentence_runs_into_the_next_text():
    found = sentences_of(["a", "", "!!!", "é", "é b"], TextSettings())
    assert found == [[["a"]], [], [], [["é"]], [["é", "b"]]]


@pytest.mark.parametrize(
    "piece", ["a. b", "a.b c", "a\r\nb", "a\n\nb", f"a\n{' ' * 70}\rb", "a., b"]
)
def test_sentences_across_the_windows_of_the_scan(piece):
    found = sentences_of([" " * at + piece for at in range(130)], TextSettings())
    assert found == [slow_sentences(piece)] * 130


def test_underscores_alone_bear_on_no_sentence():
    assert cut("e.g __. a. _ b") == "e.g a | b"
