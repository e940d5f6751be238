"""Signals on paper, and against datatrove's own functions given the same words."""

import random
import re
import shutil

import numpy as np
import pyarrow as pa
import pytest
from datatrove.pipeline.filters import gopher_repetition_filter as gopher

import corpusmill
from corpusmill.curation.repetition import is_duplicate
from corpusmill.curation.signals import measure
from corpusmill.curation.words import Chunks
from corpusmill.text.settings import TextSettings
from corpusmill.text.words import words as tokens_of
from tests.curation.pages import GOOD, page
from tests.support.quality_rules import plain_sentences, plain_words

PARTS = [
    *"a b I U.S. Dr vs 3 14 don't n't it's we'll’ é 東京 東京大学に ไทย कि www. http:// #".split(),  # noqa: SIM905
    *".,-/:=…!?\"'’()_•。",
    *["...", "--", " ", " ", " ", " ", "\t", "\u00a0", "\u200b", "\n", "\n", "\n\n", "\n\n\n"],
]


def random_texts(seed, parts=PARTS, count=300, longest=60):
    rng = random.Random(seed)
    return ["".join(rng.choices(parts, k=rng.randrange(longest))) for _ in range(count)]


def words_of(*lines):
    words = Chunks(pa.array(lines)).words()
    spelled = words.spellings.take(words.codes).to_pylist()
    return [
        spelled[start:end] for start, end in zip(words.offsets, words.offsets[1:], strict=False)
    ]


def signals_of(*texts, settings=None):
    signals, _ = measure(pa.array(texts), settings or TextSettings())
    return [
        dict(zip(signals, values, strict=True)) for values in zip(*signals.values(), strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don't go, Dr. Who!", "Do n't go , Dr. Who !"),
        ("(the U.S.A.'s well-known 3.14...)", "( the U.S.A. 's well - known 3.14 ... )"),
        ("AT&T: 1,000 in 1990-95, and/or…", "AT&T : 1,000 in 1990 - 95 , and / or …"),
        ("See https://a.example/b-c?d=e.", "See https://a.example/b-c?d=e ."),
        ("የሰው፡ልጅ፡ሁሉ።", "የሰው ልጅ ሁሉ ።"),
        ("我们喜欢北京。", "我们 喜欢 北京 。"),
    ],
)
def test_words_on_paper(text, expected):
    assert words_of(text) == [expected.split()]


def test_words_and_sentences_equal_the_plain_ones():
    lines = [text.replace("\n", " ") for text in random_texts(1, count=2000)]
    assert words_of(*lines) == list(map(plain_words, lines))
    sentences = Chunks(pa.array(lines)).words().sentences()
    assert sentences.tolist() == [len(plain_sentences(line)) for line in lines]


def test_signals_on_paper():
    (found,) = signals_of("- the cat\n- the cat\n\nTo be #1...")
    assert found["characters"] == 32 and found["lines"] == 3 and found["words"] == 7
    assert found["duplicate_lines"] == 1 / 3 and found["duplicate_line_text"] == 9 / 32
    assert found["top_3gram"] == 18 / 32
    assert (found["bullet_lines"], found["ellipsis_lines"]) == (2 / 4, 1 / 4)
    assert found["hashes"] == found["ellipses"] == 1 / 11
    assert found["alphabetic"] == 6 / 11 and found["word_length"] == 17 / 7
    assert found["stop_words"] == 2
    assert (found["closed_lines"], found["newlines"]) == (1 / 3, 3 / 11)


def test_a_text_has_the_same_signals_among_others_with_its_lines():
    texts = random_texts(
        5, parts=["Tea.", "東京大学に", "[1]", " ", "\n", "\n"], count=30, longest=20
    )
    assert signals_of(*texts) == [signals_of(text)[0] for text in texts]


def test_a_duplicate_has_an_earlier_equal_with_its_owner():
    owners, codes = np.random.default_rng(0).integers(20, size=(2, 300))
    pairs = list(zip(np.sort(owners), codes, strict=True))
    expected = [pair in pairs[:at] for at, pair in enumerate(pairs)]
    assert list(is_duplicate(np.sort(owners), codes)) == expected


def test_repetition_equals_datatroves():
    """No word here is two others joined, which datatrove would take for those."""
    texts = random_texts(2, ["x ", "x ", "x ", "yy ", "zzz ", "\n", "\n\n", "\n\n\n"], longest=150)
    for text, found in zip(texts, signals_of(*texts), strict=True):
        words, length = text.split(), len(text) or 1
        for n in (2, 3, 4):
            ngrams = gopher.get_n_grams(words, n)
            expected = gopher.find_top_duplicate(ngrams) if ngrams else 0
            assert found[f"top_{n}gram"] == expected / length
        for n in range(5, 11):
            assert found[f"duplicate_{n}grams"] == gopher.find_all_duplicate(words, n) / length
        units = {"paragraph": re.split(r"\n{2,}", text.strip()), "line": re.split("\n+", text)}
        for name, listed in units.items():
            count, characters = gopher.find_duplicates(listed)
            assert found[f"duplicate_{name}s"] == count / len(listed)
            assert found[f"duplicate_{name}_text"] == characters / length


@pytest.mark.parametrize("tokenizer", ["multilingual", "unicode", "whitespace", "regex"])
def test_lines_have_the_tokens_that_the_tokenizer_gives_them(tokenizer):
    settings, texts = TextSettings(tokenizer=tokenizer), random_texts(3)
    _, lines = measure(pa.array(texts), settings)
    expected = [len(tokens_of(line, settings)) for text in texts for line in text.split("\n")]
    assert lines["tokens"].tolist() == expected


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_other_line_ends_change_nothing(ending):
    assert signals_of(GOOD.replace("\n", ending)) == signals_of(GOOD)


def test_a_text_without_words_has_signals_of_0():
    assert not any(signals_of("")[0].values())


def test_the_view_needs_no_filter_and_has_ranks_where_built(root):
    links = {"links": ["https://b.example/"]}
    pages = [
        page("https://www.a.example/", GOOD, **links),
        page("b", "Hi", url="https://b.example/"),
    ]
    root.build({"a.jsonl": pages}, "signals")
    query = "SELECT id, host, language, words, pagerank, host_pagerank FROM signals ORDER BY id"
    first, second = root.open().sql(query).to_pylist()
    assert list(first.values()) == ["b", "b.example", "unknown", 1, None, None]
    assert list(second.values())[1:3] == ["www.a.example", "en"]
    root.build(stages="pagerank,hosts")
    first, second = root.open().sql(query).to_pylist()
    assert first["pagerank"] == pytest.approx(first["host_pagerank"])
    assert first["pagerank"] + second["pagerank"] == pytest.approx(1)
    assert first["pagerank"] > second["pagerank"]


def test_documents_of_format_1_get_a_language_where_they_have_none(
    in_process, small_root, tmp_path
):
    root = shutil.copytree(small_root, tmp_path / "root")
    assert corpusmill.open(root).view("documents")["language"].null_count == 3
    corpusmill.refresh(root, settings={"filters.where": "language IN ('en', 'unknown')"})
    assert corpusmill.open(root).status()["documents"] == 3
