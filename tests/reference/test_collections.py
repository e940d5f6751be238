"""BM25 on public test collections, against Anserini's published figures."""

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
    found = evaluate(root, topics=folder / "queries.jsonl", qrels=folder / "qrels/test.tsv")["bm25"]
    assert found["nDCG@10"] == pytest.approx(0.3218, abs=0.005)
    assert (found["topics"], found["unjudged_topics"]) == (323, 2914)


def test_cacm(spark, data, tmp_path):
    folder = data / "cacm"
    settings = {"input.strip_extension": True, "input.html_text": "all"}
    root = built(spark, folder / "cacm.tar.gz", tmp_path, **settings)
    found = evaluate(root, topics=folder / "topics.cacm.txt", qrels=folder / "qrels.cacm.txt")
    assert found["bm25"]["AP"] == pytest.approx(0.3123, abs=0.005)
    assert found["bm25"]["unmatched_judgments"] == 55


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
