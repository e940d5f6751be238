from collections import Counter
from itertools import permutations

import numpy as np
import pytest

from corpusmill.kernels.keys import KeyLayout
from corpusmill.vectors.cooccurrence import TOTAL, count_pairs
from corpusmill.vectors.settings import CooccurrenceSettings
from tests.support.samples import codes_and_lengths, random_sentences

SUM = TOTAL - 1
WEIGHTS = {
    (1, "uniform"): [1],
    (3, "uniform"): [1, 1, 1],
    (3, "linear"): [3, 2, 1],
    (3, "harmonic"): [1048576, 524288, 349525],
    ("sentence", "uniform"): [1] * 1000,
    ("sentence", "harmonic"): [round(2**20 / k) for k in range(1, 1001)],
}


def pairs(sentences, ids, weights, size_bytes=1 << 16):
    """((word, context), count) in the order in which the blocks give them."""
    words = max(*ids, 0) + 1
    layout, found = KeyLayout.of(words, words + 1), []
    halves = [(*codes_and_lengths(sentences[first::2]), np.array(ids)) for first in (0, 1)]
    for block in count_pairs(halves, weights, layout, size_bytes):
        word, context = layout.unpack(block.rows, 0), layout.unpack(block.rows, 1) - 1
        found += [((w, c), n) for w, c, n in np.stack([word, context, block.counts], 1).tolist()]
    return found


def slow_pairs(sentences, ids, weights):
    counts = Counter()
    for sentence in sentences:
        for (here, word), (there, context) in permutations(enumerate(ids[c] for c in sentence), 2):
            if word >= 0 and context >= 0 and abs(here - there) <= len(weights):
                counts[word, context] += weights[abs(here - there) - 1]
                counts[word, SUM] += weights[abs(here - there) - 1]
    return sorted(counts.items())


def test_on_paper():
    a, rare, b, alone = range(4)
    assert pairs([[a, rare, b, b], [alone], [a]], [0, -1, 5, 6], [10, 1]) == [
        ((0, SUM), 1),
        ((0, 5), 1),
        ((5, SUM), 21),
        ((5, 0), 1),
        ((5, 5), 20),
    ]


@pytest.mark.parametrize(("window", "weighting"), WEIGHTS)
@pytest.mark.parametrize("id_step", [1, 2**21, 2**33], ids=["narrow", "wide", "two-word-keys"])
@pytest.mark.parametrize("size_bytes", [0, 1 << 16])
def test_equals_a_double_loop(rng, window, weighting, id_step, size_bytes):
    sentences = random_sentences(rng, 70, 60)
    ids = [-1 if code % 20 == 2 else code * id_step for code in range(70)]
    weights = CooccurrenceSettings(window, weighting=weighting).weights
    assert weights == WEIGHTS[window, weighting]
    assert pairs(sentences, ids, weights, size_bytes) == slow_pairs(sentences, ids, weights)


def test_a_vocabulary_that_fills_several_bitmap_words(rng):
    sentences, ids = random_sentences(rng, 9000, 1500), list(range(9000))
    assert pairs(sentences, ids, [2, 1]) == slow_pairs(sentences, ids, [2, 1])


def test_words_of_every_frequency(rng):
    """Rare, middling and common words keep up different levels of the bitmap."""
    sentences = (rng.zipf(1.1, (1500, 12)) % 20_000).tolist()
    ids = list(range(20_000))
    assert pairs(sentences, ids, [2, 1]) == slow_pairs(sentences, ids, [2, 1])


def test_counts_above_31_bits():
    assert pairs([[0, 1]] * 4096, [0, 1], [2**20])[1] == ((0, 1), 2**32)


@pytest.mark.parametrize(("sentences", "ids"), [([], [0]), ([[0, 1]], [-1, -1]), ([[0]], [0])])
def test_no_pairs(sentences, ids):
    assert pairs(sentences, ids, [1]) == []
