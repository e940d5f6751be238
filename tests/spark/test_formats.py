"""A root and models of each format version, as a release wrote them. These files never change."""

import shutil
from pathlib import Path

import pytest

import corpusmill
from corpusmill.store.records import FORMAT
from tests.roots import jsonl, scores, write_files

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture(params=range(1, FORMAT + 1))
def old_root(request, tmp_path):
    """Built from a, b, c and d; then refreshed with a new a and with d deleted."""
    return shutil.copytree(FORMATS / str(request.param), tmp_path / "root")


def test_it_answers(old_root):
    corpus = corpusmill.open(old_root)
    assert corpusmill.verify(old_root)["problems"] == []
    assert corpus.status()["documents"] == 3
    assert [(hit["id"], hit["title"]) for hit in corpus.search("cats")] == [("a", "Cat")]
    assert (corpus.term("tea")["df"], corpus.term("quartz")["df"]) == (2, 0)
    assert corpus.ngram("green tea")["count"] == 2
    assert corpusmill.open_lm(old_root).next("green", 1)[0]["word"] == "tea"
    for kind in ("svd", "word2vec", "glove"):
        assert corpusmill.open_vectors(old_root, kind).similarity("tea", "Tea") == 1
    assert corpus.ppmi("green", "tea")["count"] == 2
    assert scores(corpus.ranks()) == pytest.approx(
        {"a": 0.25974, "b": 0.480519, "c": 0.25974}, 1e-5
    )
    assert corpusmill.open(old_root, snapshot=1).term("quartz")["df"] == 1


def test_it_takes_a_refresh(spark, old_root, tmp_path):
    day = write_files(
        tmp_path / "day", {"e.jsonl": jsonl([{"id": "e", "text": "More green tea."}])}
    )
    result = corpusmill.refresh(old_root, day, spark=spark)
    assert result["changes"] == {"added": 1, "replaced": 0, "deleted": 0, "unchanged": 3}
    corpus = corpusmill.open(old_root)
    assert (corpus.term("tea")["df"], corpus.ngram("green tea")["count"]) == (3, 3)


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_folders_of_models_answer(version):
    folder = FORMATS / f"{version}-models"
    assert corpusmill.open_model(folder / "classifier").predict("Cats")["label"] == "pet"
    (span,) = corpusmill.open_model(folder / "tagger").predict("in Oslo")["spans"]
    assert span == {"text": "Oslo", "type": "loc", "start": 3, "end": 7}
    assert corpusmill.open_vectors(folder / "vectors").similarity("tea", "coffee") == 0.6
    assert corpusmill.open_lm(folder / "lm").sentence("tea")["log10_prob"] == pytest.approx(-0.75)
