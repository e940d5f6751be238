"""Random queries against plain evaluation, on a root with several segments and deletions."""

import random
import shutil
from functools import partial

import pytest

import corpusmill
from corpusmill.index.reader import IndexReader
from corpusmill.search import ranking, scorers
from corpusmill.search.ranking_models import CLASSIC_MODELS
from corpusmill.search.searcher import SIMILARITIES
from tests.search.random_corpus import WEIGHTS, WORDS, text
from tests.support.plain import cosine
from tests.support.plain_search import analyzed, has_near, has_phrase
from tests.support.roots import jsonl, scores, write_files


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("model", CLASSIC_MODELS)
def test_each_model_equals_its_formula(built, corpus, model, weights):
    draw = random.Random(2)
    for query in ["the of", "tea unheard", text(draw, 5, 2), " ".join(WORDS[-3:])]:
        hits = corpus.search(query, None, model=model, fields=weights)
        assert scores(hits) == pytest.approx(built[1].scores(query, model, weights))
        assert hits == sorted(hits, key=lambda hit: (-hit["score"], hit["id"]))


@pytest.mark.parametrize("model", ["bm25", "bm25f", "ntfidf", "ql"])
def test_parameters_apply_without_a_rebuild(built, model):
    settings = {"search": {"k1": 2, "b": 0.3, "tf_floor": 0.1, "mu": 20, "fields": "Title=2, body"}}
    hits = corpusmill.open(built[0], settings=settings).search("tea w9", None, model=model)
    expected = built[1].scores("tea w9", model, {"title": 2, "body": 1}, 2, 0.3, 0.1, 20)
    assert scores(hits) == pytest.approx(expected)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("model", SIMILARITIES)
def test_skipping_equals_exhaustive_scoring(built, corpus, monkeypatch, model, compiled):
    monkeypatch.setattr(ranking, "_QUERIES_BEFORE_COMPILING", 1 if compiled else 1000)
    draw = random.Random(3 + compiled)
    for _ in range(6):
        settings = {"k1": draw.choice([0, 1.2, 9]), "b": draw.choice([0, 0.75, 1])}
        settings |= {"prior_weight": draw.choice([None, 0.01, 1, 30]), "mu": draw.choice([5, 1000])}
        settings |= {"cache": draw.choice(["20kB", "9MB"])}
        opened = corpusmill.open(built[0], settings={"search": settings})
        for _ in range(5):
            options = {
                "fields": draw.choice(WEIGHTS),
                "prior": draw.choice([None, None, "pagerank", "in-degree", "host-rank", "stars"]),
                "where": draw.choice([None, None, "stars > 2", "host = 'h1.site1.example'"]),
                "rm3": draw.random() < 0.2,
            }
            search = partial(opened.search, text(draw, 7, 1), model=model, **options)
            every = search(None)
            assert [search(k) for k in (1, 3, 20)] == [every[:k] for k in (1, 3, 20)]


@pytest.mark.parametrize("options", [{}, {"prior": "pagerank"}, {"where": "id <> 'd1'"}])
def test_blocks_that_cannot_matter_are_not_read(built, monkeypatch, options):
    monkeypatch.setattr(scorers, "READ_WHOLE", 50)
    corpus = corpusmill.open(built[0], settings={"search": {"b": 0, "prior_weight": 0.005}})
    read, postings = [], IndexReader.postings

    def counting(index, places):
        read.extend(place.postings for place in places)
        return postings(index, places)

    monkeypatch.setattr(IndexReader, "postings", counting)
    assert corpus.search("tea", 1, **options)[0]["id"] == "d700"
    assert 0 < sum(read) < corpus.term("tea")["df"] / 2


def test_stages_that_are_behind_still_answer_and_say_so(executor, built, tmp_path, log, caplog):
    root, before = shutil.copytree(built[0], tmp_path / "root"), corpusmill.open(built[0])
    write_files(tmp_path, {"3.jsonl": jsonl([{"id": id, "text": "quill"} for id in ("d1", "new")])})
    corpusmill.refresh(root, tmp_path / "3.jsonl", stages="idf", spark=executor)
    corpus = corpusmill.open(root, settings={"search.prior_weight": 1})
    ranks = scores(before.ranks(k=None))
    found = scores(corpus.search("quill", prior="pagerank", fields="body,anchor", model="tf"))
    rank = len(ranks) * ranks["d1"]
    assert found == pytest.approx({"d1": 1 + rank / (rank + 2), "new": 1})
    assert list(scores(corpus.search("quill", model="web"))) == ["d1", "new"]
    assert corpus.search("tea", model="cosine") == before.search("tea", model="cosine")
    assert all(f"{stage} is behind" in caplog.text for stage in ("pagerank", "anchors", "norms"))


@pytest.mark.parametrize("model", CLASSIC_MODELS)
def test_an_explanation_sums_to_the_score(built, corpus, model):
    options = {"model": model, "prior": "pagerank", "fields": WEIGHTS[3], "explain": True}
    hits = corpus.search("tea w1 w1 w40", **options)
    assert len(hits) == 10
    for hit in hits:
        assert sum(part["score"] for part in hit["explanation"]) == pytest.approx(hit["score"])
        for part in hit["explanation"][:-1]:
            fields = built[1].terms[hit["id"]].items()
            counts = {field: terms.count((part["part"], False)) for field, terms in fields}
            assert part["tf"] == {field: tf for field, tf in counts.items() if tf}


def test_related_is_the_cosine_of_documents(built, corpus):
    vectors = {id: built[1].vector(counts) for id, counts in built[1].counts.items()}
    own = vectors.pop("d22")
    expected = {
        id: cosine(own, other) for id, other in vectors.items() if own.keys() & other.keys()
    }
    assert scores(corpus.related("d22", 5000)) == pytest.approx(expected)
    assert corpus.related("d22", 3) == corpus.related("d22", 5000)[:3]
    with pytest.raises(corpusmill.InputError, match="no document with the id 'd3'"):
        corpus.related("d3")


def boolean(draw, plain, depth, field=None):
    """A random query, and the ids that satisfy it."""
    kind = draw.choice(["AND", "OR", "", "NOT", "not", "field", "leaf"]) if depth else "leaf"
    if kind == "field":
        name = draw.choice(plain.own)
        query, ids = boolean(draw, plain, depth - 1, name)
        return f"{name}:({query})", ids
    if kind == "leaf":
        one, other, n = text(draw, 3, 1), text(draw, 2, 1), draw.randint(1, 3)
        word = draw.choice(WORDS)
        prefix = word[: draw.randint(2, 7)]
        starting = {t for w in WORDS if w.startswith(prefix) for t in analyzed(w)}
        query, test = draw.choice(
            [
                (word, partial(has_phrase, analyzed(word), 0)),
                (f'"{one}"', partial(has_phrase, analyzed(one), 0)),
                (f'"{one}"~{n}', partial(has_phrase, analyzed(one), n)),
                (
                    f'"{one}" NEAR/{n} "{other}"',
                    partial(has_near, analyzed(one), analyzed(other), n),
                ),
                (f"{prefix.upper()}*", starting.intersection),
            ]
        )
        return query, plain.having(test, field)
    (left, a), (right, b) = (boolean(draw, plain, depth - 1, field) for _ in "ab")
    if kind == "not":
        return f"NOT ({left})", plain.terms.keys() - a
    return f"({left}) {kind} ({right})", {"AND": a & b, "": a & b, "OR": a | b, "NOT": a - b}[kind]


def test_boolean_queries_equal_set_evaluation(built, corpus):
    draw = random.Random(4)
    for _ in range(100):
        query, ids = boolean(draw, built[1], 3)
        assert corpus.match(query) == sorted(ids), query
        assert corpus.count(query) == len(ids)


def test_a_prefix_may_be_longer_than_the_stem(corpus):
    assert corpus.match("runni*") == corpus.match("running*") == corpus.match("run") != []
    assert corpus.match("anchor:cu*") == corpus.match("anchor:cup") != []


def test_a_boolean_query_matches_in_the_searched_fields(corpus):
    found = corpus.match('w5 OR "tea cup"', fields="title,anchor")
    assert found == corpus.match('title:(w5 OR "tea cup") OR anchor:w5')
    assert corpus.count("body:w5", fields="title") == corpus.count("body:w5") > 0


def test_many_ties_come_in_the_order_of_ids(corpus):
    assert list(scores(corpus.search("NOT unheard", 3, boolean=True))) == ["d0", "d1", "d10"]


def test_not_binds_before_and_and_that_before_or(corpus):
    assert corpus.match("w1 OR NOT w2 w3") == corpus.match("w1 OR ((NOT w2) AND w3)")
    assert corpus.match("title:w1 w2") == corpus.match("(title:w1) AND w2")


def test_a_boolean_set_is_ranked_by_its_wanted_terms(built, corpus):
    query, ranks = "anchor:cup OR w1 OR NOT tea", built[1].scores("cup w1", "tfidf")
    assert set(corpus.match("anchor:cup")) == built[1].having(
        lambda t: ("cup", False) in t, "anchor"
    )
    hits = corpus.search(query, None, boolean=True, model="tfidf")
    assert scores(hits) == pytest.approx({id: ranks.get(id, 0) for id in corpus.match(query)})
    assert corpus.search(query, 5, boolean=True, model="tfidf") == hits[:5]
    assert corpus.search("unheard", boolean=True, prior="pagerank", explain=True) == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("tea http://x.org", "character 5: there is no field 'http'"),
        ("tea && cup", "character 5: there is no word"),
        ('anchor:"tea cup"', "character 8: anchor text has no positions"),
        ("tea-c*", "character 1: a prefix must be part of one word"),
    ],
)
def test_a_boolean_query_that_the_index_cannot_answer(corpus, query, message):
    with pytest.raises(corpusmill.InputError, match=message):
        corpus.count(query)


def test_a_ranked_query_of_10000_terms_is_answered(built, corpus):
    query = "(" * 1000 + " ".join(f"w{n}" for n in range(10_000))
    hits = corpus.search(query, 5, model="tf")
    expected = built[1].scores(" ".join(WORDS[6:]), "tf")
    assert list(scores(hits)) == sorted(expected, key=lambda id: (-expected[id], id))[:5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "cosine"}, "Run: corpusmill build --out .* --stages norms"),
        ({"fields": "anchor"}, "Run: corpusmill build --out .* --stages anchors"),
        ({"model": "bm26"}, "no model 'bm26'"),
        ({"prior": "hits"}, 'prior: .*"hits".* Choose from pagerank, in-degree'),
        ({"fields": "titel=2"}, "no field 'titel'. Choose from: body, title"),
        ({"fields": "title=-1"}, "must be a number from 0"),
        ({"fields": {"title": 0}}, "at least one weight"),
        ({"fields": "title,Title"}, "named twice"),
    ],
)
def test_what_cannot_be_ranked_is_named(demo_root, options, message):
    with pytest.raises(corpusmill.InputError, match=message):
        corpusmill.open(demo_root).search("tea", **options)
