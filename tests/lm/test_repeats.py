import numpy as np
import pyarrow as pa
import pytest

from corpusmill.lm.encoding import EncodedTexts
from corpusmill.lm.repeats import repeated_lines, repeated_runs, repeated_sentences


def fractions(texts, letters_each=5):
    words = np.array([len(text) for text in texts], np.int64)
    codes = np.array([code for text in texts for code in text], np.int32)
    return repeated_runs(codes, words, letters_each * words).tolist()


def plain_fraction(text, length):
    seen, covered = set(), set()
    for start in range(len(text) - length + 1):
        run = tuple(text[start : start + length])
        if run in seen:
            covered.update(range(start, start + length))
        seen.add(run)
    return len(covered) / max(len(text), 1)


@pytest.mark.parametrize("period", [1, 2, 7, 8, 9, 300])
def test_a_loop_is_repeated_from_its_second_turn(period):
    assert fractions([list(range(period)) * 10]) == [0.9]


def test_a_run_counts_only_within_its_text_and_from_8_words():
    eight, seven = list(range(8)), list(range(7))
    texts = [[*eight, 9], [*eight, 9], [], [*seven, 9, *seven], eight * 2]
    assert fractions(texts) == [0, 0, 0, 0, 0.5]


def test_single_letters_need_a_longer_run():
    assert fractions([list(range(23)) * 2, list(range(24)) * 2], letters_each=1) == [0, 0.5]


@pytest.mark.parametrize(("letters_each", "length"), [(5, 8), (1, 24)])
def test_fractions_equal_those_of_a_set_of_runs(rng, letters_each, length):
    sizes = [*rng.integers(0, 400, 200), 60_000, *rng.integers(0, 40, 50)]
    texts = [(rng.geometric(rng.uniform(0.3, 0.95), size) - 1).tolist() for size in sizes]
    assert fractions(texts, letters_each) == [plain_fraction(text, length) for text in texts]


def plain_fraction_of_parts(parts):
    whole = sum(map(len, parts))
    return (whole - sum(map(len, set(parts)))) / max(whole, 1)


def test_fractions_of_lines_equal_those_of_a_set(rng):
    pieces = ["\n", "\n", "\n", " ", "\t", "\r", "a", "é", "\0", "a longer piece"]
    texts = [
        "".join(pieces[n] for n in rng.integers(0, 10, size)) for size in rng.integers(0, 40, 500)
    ]
    lines = [[line.strip() for line in text.encode().split(b"\n")] for text in texts]
    assert repeated_lines(pa.array(texts)[1:]).tolist() == list(
        map(plain_fraction_of_parts, lines[1:])
    )


def test_fractions_of_sentences_equal_those_of_a_set(rng):
    sentences = [tuple(rng.integers(0, 2, size)) for size in rng.integers(1, 6, 2000)]
    owners = np.sort(rng.integers(0, 300, len(sentences)))
    codes, lengths = np.concatenate(sentences).astype(np.int32), np.array([*map(len, sentences)])
    assert repeated_sentences(EncodedTexts(codes, codes, lengths, owners), 301).tolist() == [
        plain_fraction_of_parts([sentences[at] for at in np.flatnonzero(owners == text)])
        for text in range(301)
    ]
