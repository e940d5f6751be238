"""One step of each kernel against finite differences of its loss as the formula reads."""

import numpy as np
import pytest

from corpusmill.arrays import LANES
from corpusmill.vectors import glove, word2vec
from corpusmill.vectors.settings import GloveSettings
from corpusmill.vectors.training import merged

WORDS, SIZE, RATE = 7, 20, 1e-3
NEGATIVES = np.array([[4, 5, 6], [5, 6, 6], [4, 4, 2]])


def slopes(loss, model):
    found, model = np.zeros(model.shape), model.astype(np.float64)
    for at in np.ndindex(len(model), model.shape[1]):
        step = np.zeros(model.shape)
        step[at] = 1e-5
        found[at] = (loss(model + step) - loss(model - step)) / 2e-5
    return found


@pytest.mark.parametrize("subwords", [False, True])
@pytest.mark.parametrize("softmax", [False, True])
@pytest.mark.parametrize("cbow", [False, True])
def test_word2vec(rng, cbow, softmax, subwords):
    """Only the middle word of three reaches its neighbours."""
    bags = [[w, WORDS + w % 2, WORDS + 2] if subwords else [w] for w in range(WORDS)]
    inputs, model = WORDS + 3, np.zeros((2 * WORDS + 3, 2 * LANES), np.float32)
    model[:, :SIZE] = rng.normal(0, 0.4, (len(model), SIZE))

    def loss(model):
        near, total = [model[bags[word]].mean(axis=0) for word in (0, 3)], 0
        for vector in [np.mean(near, axis=0)] if cbow else near:
            scores = model[inputs:] @ vector
            if softmax:
                total += np.log(np.exp(scores).sum()) - scores[1]
            else:
                total += np.logaddexp(0, -scores[1]) + np.logaddexp(0, scores[NEGATIVES[1]]).sum()
        return total

    expected, moved = -slopes(loss, model), model.copy()
    expected[:inputs] *= len(bags[0]) * (1 + cbow)  # each row of a mean takes its whole step
    starts, members = np.arange(WORDS + 1) * len(bags[0]), np.ravel(bags).astype(np.int32)
    reported, examples = word2vec.descend(
        *(moved.reshape(-1), 2 * LANES, inputs, starts, members, np.array([0, 1, 3], np.int32)),
        *(np.array([0, 1, 0]), NEGATIVES[:, : 3 * (not softmax)].copy(), cbow, softmax, RATE, RATE),
    )
    assert (reported, examples) == (pytest.approx(loss(model), 0.01), 2 - cbow)
    np.testing.assert_allclose((moved - model) / RATE, expected, 0.02, 0.01)
    assert np.abs(expected).max() > 0.3


@pytest.mark.parametrize("count", [7.0, 300.0])
def test_glove(rng, count):
    trainer = glove.Glove(GloveSettings(dimensions=SIZE, learning_rate=100 * RATE), 2)
    model, bias = trainer.initial(), 2 * LANES
    model[:, :SIZE], model[:, bias] = rng.normal(0, 0.4, (4, SIZE)), rng.normal(size=4)

    def loss(model):
        error = model[0, :SIZE] @ model[3, :SIZE] + model[0, bias] + model[3, bias] - np.log(count)
        return min(1, (count / 100) ** 0.75) * error**2

    model[:, bias + 1 : bias + 3] = 1e4  # so that the step's own squares hardly shorten it
    moved, example = model.copy(), trainer.examples(*np.array([[0], [1]]), np.array([count]))
    reported, *_ = trainer.learner(moved)(example, 0, 1, 0)
    assert reported == pytest.approx(loss(model), 1e-4)
    steps, expected = (moved - model) / RATE, -slopes(loss, model) / 2
    np.testing.assert_allclose(steps[:, : bias + 1], expected[:, : bias + 1], 0.01, 1e-3)


def test_negatives_follow_the_given_weights(rng):
    weights = rng.random(50) ** 4
    drawn = word2vec._draw(np.linspace(0, 1, 10**6, False), *word2vec._alias_table(weights))
    np.testing.assert_allclose(
        np.bincount(drawn, minlength=50) / 1e6, weights / weights.sum(), 0, 1e-4
    )


def test_a_merge_averages_what_agrees_and_adds_what_does_not():
    before = np.ones((3, 2), np.float32)
    changes = np.array([[[2, 0], [2, 0], [0, 0]], [[2, 0], [0, 3], [0, 0]]], np.float32)
    assert (merged(before, before + changes) - before).tolist() == [[3, 0], [2, 3], [0, 0]]
