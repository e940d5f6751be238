"""The options of analysis, from a build to a search."""

import math

import pytest

import corpusmill
from tests.support.roots import Decoded, build_records, scores
from tests.system.processes import cli, cli_json

TEXTS = {
    "acronym": "The U.S.A. votes",
    "phrase": "The United States vote",
    "apart": "States that are united",
    "car": "A car by the café",
    "automobile": "Automobiles, the cafe",
    "bank": "Bank of England",
    "no gap": "Bank England",
    "han": "北京",
}


@pytest.fixture(scope="module", params=[True, False], ids=["stop postings", "none"])
def built(executor, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("analysis")
    synonyms = folder / "synonyms.txt"
    synonyms.write_text(
        "usa, united states\ncar, automobile\nboe, bank of england\nbeijing, 北京\n", "utf-8"
    )
    settings = {
        "index.synonyms": str(synonyms),
        "index.fold_accents": True,
        "index.stop_postings": request.param,
    }
    records = [{"id": id, "text": text} for id, text in TEXTS.items()]
    corpus = build_records(executor, folder, records, settings=settings, stages="idf")
    synonyms.unlink()  # a root answers without it
    return corpus, folder / "root", request.param


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("USA", {"acronym", "phrase"}),
        ("the united states", {"acronym", "phrase"}),
        ("united", {"phrase", "apart"}),
        ("automobile", {"car", "automobile"}),
        ("CAFÉ", {"car", "automobile"}),
        ("BoE", {"bank"}),
        ("Beijing", {"han"}),
    ],
)
def test_search(built, query, expected):
    assert set(scores(built[0].search(query))) == expected


def test_a_synonym_without_spaces_is_highlighted(built):
    assert built[0].search("Beijing", snippets=True)[0]["highlights"] == [[0, 2]]


def test_a_prefix_is_folded_as_terms_are(built):
    assert built[0].match("cáf*") == ["automobile", "car"]


def test_alternatives_score_as_one_term(built):
    mean_length = 16 / 8
    score = math.log(1 + 6.5 / 2.5) / (1 + 1.2 * (0.25 + 0.75 * 3 / mean_length))
    assert scores(built[0].search("usa"))["phrase"] == pytest.approx(score)


def test_postings_of_stop_words(built):
    corpus, _, kept = built
    assert any(stop for (_, stop), _, _ in Decoded(corpus).postings) == kept
    assert len(corpus.search("the")) == 4 * kept


@pytest.mark.slow
def test_the_command_analyzes_as_the_root_does(built):
    shown = cli_json("analyze", "Cafés automobile", "--root", built[1])
    assert [row["term"] for row in shown["tokens"]] == ["cafe", "car"]
    assert "automobil " in cli("analyze", "automobile", "--root", built[1]).stdout


def test_queries_are_cut_and_cased_as_documents_were(executor, tmp_path):
    settings = {
        "text.tokenizer": "regex",
        "text.pattern": r"[\w+]+",
        "text.keep_case": True,
        "index.lemmas": "en",
    }
    records = [{"id": text, "text": text} for text in ("C++", "C", "c++", "mice")]
    corpus = build_records(executor, tmp_path, records, settings=settings, stages="idf")
    assert set(scores(corpus.search("C++ mouse"))) == {"C++", "mice"}
    assert corpusmill.analyze("mice", root=tmp_path / "root")["tokens"][0]["lemma"] == "mouse"
