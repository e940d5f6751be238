"""Ranking models on public test collections, against Anserini's published figures."""

import pytest

import corpusmill
from corpusmill.api.evaluation import evaluate

ANSERINI = {"index.stemmer": "porter", "search.k1": 0.9, "search.b": 0.4}


def built(spark, source, root, **settings):
    corpusmill.build(source, root, stages="idf", settings=ANSERINI | settings, spark=spark)
    return root


def test_nfcorpus(spark, data, tmp_path):
    folder = data / "nfcorpus"
    root = built(spark, folder, tmp_path)
    files = {"topics": folder / "queries.jsonl", "qrels": folder / "qrels/test.tsv"}
    found = evaluate(root, **files)["bm25"]
    assert found["nDCG@10"] == pytest.approx(0.3218, abs=0.005)
    assert (found["topics"], found["unjudged_topics"]) == (323, 2914)


def test_web_holds_its_own_without_links(spark, data, tmp_path):
    folder = data / "nfcorpus"
    corpusmill.build(folder, tmp_path, stages="idf,pagerank,anchors", spark=spark)
    files = {"topics": folder / "queries.jsonl", "qrels": folder / "qrels/test.tsv"}
    found = evaluate(tmp_path, **files, models=["bm25", "web"], depth=10)
    assert found["web"]["nDCG@10"] >= found["bm25"]["nDCG@10"] - 0.005


def test_cacm(spark, data, tmp_path):
    folder = data / "cacm"
    settings = {"input.strip_extension": True, "input.html_text": "all"}
    root = built(spark, folder / "cacm.tar.gz", tmp_path, **settings)
    files = {"topics": folder / "topics.cacm.txt", "qrels": folder / "qrels.cacm.txt"}
    found, expanded = (
        evaluate(root, **files, models=["bm25", "ql"], rm3=rm3) for rm3 in (False, True)
    )
    assert found["bm25"]["AP"] == pytest.approx(0.3123, abs=0.005)
    assert found["bm25"]["unmatched_judgments"] == 55
    assert found["ql"]["AP"] == pytest.approx(0.3265, abs=0.01)
    assert expanded["bm25"]["AP"] == pytest.approx(0.3648, abs=0.01)
    assert expanded["ql"]["AP"] == pytest.approx(0.3629, abs=0.01)


def test_cranfield_in_both_its_forms(spark, data, tmp_path):
    folder = data / "cranfield"
    root = built(spark, folder / "cran.all.1400", tmp_path)
    smart = {"topics": folder / "cran.qry", "qrels": folder / "cranqrel"}
    trec = {"topics": folder / "cran.qry.xml", "qrels": folder / "cranqrel.trec.txt"}
    with pytest.raises(corpusmill.InputError, match=r"131 of 225 .* --topic-ids position"):
        evaluate(root, **smart)
    one, other = (
        evaluate(root, **files, topic_ids="position", measures=["AP", "NumRel"], depth=100)["bm25"]
        for files in (smart, trec)
    )
    assert one["NumRel"] == other["NumRel"] == 1612
    assert one["AP"] == pytest.approx(other["AP"], abs=0.001)
    assert one["AP"] > 0.25  # queries paired with the wrong judgments give about 0.01
