"""Settings other than the defaults, against the plain versions."""

import shutil

import pytest

import corpusmill
from tests.support.plain import Plain
from tests.support.roots import Decoded, assert_same, build_records, texts

PAIRS = ("cooccurrence", "marginals", "ppmi")


@pytest.mark.parametrize(
    ("settings", "tables"),
    [
        ({"ngrams.order": 1}, ["ngrams"]),
        ({"ngrams.order": 6}, ["ngrams"]),
        ({"ngrams.order": 4, "ngrams.min_count": 3}, ["ngrams"]),
        ({"cooccurrence.window": 1, "cooccurrence.min_count": 1}, PAIRS),
        ({"cooccurrence.window": 4, "cooccurrence.weighting": "linear"}, PAIRS),
        ({"cooccurrence.weighting": "harmonic"}, PAIRS),
        ({"cooccurrence.window": "sentence"}, PAIRS),
        ({"ppmi.smoothing": 1}, ["ppmi"]),
        ({"index.stemmer": "porter"}, ["postings", "idf"]),
        ({"index.stemmer": "none", "index.stopwords": "none"}, ["postings", "lengths", "idf"]),
        ({"pagerank.damping": 0.5, "pagerank.iterations": 2}, ["pagerank"]),
        ({"hits.iterations": 1}, ["hits"]),
    ],
    ids=lambda value: ",".join(f"{k}={value[k]}" for k in value) if isinstance(value, dict) else "",
)
def test_tables_follow_the_settings(executor, demo_root, records, tmp_path, settings, tables):
    copy = shutil.copytree(demo_root, tmp_path / "root")
    corpusmill.build(out=copy, settings=settings, spark=executor)
    assert_same(Decoded(corpusmill.open(copy)), Plain(records, settings), tables)


@pytest.mark.parametrize(("weighting", "count"), [("linear", 0.8), ("harmonic", 0.5)])
def test_weighted_counts_are_answered_unscaled(executor, tmp_path, weighting, count):
    settings = {"cooccurrence.weighting": weighting, "cooccurrence.min_count": 1}
    corpus = build_records(executor, tmp_path, texts("x y z"), settings=settings, stages="ppmi")
    assert corpus.ppmi("x", "z")["count"] == count


def test_the_whitespace_tokenizer_leaves_markers_as_ordinary_words(executor, tmp_path):
    settings = {"text.tokenizer": "whitespace", "text.sentences": "lines"}
    records = texts("x <s> y </s> <unk>\nX. y")
    corpus = build_records(executor, tmp_path, records, settings=settings, stages="ngrams")
    assert Decoded(corpus).sentences == {
        ("0", 0): [["x", "<s>", "y", "</s>", "<unk>"], ["X.", "y"]]
    }
    assert corpus.ngram("<s> y </s>")["count"] == 1
    assert corpus.ngram("<s> x")["count"] == 0
    assert corpus.ngram("x", start=True)["count"] == 1
    assert corpus.ngram("</s>")["score"] == 1 / 9


def test_a_stop_word_file_with_a_byte_order_mark_and_crlf(executor, tmp_path):
    (tmp_path / "stop.txt").write_bytes("\ufeffgreen\r\nblack\r\n".encode())
    (tmp_path / "c.toml").write_bytes('\ufeff[index]\r\nstopwords = "stop.txt"\r\n'.encode())
    records = texts("green tea", "the green black")
    corpus = build_records(executor, tmp_path, records, config=tmp_path / "c.toml", stages="idf")
    assert Decoded(corpus).lengths == {"0": (1, 1), "1": (1, 1)}
    assert [hit["id"] for hit in corpus.search("green tea")] == ["0"]
