"""The kernels of the model, each against another implementation."""

import numpy as np
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

from corpusmill.ingest.web.page_text.features import CERTAIN
from corpusmill.ingest.web.page_text.model import (
    LOG_ODDS_UNIT,
    THRESHOLDS,
    as_beliefs,
    shipped_model,
)
from corpusmill.ingest.web.page_text.trees import DEPTH
from training.main_text.fit import as_forest, fit_network, fit_scale
from training.main_text.labels import matched_shares

RNG = np.random.default_rng(0)
LEVELS = RNG.integers(16, size=(5, 3000), dtype=np.uint8).T.copy()
LABELS = (LEVELS[:, 0] > 7) ^ (LEVELS[:, 3] > 11)


def test_levels_are_ranks_among_the_thresholds():
    features = np.array([np.arange(600), np.arange(600) == 7, np.arange(600) != 7], np.float32)
    scale = fit_scale(features.T)
    levels = scale.levels(features.T).T
    assert np.array_equal(levels, list(map(np.searchsorted, scale.thresholds, features)))
    assert [len(set(row)) for row in levels] == [16, 2, 2]


def test_the_forest_is_that_of_scikit_learn():
    booster = HistGradientBoostingClassifier(max_iter=20, max_depth=DEPTH).fit(LEVELS, LABELS)
    log_odds = as_forest(booster).log_odds(LEVELS) / LOG_ODDS_UNIT
    assert np.allclose(log_odds, booster.decision_function(LEVELS), atol=0.005)


def test_the_network_is_two_matrix_products():
    network = fit_network(LEVELS, LEVELS[:, 0] > 7, np.ones(len(LABELS)))
    hidden, output = (weights.astype(np.int64) for weights in network)
    units = np.maximum(LEVELS @ hidden[:-1] + hidden[-1], 0)
    log_odds = network.log_odds(LEVELS)
    assert np.array_equal(log_odds, units @ output[:-1] + output[-1] * LOG_ODDS_UNIT**0.5)
    assert np.mean((log_odds > 0) == (LEVELS[:, 0] > 7)) > 0.9


def test_floats_hold_every_sum_of_the_shipped_networks():
    for network in (shipped_model().first, shipped_model().second):
        assert (THRESHOLDS * np.abs(network.hidden).sum(axis=0)).max() < 1 << 24


def test_beliefs_follow_the_logistic_function():
    odds = np.linspace(-20, 20, 401)
    assert np.allclose(
        as_beliefs((odds * LOG_ODDS_UNIT).astype(np.int64)) / CERTAIN, expit(odds), atol=0.01
    )


def test_a_teaser_is_not_labelled_as_main_text():
    blocks = ["Clay", "Pots cool slowly.", "Shop", "Clay", "Pots cool slowly. Then we look."]
    assert list(matched_shares(blocks, "Clay\nPots cool slowly. Then we look.")) == [0, 0, 0, 1, 1]
