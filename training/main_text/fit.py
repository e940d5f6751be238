"""Fitting the model to pages whose main text is known. The result depends on them alone."""

from typing import NamedTuple

import numpy as np
from resiliparse.parse.html import HTMLTree
from sklearn.ensemble import HistGradientBoostingClassifier

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import blocks as block
from corpusmill.ingest.web.page_text import nodes as node
from corpusmill.ingest.web.page_text import vocabulary as known
from corpusmill.ingest.web.page_text.features import PageFeatures
from corpusmill.ingest.web.page_text.model import DEPTH, LOG_ODDS_UNIT, Forest, Model
from corpusmill.ingest.web.page_text.outline import make_outline
from training.main_text.labels import matched_shares
from training.main_text.pages import Page

FIRST_TREES, SECOND_TREES = 100, 100
_BOOSTING = {
    "learning_rate": 0.1,
    "max_depth": DEPTH,
    "max_leaf_nodes": None,
    "min_samples_leaf": 60,
    "l2_regularization": 100,
    "max_features": 0.2,
    "max_bins": 63,
    "early_stopping": False,
    "random_state": 0,
}
_INNER_FOLDS = 3
_SAMPLED_BLOCKS = 70_000
_ARTICLE_WEIGHT = 2
_VARIANT_WEIGHT = 0.3
_BLOCK_LENGTH = 15
"""What a block counts for beyond its length, so that headings and list items matter."""


class Example(NamedTuple):
    site: int
    page: PageFeatures
    features: Array
    labels: Array
    weights: Array


def examples_of(page: Page) -> list[Example]:
    """The page as it is, and as it might be on a plainer site in another script."""
    nodes = node.read_nodes(HTMLTree.parse(page.html))
    blocks = block.cut_blocks(nodes)
    texts = [text.decode() for text in blocks.texts(np.arange(len(blocks.table)))]
    labels = matched_shares(texts, page.main_text) > 0.5
    length = blocks.table[:, block.LENGTH]
    if 2 * length[labels].sum() <= len("".join(page.main_text.split())):
        return []  # most of its main text is not in its HTML
    weights = length + _BLOCK_LENGTH
    weights = weights / (weights[labels].sum() + 500) * (_ARTICLE_WEIGHT if page.is_article else 1)
    weights = np.minimum(weights, 0.3)

    def example(nodes: Array, blocks: Array, rows: Array, weight: float) -> Example:
        described = PageFeatures(blocks[rows], make_outline(nodes, blocks[rows]))
        features = described.of_markup()
        return Example(page.site, described, features, labels[rows], weights[rows] * weight)

    rng = np.random.default_rng(len(page.html))
    every = np.arange(len(labels))
    plain_nodes, plain_blocks = _without_class_words(nodes.table), blocks.table.copy()
    if rng.random() < 0.3:  # as in Thai
        plain_blocks[:, [block.STOPS, block.COMMAS, block.LAST_KIND]] = 0
    return [
        example(nodes.table, blocks.table, every, 1),
        example(plain_nodes, plain_blocks, every, _VARIANT_WEIGHT),
        example(
            plain_nodes if rng.random() < 0.5 else nodes.table,
            plain_blocks,
            _short_page(labels, rng),
            _VARIANT_WEIGHT,
        ),
    ]


def _without_class_words(nodes: Array) -> Array:
    names, plain = known.name_table(), nodes.copy()
    marks = dict(names[:, [known.KEY, known.TAG_MARKS]].tolist())
    plain[:, node.MARKS] = [marks.get(name, 0) for name in nodes[:, node.NAME].tolist()]
    return plain


def _short_page(labels: Array, rng: np.random.Generator) -> Array:
    """The rows of the start of the main text, with little or none of the boilerplate."""
    content = np.flatnonzero(labels)
    rows = content[: max(2, round(len(content) ** rng.uniform(0.3, 1.2)))]
    if rng.random() < 0.5:
        return rows
    before, after = np.arange(content[0]), np.arange(content[-1] + 1, len(labels))
    return np.concatenate([before[: rng.integers(8)], rows, after[::-1][: rng.integers(8)][::-1]])


def fit_model(examples: list[Example]) -> Model:
    """The second pass learns from beliefs about sites that the first has not seen, as in use."""
    of_markup = [example.features for example in examples]
    folds = [example.site // 1000 % _INNER_FOLDS for example in examples]
    both = list(of_markup)
    for fold in range(_INNER_FOLDS):
        others = [index for index, own in enumerate(folds) if own != fold]
        forest = _fit([examples[i] for i in others], [of_markup[i] for i in others], FIRST_TREES)
        for index, example in enumerate(examples):
            if folds[index] == fold:
                added = example.page.of_beliefs(forest.beliefs(example.features))
                both[index] = np.concatenate([example.features, added])
    return Model(_fit(examples, of_markup, FIRST_TREES), _fit(examples, both, SECOND_TREES))


def _fit(examples: list[Example], features: list[Array], trees: int) -> Forest:
    """Light blocks are sampled, and weigh more for it."""
    weights = np.concatenate([example.weights for example in examples])
    least = weights.sum() / _SAMPLED_BLOCKS
    is_sampled = np.random.default_rng(0).random(len(weights)) < weights / least
    weights = np.maximum(weights[is_sampled], least)
    labels = np.concatenate([example.labels for example in examples])[is_sampled]
    booster = HistGradientBoostingClassifier(max_iter=trees, **_BOOSTING)
    rows = np.concatenate(features, axis=1)[:, is_sampled].T
    return as_forest(booster.fit(rows, labels, weights / weights.mean()))


def as_forest(booster: HistGradientBoostingClassifier) -> Forest:
    """Below an early leaf, the tree is filled up with splits that lead to the same value."""
    shape = (len(booster._predictors), 1 << DEPTH)
    features, thresholds = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    leaves = np.zeros(shape)
    for tree, (predictor,) in enumerate(booster._predictors):
        level = predictor.nodes[:1]
        for depth in range(DEPTH):
            splits = slice(1 << depth, 2 << depth)
            features[tree, splits] = level["feature_idx"]
            thresholds[tree, splits] = _rounded_down(level["num_threshold"])
            children = predictor.nodes[np.column_stack([level["left"], level["right"]]).ravel()]
            level = np.repeat(level, 2)
            level = np.where(level["is_leaf"], level, children)
        leaves[tree] = level["value"]
    leaves[0] += booster._baseline_prediction.item()
    return Forest(features, thresholds, np.rint(leaves * LOG_ODDS_UNIT).astype(np.int32))


def _rounded_down(values: Array) -> Array:
    """To 32 bits, so that each 32-bit feature stays on its side of the threshold."""
    rounded = values.astype(np.float32)
    return np.where(rounded > values, np.nextafter(rounded, np.float32(-np.inf)), rounded)
