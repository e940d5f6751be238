"""The kernels that hash runs and search for them, against strings."""

from random import Random

import numpy as np
import pyarrow as pa
import pytest

from corpusmill.curation.overlap.letters import Letters
from corpusmill.curation.overlap.run_hashes import RunFilter, hash_runs


def random_texts(seed, count, letters="ab", longest=6):
    random = Random(seed)

    def word():
        return "".join(random.choices(letters, k=random.randint(1, longest)))

    return [" ".join(word() for _ in range(random.randint(0, 40))) for _ in range(count)]


def letters_of(texts):
    return Letters.of(pa.array(texts, pa.string()))


def test_letters_on_paper():
    letters = Letters.of(pa.array([" a  bé ", "", "c", "d"]), np.array([0, 1, 2]))
    assert letters.data.tobytes().rstrip(b"\0").decode() == "abécd"
    assert letters.bounds.tolist() == [0, 1, 4, 5, 6] and letters.texts.tolist() == [0, 2, 2, 4]


@pytest.mark.parametrize("half", [0, 1])
def test_hashes_are_equal_just_where_the_letters_are(half):
    texts = random_texts(0, 2000)
    # Any polynomial hash that wraps at 64 bits is the same for these two.
    thue_morse = ["ab"[n.bit_count() % 2] for n in range(2048)]
    texts += ["a a a " + "".join(thue_morse[:1024]), "a a a " + "".join(thue_morse[1024:])]
    split = map(str.split, texts)
    runs = ["".join(words[at : at + 4]) for words in split for at in range(len(words) - 3)]
    digests = hash_runs(letters_of(texts), 4)[:, half].tolist()
    assert len(set(zip(runs, digests, strict=True))) == len(set(runs)) == len(set(digests))


def test_a_full_filter_passes_every_window_that_could_be_a_run():
    texts, run_words = random_texts(1, 30), 6
    windows = [
        (number, "".join(words[start:stop]))
        for number, words in enumerate(map(str.split, texts))
        for start in range(len(words))
        for stop in range(start + 1, len(words) + 1)
        if len("".join(words[start:stop])) >= (run_words if stop - start >= 3 else 32)
    ]
    expected = hash_runs(letters_of([window for _, window in windows]), 1)
    expected[:, 2] = [number for number, _ in windows]
    letters = letters_of(texts)
    found = RunFilter(np.full(1, -1), 1, run_words).search(letters, 0, int(letters.texts[-1]))
    assert found.tolist() == expected.tolist()


def test_a_filter_passes_its_own_runs_and_few_others():
    own, other = (letters_of(random_texts(seed, 3000, "abcdefgh", 9)) for seed in (2, 3))
    runs = hash_runs(own, 13)
    run_filter = RunFilter(np.zeros(len(runs) // 4, np.int64), 4, 13)
    run_filter.add(own)
    assert np.isin(runs[:, 1], run_filter.search(own, 0, int(own.texts[-1]))[:, 1]).all()
    assert len(run_filter.search(other, 0, int(other.texts[-1]))) < 0.05 * other.texts[-1]
