from math import log2

import numpy as np
import pytest

from corpusmill.vectors.stages.ppmi import ppmi_bits


def ppmi(counts, smoothing):
    words, contexts = np.nonzero(counts)
    totals = counts.sum(axis=1)
    smoothed_sum = float((totals**smoothing).sum())
    bits = np.zeros(counts.shape)
    bits[words, contexts] = ppmi_bits(
        counts[words, contexts], totals[words], totals[contexts], smoothing, smoothed_sum
    )
    return bits


def test_on_paper():
    assert ppmi(np.array([[1, 3], [3, 1]]), 1.0).ravel() == pytest.approx(
        [0, log2(1.5), log2(1.5), 0]
    )


@pytest.mark.parametrize("smoothing", [0.75, 1.0])
@pytest.mark.parametrize("scale", [1, 2**40])
def test_equals_the_definition(rng, smoothing, scale):
    counts = rng.integers(1, 30, (9, 9)) ** 2
    counts += counts.T
    joint, smoothed = counts / counts.sum(), counts.sum(axis=0) ** smoothing
    expected = np.log2(joint / np.outer(joint.sum(axis=1), smoothed / smoothed.sum())).clip(0)
    assert ppmi(counts * scale, smoothing) == pytest.approx(expected, abs=1e-12)


def test_independent_words_score_exactly_zero(rng):
    frequencies = rng.integers(1, 10_000, 50)
    assert not ppmi(np.outer(frequencies, frequencies), 1.0).any()
