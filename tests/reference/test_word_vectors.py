"""Vectors of enwiki on WordSim-353, SimLex-999 and the analogies, against published figures."""

import shutil

import numpy as np
import pytest

import corpusmill
from benchmarks.typos import dropped_letters, share_found
from benchmarks.vectors import SETTINGS, quality

pytestmark = pytest.mark.long

REFERENCES = {"svd": [0.688, 0.310, 0.484], "word2vec": [0.692, 0.308, 0.499]}


@pytest.fixture(scope="module")
def train(spark, data, tmp_path_factory):
    tokens = tmp_path_factory.mktemp("tokens")
    corpusmill.build(data / "enwiki", tokens, stages="ppmi", settings=SETTINGS, spark=spark)

    def train(stage, **settings):
        root = shutil.copytree(tokens, tmp_path_factory.mktemp(stage) / "root")
        corpusmill.build(out=root, stages=stage, settings={stage: settings}, spark=spark)
        vectors = corpusmill.open_vectors(root)
        scores = np.array(quality(vectors, data))
        print(stage, settings, scores.round(3))
        return vectors, scores

    return train


def test_svd(train):
    assert (train("svd")[1] >= np.array(REFERENCES["svd"]) - 0.02).all()


def test_skip_gram_in_one_partition_and_in_eight(train):
    (_, one), (_, eight) = train("word2vec"), train("word2vec", partitions=8)
    assert (one >= np.array(REFERENCES["word2vec"]) - 0.02).all()
    assert (eight >= one - 0.03).all()


def test_glove(train):
    assert train("glove")[1][0] >= 0.55


def test_misspelt_words_are_near_their_right_spellings(train):
    vectors, _ = train("word2vec", subwords=True)
    commonest = [vectors._keyed.words[row] for row in vectors._keyed.stored.array("rank").argsort()]

    def neighbours(word):
        return [row["word"] for row in vectors.similar(word)]

    assert "environment" in neighbours("enviroment")
    assert share_found(dropped_letters(commonest), neighbours) > 0.6
