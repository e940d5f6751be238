"""A batch must give the very hits and scores of single searches, which are its slow twin."""

import random

import pytest

import corpusmill
from corpusmill.index.units import reader as unit_reader
from corpusmill.search import ranking, readings, scorers
from corpusmill.search.batch import bm25, hits
from corpusmill.search.batch import queries as batch_queries
from corpusmill.search.searcher import RankingOptions
from tests.search.random_corpus import text
from tests.search.test_languages import DECLARED, TEXTS, records
from tests.support.roots import build_records

SPELLINGS = "papa papá papas cote côte côté cafe café the thé die run runs running estado está"


@pytest.fixture(autouse=True)
def alone(monkeypatch):
    """The queries that a batch searches one at a time."""
    monkeypatch.setattr(ranking, "_QUERIES_BEFORE_COMPILING", 2)
    searched, search = [], ranking.Ranking._candidates

    def noting(self, clauses, k):
        searched.append(clauses)
        return search(self, clauses, k)

    monkeypatch.setattr(ranking.Ranking, "_candidates", noting)
    return searched


def ranker_of(root, settings=None, **options):
    searcher = corpusmill.open(root, settings={"search": settings or {}})._root.searcher
    return searcher.ranker(RankingOptions(**options))


def assert_as_single_searches(root, queries, depths, settings=None, **options):
    single = ranker_of(root, settings, **options)
    every = [single.top(query, None) for query in queries]
    for k in depths:
        batch = ranker_of(root, settings, **options).top_of_each(queries, k)
        found = [list(zip(each.ids, each.scores.tolist(), strict=True)) for each in batch]
        assert found == [[(hit.id, hit.score) for hit in own[:k]] for own in every]


def drawn_queries(count):
    draw = random.Random(count)
    return [text(draw, 7, 1) for _ in range(count)]


@pytest.fixture(scope="module")
def by_language(executor, tmp_path_factory):
    draw, words = random.Random(2), SPELLINGS.split()
    mixed = [
        {
            "id": f"m{number}",
            "lang": draw.choice(["en"] * 8 + ["es", "fr", "de", "ru"]),
            "title": draw.choice(words),
            "text": " ".join(draw.choices(words, k=draw.randint(1, 9))),
        }
        for number in range(400)
    ]
    folder = tmp_path_factory.mktemp("batch")
    build_records(executor, folder, records(TEXTS) + mixed, settings=DECLARED, stages="idf")
    return folder / "root"


@pytest.mark.parametrize("settings", [{}, {"k1": 0}, {"k1": 9, "b": 1}, {"languages": "unknown"}])
def test_bm25_over_several_units_with_deletions(built, alone, settings):
    assert_as_single_searches(built[0], drawn_queries(60), [1, 10, 10**30], settings)
    assert not alone


@pytest.mark.parametrize("read_whole", [50, 1 << 17])
@pytest.mark.parametrize("languages", ["", "es,fr"])
def test_bm25_by_language(by_language, alone, monkeypatch, read_whole, languages):
    for module in (scorers, bm25):
        monkeypatch.setattr(module, "READ_WHOLE", read_whole)
    draw = random.Random(4)
    queries = [" ".join(draw.choices(SPELLINGS.split(), k=draw.randint(1, 4))) for _ in range(80)]
    assert_as_single_searches(by_language, queries, [1, 5, 500], {"languages": languages})
    assert not alone


@pytest.mark.parametrize("languages", ["", "es,ru", "ru", "sw"])
def test_words_that_are_read_together_are_read_as_each_alone(by_language, monkeypatch, languages):
    monkeypatch.setattr(readings, "_WORDS_AT_ONCE", 7)
    parser = ranker_of(by_language, {"languages": languages}).parser
    reader = readings.ClauseReader(parser.index, parser.analyzers)
    typed = f"{SPELLINGS} fur ecole l'ecole isik resume resume's u.s.a 1990s ma s generosite"
    spans = list(zip(typed.split()))
    assert reader.clauses_of(spans) == list(map(reader._read_span, spans))


def test_a_scan_of_the_terms_finds_what_lookups_do(built, monkeypatch):
    index = ranker_of(built[0]).index
    terms = [(word, stop) for word in " ".join(drawn_queries(30)).split() for stop in (False, True)]
    looked_up = index.units.term_infos(terms)
    monkeypatch.setattr(unit_reader, "_FEWEST_TO_SCAN", 0)
    assert index.units.term_infos(terms) == looked_up
    assert any(looked_up) and not all(looked_up)


def test_phrases_and_queries_without_hits_keep_their_places(by_language, alone):
    queries = ["", *TEXTS.values(), "zzz", *" ".join(TEXTS.values()).split()]
    assert_as_single_searches(by_language, queries, [3])
    assert 2 < len(alone) < len(queries) / 2
    assert_as_single_searches(by_language, ["zzz", ""], [3])


@pytest.mark.parametrize(("cache", "count"), [("20kB", 3), ("200kB", 30)])
def test_little_memory_changes_nothing(built, monkeypatch, cache, count):
    monkeypatch.setattr(batch_queries, "_CHARACTERS_AT_ONCE", 300)
    monkeypatch.setattr(bm25, "_FEWEST_QUERIES", 2)
    monkeypatch.setattr(bm25, "_FOUND_AT_ONCE", 20)
    monkeypatch.setattr(hits, "_CANDIDATES_AT_ONCE", 50)
    assert_as_single_searches(built[0], drawn_queries(count), [5], {"cache": cache})


@pytest.mark.parametrize("options", [{"model": "ql"}, {"model": "tf"}, {"fields": "title=3,body"}])
def test_other_models_share_only_words_and_ids(built, alone, options):
    assert_as_single_searches(built[0], drawn_queries(20), [5], **options)
    assert len(alone) == 20


@pytest.mark.parametrize(
    "options", [{"model": "web"}, {"rm3": True}, {"prior": "pagerank"}, {"where": "stars > 2"}]
)
def test_what_needs_more_than_terms_is_no_batch(built, options):
    assert ranker_of(built[0], **options).top_of_each(["tea", "cup"], 3) is None


@pytest.mark.parametrize("drop_query_id", [False, True])
def test_a_run_has_the_same_bytes(built, tmp_path, monkeypatch, drop_query_id):
    topics = {"d700": "tea", "none": "zzz"} | dict(enumerate(drawn_queries(20)))
    options = {"depth": 7, "drop_query_id": drop_query_id}
    together = corpusmill.search_topics(built[0], topics, tmp_path / "a.run", **options)
    monkeypatch.setattr(ranking, "_QUERIES_BEFORE_COMPILING", 1000)
    apart = corpusmill.search_topics(built[0], topics, tmp_path / "b.run", **options)
    assert (tmp_path / "a.run").read_bytes() == (tmp_path / "b.run").read_bytes()
    assert together["topics_without_results"] == apart["topics_without_results"] == 1
    assert together["query_ms"] > 0
