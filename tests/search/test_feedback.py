"""RM3."""

import pytest

import corpusmill
from corpusmill.search.ranking_models import CLASSIC_MODELS
from tests.support.roots import build_records, scores, texts


def expanded(corpus, query, **options):
    (hit,) = corpus.search(query, 1, rm3=True, explain=True, **options)
    assert sum(part["score"] for part in hit["explanation"]) == pytest.approx(hit["score"])
    return {each["term"]: each["weight"] for each in hit["expanded_query"]}


def test_on_paper(executor, tmp_path):
    too_long = "y" * 21
    first, second = f"tea tea leaf common x {too_long}", "tea pot pot pot common"
    records = texts(first, second, "a pot", *["common"] * 17)
    corpus = build_records(executor, tmp_path, records, stages="idf")
    # With tf the two documents score 2 and 1, and give 2 x (2/3, 1/3, 0) + 1 x (1/4, 0, 3/4).
    weights = {"tea": 1 / 2 + 19 / 72, "pot": 9 / 72, "leaf": 8 / 72}
    assert expanded(corpus, "tea", model="tf") == pytest.approx(weights)
    assert list(expanded(corpus, "tea", model="tf")) == list(weights)
    found = scores(corpus.search("tea", model="tf", rm3=True))
    assert found == pytest.approx({"0": 118 / 72, "1": 82 / 72, "2": 9 / 72})
    assert corpus.search("unheard", rm3=True) == corpus.search("", rm3=True) == []
    assert list(scores(corpus.search("tea", rm3=True, boolean=True, model="tf"))) == ["0", "1"]


@pytest.mark.parametrize("model", CLASSIC_MODELS)
def test_each_model_equals_plain_feedback(built, model):
    settings = {"rm3_documents": 7, "rm3_terms": 4, "rm3_query_weight": 0.6}
    corpus, plain = corpusmill.open(built[0], settings={"search": settings}), built[1]
    for query in ("w31 cup w31", "w55 the w2 unheard"):
        first = scores(corpus.search(query, None, model=model))
        weights = plain.rm3(query, first, 7, 4, 0.6)
        found = scores(corpus.search(query, None, model=model, rm3=True))
        assert found == pytest.approx(plain.scores(weights, model))
        shown = {spelling: weight for (spelling, _), weight in weights.items()}
        assert expanded(corpus, query, model=model) == pytest.approx(shown)


def test_a_query_alone_keeps_its_order_with_prior_and_nearness(built):
    corpus = corpusmill.open(built[0], settings={"search.rm3_query_weight": 1})
    plain = scores(corpus.search("w5 cup w9", None, model="web"))
    found = scores(corpus.search("w5 cup w9", None, model="web", rm3=True))
    assert found == pytest.approx({id: score / 3 for id, score in plain.items()})


def test_terms_come_only_from_documents_that_meet_the_condition(executor, tmp_path):
    records = texts("tea leaf", "tea secret", *["other"] * 20)
    corpus = build_records(executor, tmp_path, records, stages="idf")
    assert expanded(corpus, "tea", where="id = '0'").keys() == {"tea", "leaf"}


def test_the_stop_words_of_another_language_are_no_terms(executor, tmp_path):
    records = [{"id": f"e{n}", "lang": "en", "text": "the other"} for n in range(20)]
    records.append({"id": "g", "lang": "de", "text": "Tee the the Blatt"})
    settings = {"input.language_field": "lang"}
    corpus = build_records(executor, tmp_path, records, stages="idf", settings=settings)
    assert expanded(corpus, "Tee").keys() == {"tee", "blatt"}
