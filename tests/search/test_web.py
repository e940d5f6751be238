"""The model `web`."""

import random

import pytest

import corpusmill
from corpusmill.search import ranking, scorers
from corpusmill.search.web import nearness
from tests.search.random_corpus import text
from tests.support.crawls import response
from tests.support.plain_web import Page, PlainWeb
from tests.support.roots import build_files, build_records, scores, texts, write_files

WORDS = [f"w{n}" for n in range(40)]
STAGES = "idf,pagerank,anchors"


def phrase(draw, least, most):
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    return " ".join(draw.choices(WORDS, weights, k=draw.randint(least, most)))


def as_warc(pages):
    def html(page):
        links = " ".join(f'<a href="{to}">{words}</a>' for to, words in page.links)
        return f"<title>{page.title}</title><h2>{page.headings}</h2><p>{page.body}</p>{links}"

    return b"".join(response(page.address, html(page)) for page in pages)


@pytest.fixture(scope="module")
def crawl(executor, tmp_path_factory):
    """Two nights, the second with new versions, so that a menu's links lie in both segments."""
    draw, folder = random.Random(1), tmp_path_factory.mktemp("web")
    places = [
        (f"h{n % 3}.w9", f"{draw.choice(WORDS)}/p{n}{'/' * (n % 4 == 0)}") for n in range(150)
    ]

    def page(host, path):
        targets = [places[int(len(places) * draw.random() ** 4)] for _ in range(4)]
        links = [("https://{}/{}".format(*to), phrase(draw, 1, 2)) for to in targets]
        return Page(host, path, phrase(draw, 0, 4), phrase(draw, 0, 3), phrase(draw, 1, 150), links)

    first, second = [page(*p) for p in places[:100]], [page(*p) for p in places[80:]]
    settings = {"input.html_text": "all", "search.same_language": 0}
    build_files(executor, folder, {"1.warc": as_warc(first)}, stages=STAGES, settings=settings)
    write_files(folder, {"2.warc": as_warc(second)})
    corpusmill.refresh(folder / "root", folder / "2.warc", spark=executor)
    corpus = corpusmill.open(folder / "root")
    assert corpus.status()["segments"] > 1
    assert corpusmill.verify(folder / "root", rebuild=True, spark=executor)["problems"] == []
    return folder / "root", PlainWeb(first[:80] + second, scores(corpus.ranks(k=None)))


@pytest.mark.parametrize("compiled", [False, True])
def test_it_equals_its_formula_and_the_best_equal_those_of_all(crawl, monkeypatch, compiled):
    monkeypatch.setattr(ranking, "_QUERIES_BEFORE_COMPILING", 1 if compiled else 1000)
    monkeypatch.setattr(nearness, "_TRIED_FIRST", 2)
    monkeypatch.setattr(nearness, "_DOCUMENTS_AT_ONCE", 64)
    corpus, draw = corpusmill.open(crawl[0]), random.Random(2)
    for _ in range(30):
        query = f"{phrase(draw, 1, 12)} unheard"
        every = corpus.search(query, None, model="web")
        assert scores(every) == pytest.approx(crawl[1].scores(query), rel=1e-3)
        assert [corpus.search(query, k, model="web") for k in (1, 5)] == [every[:1], every[:5]]


def test_an_explanation_has_every_part(crawl):
    hits = corpusmill.open(crawl[0]).search("w9 w0 w3", 50, model="web", explain=True)
    parts = [part for hit in hits for part in hit["explanation"] if part["score"]]
    others = {"prior:pagerank", "entry page", "nearness"}
    assert {part["part"] for part in parts} == {"w9", "w0", "w3", *others}
    fields = {field for part in parts for field in part.get("tf", ())}
    assert fields == {"title", "headings", "body", "url", "anchor"}
    for hit in hits:
        assert sum(part["score"] for part in hit["explanation"]) == pytest.approx(hit["score"])


def test_a_boolean_set_is_ranked_as_its_words_are(crawl):
    corpus = corpusmill.open(crawl[0])
    ranked, ids = scores(corpus.search("w20 w30", None, model="web")), corpus.match("w20 w30")
    found = corpus.search("w20 w30", None, model="web", boolean=True)
    assert scores(found) == {id: ranked[id] for id in ids}


def test_only_the_fields_that_are_named_are_searched(crawl):
    corpus = corpusmill.open(crawl[0])
    hits = corpus.search("h1 w0", None, model="web", fields="url", explain=True)
    assert scores(hits).keys() == {id for id in crawl[1].words if "//h1." in id or "/w0/" in id}
    assert {hit["explanation"][-1]["score"] for hit in hits} == {0}, "nearness in the body"


def test_it_skips_blocks_where_the_index_has_all_its_fields(executor, tmp_path, monkeypatch):
    draw = random.Random(3)
    records = [{"id": str(n), "title": text(draw, 3), "text": text(draw, 30)} for n in range(700)]
    whole = build_records(executor, tmp_path, records, stages="idf")
    queries = ["tea", "cup", *(text(draw, 5, 1) for _ in range(15))]
    expected = [whole.search(query, None, model="web")[:3] for query in queries]
    monkeypatch.setattr(scorers, "READ_WHOLE", 50)
    by_block = corpusmill.open(tmp_path / "root")
    assert [by_block.search(query, 3, model="web") for query in queries] == expected


def test_a_menu_counts_for_less_than_three_sites(executor, tmp_path):
    def linking(host, number, target):
        links = [{"target": target, "anchor": "tea"}]
        return {"id": f"https://{host}/{number}", "text": "other", "links": links}

    records = [{"id": id, "text": "drink"} for id in ("menu", "sites")]
    records += [linking(f"{'www.' * (n % 2)}big.example", n, "menu") for n in range(500)]
    records += [linking(f"{n}.example", n, "sites") for n in range(3)]
    corpus = build_records(executor, tmp_path, records, stages="idf,anchors")
    hits = corpus.search("tea", model="web", explain=True)
    votes = [(hit["id"], hit["explanation"][0]["tf"]["anchor"]) for hit in hits]
    assert votes == [("sites", 3), ("menu", pytest.approx(2, abs=0.01))]
    assert corpus.search("tea", fields="anchor")[0]["id"] == "menu"


def test_words_in_a_row_come_before_those_near_and_those_apart(executor, tmp_path):
    def among_others(words):
        return " ".join(words.get(at, "x") for at in range(80))

    places = [{0: "green", 60: "tea"}, {0: "tea", 9: "green"}, {0: "green", 1: "tea"}]
    places.append({50: "green", 51: "tea"})
    corpus = build_records(executor, tmp_path, texts(*map(among_others, places)), stages="idf")
    assert list(scores(corpus.search("green tea", model="web"))) == ["2", "3", "1", "0"]
    assert len(corpus.search(" ".join(["green", "tea", *WORDS] * 50), model="web")) == 4


def test_names_have_parts_and_clipped_words_a_long_form(executor, tmp_path):
    records = texts("the String class has substring", "config", *["configuration"] * 3, "3 or 11")
    corpus = build_records(executor, tmp_path, records, stages="idf")
    assert list(scores(corpus.search("String.substring", model="web"))) == ["0"]
    assert corpus.search("3.11", model="web") == corpus.search("String.substring") == []
    typed, *longer = corpus.search("config", model="web", explain=True)
    assert (typed["id"], len(longer), len(corpus.search("config"))) == ("1", 3, 1)
    assert longer[0]["score"] == pytest.approx(typed["score"] / 2)
    assert longer[0]["explanation"][0]["part"] == "config | configur"


def test_the_language_of_the_query_decides_between_translations(executor, tmp_path):
    records = [
        {"id": "de", "lang": "de", "text": "nginx Anleitung"},
        {"id": "en", "lang": "en", "text": "nginx guide"},
        {"id": "fr", "lang": "fr", "text": "nginx notice"},
        {"id": "more", "lang": "en", "text": "something else"},
        {"id": "noch", "lang": "de", "text": "etwas einrichten"},
        {"id": "unknown", "lang": "unknown", "text": "nginx xyz"},
    ]
    settings = {"input.language_field": "lang"}
    corpus = build_records(executor, tmp_path, records, stages="idf", settings=settings)
    for query, language in [("nginx einrichten", "de"), ("pour nginx", "fr"), ("the nginx", "en")]:
        found = scores(corpus.search(query, model="web", where="text LIKE 'nginx%'"))
        assert list(found)[:2] == [language, "unknown"]
        assert found[language] == found["unknown"] > list(found.values())[2]


@pytest.mark.parametrize(
    ("record", "stages", "advice"),
    [
        ({"id": "a", "links": ["b"]}, "idf", "pagerank,anchors"),
        ({"id": "a", "links": ["b"]}, "idf,pagerank", "anchors"),
        ({"id": "a", "links": ["b"]}, STAGES, None),
        ({"id": "a", "url": "https://a.example/"}, "idf", "anchors"),
        ({"id": "a"}, "idf", None),
    ],
)
def test_it_names_the_stages_that_would_help(
    executor, tmp_path, log, caplog, record, stages, advice
):
    corpus = build_records(executor, tmp_path, [record | {"text": "tea"}], stages=stages)
    caplog.clear()
    assert len(corpus.search("tea", model="web")) == len(corpus.search("tea", 1, model="web")) == 1
    assert [message.rpartition("--stages ")[2] for message in caplog.messages] == [advice] * bool(
        advice
    )


def test_a_blocked_page_is_not_found_by_its_address(executor, tmp_path):
    records = [
        {"id": f"https://a.example/{name}", "text": name[::-1]} for name in ("tea", "tea-pot", "y")
    ]
    build_records(executor, tmp_path, records, stages=STAGES)
    write_files(tmp_path, {"block.txt": records[0]["id"]})
    corpusmill.refresh(tmp_path / "root", block=tmp_path / "block.txt", spark=executor)
    for snapshot in (1, 2):
        hits = corpusmill.open(tmp_path / "root", snapshot=snapshot).search("tea", model="web")
        assert list(scores(hits)) == [records[1]["id"]]


def test_an_indexed_url_or_anchor_takes_nothing_away(executor, tmp_path):
    records = [
        {"id": "a", "url": "https://a.example/HashMap.html", "text": "x", "anchor": "given"},
        {"id": "b", "text": "y", "links": [{"target": "a", "anchor": "linked"}]},
    ]
    settings = {"input.fields": ["URL", "anchor"]}
    corpus = build_records(executor, tmp_path, records, stages=STAGES, settings=settings)
    for query in ("hashmap", "given", "linked"):
        assert list(scores(corpus.search(query, model="web"))) == ["a"]
    assert corpus.search("https", model="web") == []


def test_a_part_can_be_left_out_and_a_boolean_query_needs_a_field(crawl):
    def parts(settings, **options):
        corpus = corpusmill.open(crawl[0], settings={"search": settings})
        (hit,) = corpus.search("w0 w1", 1, model="web", explain=True, **options)
        return {part["part"] for part in hit["explanation"]}

    assert parts({"prior_weight": 0, "nearness": 0, "entry_page": 0}) == {"w0", "w1"}
    assert parts({}, prior="none") == {"w0", "w1", "nearness", "entry page"}
    with pytest.raises(corpusmill.InputError, match="cannot match in headings or url alone"):
        parts({}, fields="url", boolean=True)
