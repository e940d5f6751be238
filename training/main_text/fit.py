"""Fitting the model to labelled blocks. Every random choice is seeded."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text.model import (
    HIDDEN_UNITS,
    THRESHOLDS,
    WEIGHT_UNIT,
    Forest,
    Model,
    Network,
    Scale,
    as_beliefs,
)
from corpusmill.ingest.web.page_text.trees import DEPTH
from training.main_text.examples import Example

_INNER_FOLDS = 3
_SAMPLED_BLOCKS = 70_000
_EPOCHS, _AVERAGED_EPOCHS = 8, 5
_NETWORK = {"alpha": 1.0, "batch_size": 256, "learning_rate_init": 0.002}
_INPUT_SCALE = 2 / THRESHOLDS
_BOOSTING = {
    "max_iter": 80,
    "max_leaf_nodes": None,
    "min_samples_leaf": 60,
    "l2_regularization": 100,
    "max_features": 0.2,
    "early_stopping": False,
}


@threadpool_limits.wrap(1)
def fit_model(examples: list[Example]) -> Model:
    """The second pass learns from beliefs about sites that the first has not seen, as in use."""
    sizes = [len(example.labels) for example in examples]
    folds = np.repeat([example.site // 1000 % _INNER_FOLDS for example in examples], sizes)
    weights = np.concatenate([example.weights for example in examples])
    # Light blocks are sampled, and weigh more for it.
    least = weights.sum() / _SAMPLED_BLOCKS
    sample = np.flatnonzero(np.random.default_rng(0).random(len(weights)) < weights / least)
    weights = np.maximum(weights[sample], least)
    weights /= weights.mean()
    labels = np.concatenate([example.labels for example in examples])[sample]

    features = np.concatenate([example.features for example in examples])
    markup_scale = fit_scale(features[sample])
    levels = markup_scale.levels(features)
    of_markup, beliefs = levels[sample], np.zeros(len(folds), np.int64)
    for fold in range(_INNER_FOLDS):
        seen = folds[sample] != fold
        network = fit_network(of_markup[seen], labels[seen], weights[seen])
        beliefs[folds == fold] = as_beliefs(network.log_odds(levels[folds == fold]))

    of_pages = zip(examples, np.split(beliefs, np.cumsum(sizes)[:-1]), strict=True)
    added = np.concatenate([example.page.of_beliefs(own) for example, own in of_pages])
    belief_scale = fit_scale(added[sample])
    both = np.concatenate([of_markup, belief_scale.levels(added[sample])], axis=1)
    first = fit_network(of_markup, labels, weights)
    second, forest = fit_network(both, labels, weights), fit_forest(both, labels, weights)
    return Model(markup_scale, first, belief_scale, second, forest)


def fit_scale(features: Array) -> Scale:
    """Quantiles, in which no one value has over a third, so that rare values are told apart."""
    thresholds, steps = [], np.arange(1, THRESHOLDS + 1) / (THRESHOLDS + 1)
    for column in features.T:
        values, counts = np.unique(column, return_counts=True)
        counts = np.minimum(counts, max((len(column) - counts.max()) // 2, 1))
        places = np.searchsorted(np.cumsum(counts), steps * counts.sum())
        thresholds.append(values[np.clip(places, 0, max(len(values) - 2, 0))])
    return Scale(np.array(thresholds, np.float32))


def fit_network(levels: Array, labels: Array, weights: Array) -> Network:
    """The weights are the mean of the last epochs, which evens out the noise of the descent."""
    means = levels.mean(axis=0)
    inputs = np.ascontiguousarray((levels - means) * _INPUT_SCALE, np.float32)
    network = MLPClassifier((HIDDEN_UNITS,), random_state=np.random.RandomState(0), **_NETWORK)
    history = []
    for _ in range(_EPOCHS):
        network.partial_fit(inputs, labels, sample_weight=weights, classes=[False, True])
        history.append([array.astype(float) for array in network.coefs_ + network.intercepts_])
    last = zip(*history[-_AVERAGED_EPOCHS:], strict=True)
    hidden, output, hidden_bias, output_bias = (np.mean(arrays, axis=0) for arrays in last)
    hidden = _in_units(hidden * _INPUT_SCALE)
    hidden_bias = _in_units(hidden_bias - means @ hidden / WEIGHT_UNIT)
    return Network(np.vstack([hidden, hidden_bias]), _in_units(np.append(output, output_bias)))


def fit_forest(levels: Array, labels: Array, weights: Array) -> Forest:
    booster = HistGradientBoostingClassifier(max_depth=DEPTH, random_state=0, **_BOOSTING)
    return as_forest(booster.fit(levels, labels, weights))


def as_forest(booster: HistGradientBoostingClassifier) -> Forest:
    """Below an early leaf, a tree is filled up with splits that lead to the same value."""
    shape = (len(booster._predictors), 1 << DEPTH)
    features, thresholds = np.zeros((2, *shape), np.int32)
    leaves = np.zeros(shape)
    for tree, (predictor,) in enumerate(booster._predictors):
        nodes = predictor.nodes[:1]
        for depth in range(DEPTH):
            splits = slice(1 << depth, 2 << depth)
            features[tree, splits] = nodes["feature_idx"]
            thresholds[tree, splits] = np.floor(nodes["num_threshold"])
            children = predictor.nodes[np.column_stack([nodes["left"], nodes["right"]]).ravel()]
            nodes = np.repeat(nodes, 2)
            nodes = np.where(nodes["is_leaf"], nodes, children)
        leaves[tree] = nodes["value"]
    leaves[0] += booster._baseline_prediction.item()
    return Forest(features, thresholds, _in_units(leaves))


def _in_units(values: Array) -> Array:
    return np.rint(values * WEIGHT_UNIT).astype(np.int32)
