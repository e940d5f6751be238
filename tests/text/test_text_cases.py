"""Texts on which similar tools have failed, with results worked out on paper."""

import math

import pytest

import corpusmill
from tests.support.plain import Plain
from tests.support.roots import Decoded, assert_same, build_records, texts


@pytest.fixture(scope="module")
def scripts(executor, tmp_path_factory):
    records = texts("green tea", "北京大学", "Москва", "b5", "The U.S.A.'s ＴＥＡ")
    return build_records(executor, tmp_path_factory.mktemp("scripts"), records, stages="idf")


@pytest.mark.parametrize(
    ("query", "ids"),
    [("tea", ["0", "4"]), ("北京", ["1"]), ("москва", ["2"]), ("b5", ["3"]), ("USA", ["4"])],
)
def test_every_script_is_found_and_only_matches_are_returned(scripts, query, ids):
    assert sorted(hit["id"] for hit in scripts.search(query, 10)) == ids


def test_a_corpus_of_two_documents(executor, tmp_path):
    settings = {"cooccurrence.min_count": 1, "ppmi.smoothing": 1}
    corpus = build_records(executor, tmp_path, texts("red cat", "red dog"), settings=settings)
    assert corpus.search("cat")[0]["score"] == pytest.approx(math.log(2) / 2.2)
    assert [hit["score"] for hit in corpus.search("red")] == pytest.approx(
        [math.log(1.2) / 2.2] * 2
    )
    assert corpus.term("red")["idf"] == 0
    assert corpus.ngram("red cat")["score"] == 1 / 2
    assert corpus.ngram("dog red")["score"] == pytest.approx(0.4 * 2 / 6)
    assert corpus.ppmi("red", "cat")["ppmi"] == pytest.approx(1)
    assert corpus.similar("cat") == [{"word": "dog", "score": 1}]


def test_a_stem_never_shares_a_term_with_a_stop_word(executor, tmp_path):
    settings = {"index.stemmer": "porter"}
    corpus = build_records(
        executor, tmp_path, texts("one", "on on"), settings=settings, stages="idf"
    )
    assert (corpus.term("one")["cf"], corpus.term("on")["cf"]) == (1, 2)
    assert [hit["id"] for hit in corpus.search("one")] == ["0"]


@pytest.mark.parametrize(("last", "found"), [("?", []), ("the of", ["3"])])
def test_a_corpus_without_a_word_that_counts(executor, tmp_path, last, found):
    corpus = build_records(executor, tmp_path, texts(None, "", "!!!", last))
    assert (corpus.status()["documents"], corpus.status()["empty_records"]) == (4, 2)
    hits = corpus.search("the")
    assert [hit["id"] for hit in hits if 0 < hit["score"] < math.inf] == found
    assert corpus.term("tea")["df"] == corpus.ngram("tea")["score"] == 0
    assert corpus.ppmi("the", "of")["ppmi"] == 0
    with pytest.raises(corpusmill.InputError):
        corpus.similar("the")


def test_the_end_of_a_long_document_counts(executor, tmp_path):
    records = texts(" ".join(f"w{at % 97}" for at in range(49_998)) + " zebra quartz")
    settings = {"cooccurrence.min_count": 1, "spark.task_memory": "64KB"}
    corpus = build_records(executor, tmp_path, records, settings=settings)
    decoded = Decoded(corpus)
    assert decoded.postings[("quartz", False), "0", 0] == [49_999]
    assert corpus.ngram("zebra quartz")["count"] == corpus.ppmi("zebra", "quartz")["count"] == 1
    assert_same(decoded, Plain(records, settings), ["postings", "ngrams", "cooccurrence"])


def test_a_count_above_2_to_the_31(executor, tmp_path):
    records, settings = texts("x y. " * 5000 + "y z. " * 9), {"cooccurrence.weighting": "harmonic"}
    decoded = Decoded(build_records(executor, tmp_path, records, settings=settings, stages="ppmi"))
    assert decoded.cooccurrence["x", "y"] == 5000 << 20 > 1 << 32
    assert_same(decoded, Plain(records, settings), ["marginals", "ppmi"])


def test_a_sentence_a_line_draws_a_warning(executor, tmp_path):
    corpus = build_records(executor, tmp_path, texts("one short line\n" * 30), stages="tokenize")
    (warning,) = corpus.status()["stages"]["tokenize"]["warnings"]
    assert "text.sentences" in warning
