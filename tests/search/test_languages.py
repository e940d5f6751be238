"""One index for documents in many languages, asked without naming one."""

import random

import pytest

import corpusmill
from corpusmill.errors import InputError
from corpusmill.search import scorers
from tests.support.roots import build_records, jsonl, scores, write_files
from tests.system.processes import cli_json

DECLARED = {"input.language_field": "lang"}
TEXTS = {
    "en-car": "The cars of the town are parked by the old houses.",
    "en-care": "Nobody cares that old soldiers die.",
    "en-resume": "We resume the work tomorrow.",
    "en-résumé": "Send a résumé, any résumé.",
    "de-haus": "Die alten Häuser stehen für die Ewigkeit.",
    "de-the": "Die Gruppe The Doors spielt.",
    "es-caro": "El libro es caro.",
    "es-papa": "Compra una papa grande en el mercado.",
    "es-papá": "Visita a su papá viejo en el mercado.",
    "fr-école": "L'école ouvre avec générosité.",
    "fr-côte": "Voici une côte.",
    "fr-côté": "Voici un côté.",
    "fr-thé": "Un thé vert.",
    "vi-má": "Má tôi nấu cơm.",
    "vi-mà": "Nhưng mà khó.",
    "ru-архив": "Старые архивы хранятся на servers.",
    "tr-ışık": "IRMAK kenarında IŞIKLAR yanıyor.",
    "ar-bare": "كتاب جديد",
    "ar-article": "قرأت بالكتاب",
    "ar-clitic": "قلم وكتاب",
    "he-bare": "זה ספר טוב",
    "he-clitic": "הם עברו לבית של צה״ל",
    "fa-read": "من روزنامه می\u200cخوانم",
    "ja-eat": "昨日すしを食べました。",
    "zh-line": "这条线很长，可以在线查看。",
    "zh-thread": "红色的线",
    "ko-학교": "우리는 학교에서 공부합니다.",
    "ko-compound": "고등학교를 졸업했다.",
    "zh-kernel": "先编译内核，再安装驱动程序。",
    "zh-inside": "室内有核桃。",
    "zh-tea": "我喜欢绿茶。",
    "ja-tokyo": "東京都に住んでいます。",
    "ja-kyoto": "京都のお寺をゆっくり見て歩くのが大好きです。",
    "th-school": "เด็กไปโรงเรียนทุกวัน",
    "th-factory": "พ่อทำงานที่โรงงาน",
    "km-rights": "យើងគោរពសិទ្ធិមនុស្ស",
}


def records(texts):
    return [{"id": id, "lang": id[:2], "text": text} for id, text in texts.items()]


@pytest.fixture(scope="module")
def root(executor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("languages")
    linked = records(TEXTS)
    linked[0]["links"] = [{"target": "de-the", "anchor": "Lieder"}]
    build_records(executor, folder, linked, settings=DECLARED, stages="norms,anchors")
    return folder / "root"


@pytest.fixture(scope="module")
def corpus(root):
    return corpusmill.open(root)


def ranked(corpus, query, **options):
    return " ".join(hit["id"] for hit in corpus.search(query, None, **options))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Haus", "de-haus"),
        ("house", "en-car"),
        ("архив", "ru-архив"),
        ("server", "ru-архив"),
        ("école", "fr-école"),
        ("ecoles", "fr-école"),
        ("generosite", "fr-école"),
        ("ışık", "tr-ışık"),
        ("isik", "tr-ışık"),
        ("ırmak", "tr-ışık"),
        ("fur", "de-haus"),
        ("הספר", "he-bare"),
        ("הבית", "he-clitic"),
        ('צה"ל', "he-clitic"),
        ("بقلم", "ar-clitic"),
        ("میخوانم", "fa-read"),
        ("食べる", "ja-eat"),
        ("在线", "zh-line"),
        ("학교", "ko-학교 ko-compound"),
        ("학교가", "ko-학교 ko-compound"),
        ("공부", "ko-학교"),
        ("内核", "zh-kernel"),
        ("内核编译", "zh-kernel"),
        ("怎样在新电脑上编译内核", "zh-kernel"),
        ("茶", "zh-tea"),
        ("โรงเรียน", "th-school"),
        ("សិទ្ធិ", "km-rights"),
    ],
)
def test_a_bare_word_is_found_in_its_forms(corpus, query, expected):
    assert ranked(corpus, query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("resume", "en-resume en-résumé"),
        ("résumé", "en-résumé en-resume"),
        ("papa", "es-papa es-papá"),
        ("papá", "es-papá es-papa"),
        ("côte", "fr-côte fr-côté"),
        ("côté", "fr-côté fr-côte"),
        ("má", "vi-má"),
        ("thé", "fr-thé de-the"),
        ("كتاب", "ar-article ar-bare ar-clitic"),
        ("京都", "ja-kyoto ja-tokyo"),
    ],
)
def test_the_exact_spelling_ranks_first(corpus, query, expected):
    assert ranked(corpus, query) == expected


def test_a_stem_matches_only_in_its_language(corpus):
    """Spanish makes `car` of `cares` and of `caro`, as English does of `cars`."""
    assert set(ranked(corpus, "cares").split()) == {"en-care", "es-caro"}
    assert corpus.match("cares NEAR/9 old") == ["en-care"]
    assert corpus.match("cares*") == ["en-care", "es-caro"]


def test_a_word_that_is_mostly_a_stop_word_is_one_everywhere(corpus):
    assert ranked(corpus, "die Ewigkeit") == "de-haus"
    assert set(ranked(corpus, "die").split()) == {"de-haus", "de-the", "en-care"}


def test_another_is_one_only_in_its_language(executor, tmp_path):
    texts = {"en-1": "Heroes die.", "en-2": "Habits die hard.", "de-1": "Die Habits der Nonnen."}
    corpus = build_records(executor, tmp_path, records(texts), settings=DECLARED, stages="idf")
    parts = {h["id"]: len(h["explanation"]) for h in corpus.search("habits die", explain=True)}
    assert parts == {"en-2": 2, "en-1": 1, "de-1": 1}


def test_a_boolean_query_needs_postings_in_every_language(executor, tmp_path):
    settings = DECLARED | {"index.stop_postings": False}
    corpus = build_records(executor, tmp_path, records(TEXTS), settings=settings, stages="idf")
    with pytest.raises(InputError, match="no postings for stop words in de"):
        corpus.match("die AND Haus")
    assert corpus.match("die", language="en") == ["en-care"]


def test_explanations_add_up_and_name_the_documents_own_term(corpus):
    hits = corpus.search("cares papa", explain=True)
    parts = {hit["id"]: hit["explanation"] for hit in hits}
    assert scores(hits) == pytest.approx({id: part["score"] for id, (part,) in parts.items()})
    assert (parts["en-care"][0]["part"], parts["es-caro"][0]["part"]) == ("care", "car")
    assert [id for id, (part,) in parts.items() if part.get("inexact")] == ["es-papá"]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"alte Haus"', ["de-haus"]),
        ('"Haus alte"', []),
        ('"ecole ouvre"', ["fr-école"]),
        ('"编译内核"', ["zh-kernel"]),
        ('"内核编译"', []),
        ('"学校 공부"', []),
        ('"학교에서 공부"', ["ko-학교"]),
        ("京都 NOT 東京", ["ja-kyoto"]),
        ("编译 NEAR/4 安装", ["zh-kernel"]),
        ("编译 NEAR/3 安装", []),
        ("โรง*", ["th-factory", "th-school"]),
        ("genero*", ["fr-école"]),
        ("anchor:Lied", ["de-the"]),
    ],
)
def test_boolean_queries(corpus, query, expected):
    assert corpus.match(query) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Haus", ["Häuser"]),
        ("ecole", ["L'école"]),
        ("如何编译内核", ["编译内核"]),
        ("공부", ["공부"]),
        ("학교에서공부", ["학교에서 공부"]),
        ("โรงเรียน", ["โรงเรียน"]),
    ],
)
def test_snippets(corpus, query, expected):
    (hit,) = corpus.search(query, snippets=True)
    assert [hit["snippet"][start:end] for start, end in hit["highlights"]] == expected


def test_a_language_narrows(root, corpus):
    assert ranked(corpus, "cares", language="Spanish") == "es-caro"
    assert ranked(corpus, "cares", language="nl") == ""
    assert corpus.match("NOT Haus", language="de,ru") == ["de-the", "ru-архив"]
    assert corpus.count("NOT Haus", language="de") == 1
    assert ranked(corpusmill.open(root, settings={"search.languages": "en"}), "cares") == "en-care"
    with pytest.raises(InputError, match="'nowhere' is no language"):
        corpus.search("cares", language="nowhere")


def test_a_language_narrows_an_index_with_one_stemmer(executor, tmp_path):
    settings = DECLARED | {"index.stemmer": "english", "index.stopwords": "english"}
    corpus = build_records(executor, tmp_path, records(TEXTS), settings=settings, stages="idf")
    assert ranked(corpus, "die", language="en", snippets=True, explain=True) == "en-care"
    assert corpus.match("NOT die", language="de") == []


def test_statistics_have_terms_and_no_keys(corpus):
    assert corpus.term("Häuser") == corpus.term("Haus", language="de")
    assert corpus.term("Häuser")["term"] == "haus"
    assert {row["term"] for row in corpus.keywords("zh-tea")} == {"我", "喜欢", "绿茶"}
    assert "die" not in {row["term"] for row in corpus.keywords("de-haus")}
    assert corpus.related("es-papa")[0]["id"] == "es-papá"
    for view in ("idf", "postings"):
        assert not len(corpus.sql(f"SELECT * FROM {view} WHERE contains(term, ' ')"))


@pytest.mark.slow
def test_the_commands(root):
    assert [hit["id"] for hit in cli_json("search", root, "cares", "--language", "es")] == [
        "es-caro"
    ]
    shown = cli_json(
        "analyze", "Die Kinder spielen jeden Nachmittag in den alten Häusern der Stadt"
    )
    assert (shown["language"], shown["tokens"][-3]["term"]) == ("de", "haus")
    assert cli_json("analyze", "Häuser", "--language", "de")["tokens"][0]["term"] == "haus"


WORDS = "cafe café cafés car cares caro die the für haus häuser papa papá 内核 内 核 学校"


def drawn(draw, numbers):
    return [
        {
            "id": f"d{number}",
            "lang": draw.choice(["en"] * 6 + ["de", "es", "zh", ""]),
            "text": " ".join(draw.choices(WORDS.split(), k=draw.randrange(1, 9))),
        }
        for number in numbers
    ]


@pytest.fixture(scope="module")
def refreshed_and_rebuilt(executor, tmp_path_factory):
    draw, folder = random.Random(5), tmp_path_factory.mktemp("mixed")
    first, second = drawn(draw, range(1500)), drawn(draw, range(1400, 1600))
    first[0] |= {"lang": "fr", "text": "càfé"}  # its language and its spelling go with it
    build_records(executor, folder, first, settings=DECLARED, stages="idf")
    write_files(folder, {"2.jsonl": jsonl(second), "ids.txt": "d0\n"})
    corpusmill.refresh(
        folder / "root", folder / "2.jsonl", delete=folder / "ids.txt", spark=executor
    )
    build_records(
        executor, folder / "again", first[1:1400] + second, settings=DECLARED, stages="idf"
    )
    return folder / "root", folder / "again" / "root"


def queries(count):
    draw = random.Random(6)
    return [" ".join(draw.sample(WORDS.split(), draw.randrange(1, 4))) for _ in range(count)]


def test_a_refresh_answers_as_a_rebuild(refreshed_and_rebuilt):
    refreshed, rebuilt = map(corpusmill.open, refreshed_and_rebuilt)
    for query in queries(30):
        assert refreshed.search(query, 40, explain=True) == rebuilt.search(query, 40, explain=True)


def test_skipping_blocks_keeps_every_match_and_the_best(refreshed_and_rebuilt, monkeypatch):
    whole = corpusmill.open(refreshed_and_rebuilt[0])
    expected = {query: whole.search(query, None) for query in [*queries(30), *WORDS.split()]}
    monkeypatch.setattr(scorers, "READ_WHOLE", 50)
    skipping = corpusmill.open(refreshed_and_rebuilt[0])
    for query, hits in expected.items():
        every = skipping.search(query, None)
        assert scores(every).keys() == scores(hits).keys()
        assert [skipping.search(query, k) for k in (1, 20)] == [every[:1], every[:20]]
        if " " not in query:  # the stored df may differ from the counted one, but not the order
            assert list(scores(every)) == list(scores(hits))
