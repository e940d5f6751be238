"""Real articles, in several segments and key ranges, against the plain versions."""

import json

import pyarrow as pa
import pytest

from tests.support.plain import Plain
from tests.support.roots import (
    INDEX_TABLES,
    WORD_TABLES,
    Decoded,
    assert_same,
    build_records,
    scores,
)

ARTICLES = 200
ONE_LANGUAGE = {
    "index.stemmer": "english",
    "index.stopwords": "english",
    "index.fold_accents": False,
}
"""The articles quote many languages, whose rules the plain versions do not have."""


@pytest.fixture(
    scope="module",
    params=[
        pytest.param("wikispeedia/articles-0.jsonl.gz", marks=pytest.mark.long),
        "enwiki/part-7.jsonl.zst",
    ],
)
def both(request, spark, data, tmp_path_factory):
    with pa.input_stream(data / request.param) as stream:
        lines = stream.read().splitlines()
    records = [json.loads(line) for line in lines[:: len(lines) // ARTICLES][:ARTICLES]]
    settings = {"spark.task_memory": "8MB", "spark.partitions": 3} | ONE_LANGUAGE
    corpus = build_records(spark, tmp_path_factory.mktemp("real"), records, settings=settings)
    return Decoded(corpus), Plain(records, ONE_LANGUAGE)


@pytest.mark.parametrize("table", [*INDEX_TABLES, *WORD_TABLES])
def test_table(both, table):
    assert_same(*both, [table])


def test_search(both):
    decoded, plain = both
    for query in ("history of the U.S. navy", "river's rivers", "to be or not to be", "1,000 km"):
        assert scores(decoded.corpus.search(query, ARTICLES)) == pytest.approx(plain.bm25(query))


def test_backoff(both):
    decoded, plain = both
    for sentence in plain.bodies[::500]:
        for gram in (tuple(sentence[:3]), tuple(sentence[:3][::-1])):
            answer = decoded.corpus.ngram(" ".join(gram))
            assert answer["score"] == pytest.approx(plain.backoff(gram)), gram


def test_similar(both):
    decoded, plain = both
    found = scores(decoded.corpus.similar("king", len(plain.vocabulary)), "word")
    assert found == pytest.approx(plain.similar("king"), abs=1e-6)
