"""Narrowing a search by fields and by host, and showing stored fields."""

from collections import Counter

import pytest

import corpusmill
from tests.support.roots import build_records, jsonl, scores, write_files

RECORDS = [
    {"id": "https://WWW.Shop.co.uk/a", "date": "2024-05-01", "Price": 3, "tags": ["x"], "odd": 1},
    {"id": "b", "url": "http://blog.shop.co.uk:81/", "date": "2023-01-02", "odd": {"deep": True}},
    {"id": "c", "Price": 0.5, "about": {"source": "it's"}},
]


@pytest.fixture(scope="module")
def shop(executor, tmp_path_factory):
    records = [record | {"text": "tea"} for record in RECORDS]
    return build_records(executor, tmp_path_factory.mktemp("shop"), records, stages="idf")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("host = 'www.shop.co.uk'", [0]),
        ("domain = 'shop.co.uk'", [0, 1]),
        ("host IS NULL", [2]),
        ("date >= '2024-01-01'", [0]),
        ("PRICE < 1 OR 'x' IN tags -- a comment", [0, 2]),
        ("about.source = 'it''s'", [2]),
        ("language = 'unknown' AND text LIKE 't%'", [0, 1, 2]),
        ("false", []),
    ],
)
def test_a_condition_on_fields(shop, where, expected):
    ids = sorted(RECORDS[at]["id"] for at in expected)
    assert list(scores(shop.search("tea", where=where))) == ids
    assert shop.match("NOT cup", where=where) == ids
    assert shop.count("NOT cup", where=where) == shop.count("tea", where=where) == len(ids)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("hots = 'a'", r'"hots" not found.*: id, title, .*Price.* host, domain'),
        ("price", "not true or false"),
        ("price >", "syntax error"),
        (" ", "where: it is empty"),
        (True, "where must be a string"),
        ("true) FROM documents --", "where: "),
        ("id IN (SELECT content FROM read_text('x'))", "a subquery"),
        ("random() < 0.5", "random does not follow from one document"),
    ],
)
def test_a_mistake_is_named_even_if_nothing_matches(shop, where, message):
    with pytest.raises(corpusmill.InputError, match=message):
        shop.search("unheard", where=where)


@pytest.mark.parametrize("model", ["bm25", "web"])
def test_a_condition_changes_no_score_and_comes_before_the_cut(corpus, model):
    every = corpus.search("w2 cup", None, model=model, prior="stars", columns="stars")
    wanted = [hit for hit in every if hit["fields"]["stars"] == 1]
    options = {"model": model, "prior": "stars", "columns": ["stars"], "where": "stars = 1"}
    assert corpus.search("w2 cup", 10, **options) == wanted[:10] != every[:10]


def test_what_is_deleted_or_blocked_meets_no_expression(executor, tmp_path):
    records = [
        {"id": id, "text": f"tea {id}", "n": n}
        for id, n in zip("abc", ["1", "x", "y"], strict=True)
    ]
    build_records(executor, tmp_path, records, stages="idf")
    write_files(
        tmp_path, {"b.txt": "b", "c.txt": "c", "2.jsonl": jsonl([{"id": "d", "text": "tea"}])}
    )
    root = tmp_path / "root"
    corpusmill.refresh(root, tmp_path / "2.jsonl", delete=tmp_path / "b.txt", spark=executor)
    corpusmill.refresh(root, block=tmp_path / "c.txt", spark=executor)
    for snapshot in (2, None):
        hits = corpusmill.open(root, snapshot=snapshot).search("tea", where="n::INT = 1")
        assert list(scores(hits)) == ["a"]


def test_hits_carry_stored_fields_as_json_has_them(shop):
    hits = shop.search("tea", columns="date; price,odd, host,tags")
    assert [hit["fields"] for hit in hits] == [
        {
            "date": "2023-01-02T00:00:00+00:00",
            "Price": None,
            "odd": {"deep": True},
            "host": "blog.shop.co.uk",
            "tags": None,
        },
        {"date": None, "Price": 0.5, "odd": None, "host": None, "tags": None},
        {
            "date": "2024-05-01T00:00:00+00:00",
            "Price": 3,
            "odd": 1,
            "host": "www.shop.co.uk",
            "tags": ["x"],
        },
    ]
    assert "fields" not in shop.search("tea")[0]
    with pytest.raises(corpusmill.InputError, match=r"no column 'prize'\. Choose from: id, title"):
        shop.search("unheard", columns="prize")


def test_a_field_of_the_records_named_host_comes_first(executor, tmp_path):
    records = [{"id": "https://a.example/", "text": "tea", "Host": "Ann"}]
    corpus = build_records(executor, tmp_path, records, stages="idf")
    (hit,) = corpus.search("tea", where="host = 'Ann'", columns="host,domain")
    assert hit["fields"] == {"Host": "Ann", "domain": "a.example"}


@pytest.mark.parametrize("model", ["bm25", "web"])
@pytest.mark.parametrize(("where", "most"), [(None, 1), ("host IS NOT NULL", 1), ("stars > 8", 3)])
def test_so_many_hits_for_each_host(corpus, model, where, most):
    options = {"model": model, "where": where, "columns": "host"}
    seen, expected = Counter(), []
    for hit in corpus.search("tea w4", None, **options):
        host = hit["fields"]["host"]
        seen[host] += 1
        if host is None or seen[host] <= most:
            expected.append(hit)
    for k in (1, 15, 40, None):
        assert corpus.search("tea w4", k, per_host=most, **options) == expected[:k]
    for wrong in (0, "2"):
        with pytest.raises(corpusmill.InputError, match="per_host must be"):
            corpus.search("tea", per_host=wrong)


def test_www_makes_no_other_host(executor, tmp_path):
    hosts = ["a.example", "b.a.example", "www.a.example"]
    records = [{"id": f"https://{host}/", "text": "tea"} for host in hosts]
    hits = build_records(executor, tmp_path, records, stages="idf").search("tea", per_host=1)
    assert list(scores(hits)) == [record["id"] for record in records[:2]]
