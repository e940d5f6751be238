"""Exact counts of phrases: worked out by hand, and against a plain scan."""

import json
import re
from importlib.util import find_spec

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main
from corpusmill.corpus.tables import DICTIONARY, TOKENS
from corpusmill.search import phrase_count
from corpusmill.search.phrase_candidates import candidate_rows
from tests.formats.answers import unpack_crawl
from tests.support.plain_count import PlainCount
from tests.support.roots import build_records, demo_records, read_jsonl, texts
from tests.system.processes import cli

RUNNERS = [
    {"id": "a", "text": "The runner runs fast. The runner runs fast. The runner runs fast."},
    {"id": "b", "text": "The runners running fast were cheered."},
    {"id": "c", "text": 'He met Dr. Smith in the park at noon. She said "stop" and left.'},
    {"id": "d", "text": "ha ha ha ha", "title": "ha ha only titled", "note": "ha ha"},
    {"id": "e", "text": "ha, to be or not to be"},
    {"id": "empty", "text": "", "title": "ha"},
]
LANGUAGES = [
    ("en", "The old soldiers die, and the cars of the U.S.A.'s towns care. To be or not to be."),
    ("en", "Send a résumé, any resume, to the United States or the usa. It's John’s e-mail."),
    ("en", f"A co\u00adop \u00ad has s ½ cups of {'long' * 300} tea, Tea and TEA in the autos."),
    ("de", "Die alten Häuser stehen in der Straße, die cars of the soldiers die auch."),
    ("fr", "L'école ouvre, c'est un thé, et l'on voit the cars: une côte, un côté."),
    ("tr", "IRMAK kenarında IŞIKLAR yanıyor, İnsan Ankara'da the cars."),
    ("ru", "Старые архивы хранятся на servers of the soldiers."),
    ("ar", "قرأت بالكتاب قلم وكتاب في البيت"),
    ("zh", "先编译内核，再安装 the cars 驱动程序。室内有核桃，我喜欢绿茶。"),
    ("ja", "東京都に住んでいます。京都のサーバーを食べる。"),
    ("ko", "우리는 학교에서 공부합니다. 학교 공부"),
    ("th", "เด็กไปโรงเรียนทุกวัน พ่อทำงานที่โรงงาน"),
]
SETTINGS = [
    {},
    {"index.stop_postings": False},
    {"index.stemmer": "porter", "index.stopwords": "english", "index.stop_postings": False},
    {"index.stemmer": "none", "index.stopwords": "none", "index.fold_accents": True},
    {"index.synonyms": "usa, united states\nthe, cars, autos\n绿茶, tea\n"},
    {"index.synonyms": "the, cars, autos\n", "index.stop_postings": False},
    pytest.param(
        {"index.lemmas": "en"},
        marks=pytest.mark.skipif(not find_spec("simplemma"), reason="needs the lemmas extra"),
    ),
    {"text.keep_case": True},
    {"text.tokenizer": "unicode"},
    {"text.tokenizer": "whitespace", "text.sentences": "lines"},
    {"text.tokenizer": "regex", "text.pattern": r"\w+|[^\w\s]"},
]


@pytest.fixture(scope="module")
def runners(executor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runners")
    build_records(executor, folder, RUNNERS, stages="idf,ngrams", settings={"input.fields": "note"})
    return folder / "root"


def assert_as_scanned(corpus, plain, phrases):
    for phrase in phrases:
        answer = corpus.count_phrase(phrase, places=4)
        places = answer.pop("places")
        assert answer == plain.count(phrase), phrase
        assert [(place["id"], place["position"]) for place in places] == plain.places(phrase)[:4]


def highlighted(place):
    ((start, end),) = place["highlights"]
    return place["context"][start:end]


@pytest.mark.parametrize(
    ("phrase", "count", "documents"),
    [
        ("met Dr. Smith", 1, 1),
        ("the runner runs fast", 3, 1),
        ("fast the runner runs fast", 2, 1),  # they overlap, and cross the ends of sentences
        ("runners run", 0, 0),
        ("fast", 4, 2),
        ("ha ha", 3, 1),
        ("ha ha ha ha ha", 0, 0),  # not on into the title
        ("cheered he met", 0, 0),  # nor into the next document
        ("only titled", 0, 0),
        ("to be", 2, 1),
        ('be OR (NOT "to*', 1, 1),
        ("the unheard runner", 0, 0),
    ],
)
def test_counts_worked_out_by_hand(runners, phrase, count, documents):
    assert corpusmill.open(runners).count_phrase(phrase) == {"count": count, "documents": documents}


@pytest.mark.parametrize("settings", SETTINGS, ids=lambda settings: ",".join(settings))
def test_every_analysis_gives_the_counts_of_a_scan(root, write, settings):
    if "index.synonyms" in settings:
        settings = settings | {"index.synonyms": write("synonyms.txt", settings["index.synonyms"])}
    records = [
        {"id": str(number), "lang": language, "text": text, "title": text[:20]}
        for number, (language, text) in enumerate(LANGUAGES)
    ]
    root.build({"a.jsonl": records}, "idf", settings=settings | {"input.language_field": "lang"})
    corpus = root.open()
    plain = PlainCount.of(corpus)
    every_word = sorted({word for _, text in LANGUAGES for word in plain.words(text)})
    assert_as_scanned(corpus, plain, every_word + plain.seeded_phrases(60))
    for id, (_, text) in enumerate(LANGUAGES):
        (place,) = corpus.count_phrase(text, places=9)["places"]
        assert (place["id"], plain.words(highlighted(place))) == (str(id), plain.words(text))


@pytest.mark.parametrize("longest_gap", [0, 1 << 15])
def test_matches_cross_row_groups_in_several_segments(root, monkeypatch, longest_gap):
    monkeypatch.setitem(vars(TOKENS), "group_rows", 64)
    monkeypatch.setitem(vars(DICTIONARY), "group_rows", 32)
    monkeypatch.setattr(phrase_count, "_LONGEST_GAP_TOKENS", longest_gap)
    records = demo_records()
    root.build({"a.jsonl": records[::2]}, "idf")
    root.refresh({"b.jsonl": records[1::2]}, stages="idf")
    corpus = root.open()
    assert len(set(corpus.table("tokens")["segment"].to_pylist())) == 2
    plain = PlainCount({record["id"]: record["text"] for record in records})
    assert_as_scanned(corpus, plain, plain.seeded_phrases(200))


def test_the_index_narrows_to_documents_with_the_rare_words(runners):
    index = corpusmill.open(runners)._root.searcher.index
    ((_, _, rows),) = candidate_rows(index, ["the", "fast", "cheered"])
    assert index.stored_fields(("id",), rows.tolist()) == [["b"]]


@pytest.mark.parametrize("stop_postings", [True, False])
def test_only_live_documents_count(root, stop_postings):
    """Without postings for the phrase, no list tells which rows are live."""

    def ids(corpus):
        return [place["id"] for place in corpus.count_phrase("to be", places=9)["places"]]

    records = texts(*(f"To be number {number}." for number in range(5)))
    root.build({"a.jsonl": records}, "idf", settings={"index.stop_postings": stop_postings})
    assert ids(root.open()) == list("01234")
    newer = [{"id": "1", "text": "No longer."}, {"id": "5", "text": "Yet to be."}]
    root.refresh({"b.jsonl": newer}, delete=["2"], stages="idf")
    assert ids(root.open()) == list("0345")
    root.refresh(block=["3"], stages="idf")
    assert ids(root.open()) == list("045")
    assert ids(corpusmill.open(root.path, snapshot=1)) == list("0124")
    root.refresh(compact=True, stages="idf")
    assert ids(root.open()) == list("045")


def test_an_index_that_is_behind_counts_its_own_documents_and_words(root, log, caplog):
    root.build({"a.jsonl": texts("Green tea.", "More green tea.")}, "idf")
    newer = {"b.jsonl": [{"id": "new", "text": "Green tea, Green tea"}]}
    root.refresh(newer, block=["0"], stages="tokenize", settings={"text.keep_case": True})
    assert root.open().count_phrase("Green tea") == {"count": 1, "documents": 1}
    assert "idf is behind" in caplog.text
    root.refresh(stages="idf")
    assert root.open().count_phrase("Green tea") == {"count": 2, "documents": 1}


def test_a_phrase_may_be_longer_than_all_the_text(root):
    root.build({"a.jsonl": texts("ha ha")}, "idf")
    assert root.open().count_phrase("ha " * 4) == {"count": 0, "documents": 0}


def test_a_root_without_words_counts_none(root):
    root.build({"a.jsonl": texts("...")}, "idf", settings={"index.stop_postings": False})
    for phrase in ("tea", "the"):
        assert root.open().count_phrase(phrase) == {"count": 0, "documents": 0}


@pytest.mark.parametrize("snapshot", [1, 2])
def test_a_migrated_root_gives_the_counts_of_a_scan(tmp_path, snapshot):
    root = unpack_crawl(tmp_path)
    corpusmill.migrate(root)
    corpus = corpusmill.open(root, snapshot=snapshot)
    plain = PlainCount.of(corpus)
    assert_as_scanned(corpus, plain, plain.seeded_phrases(100))


def test_places_show_the_documents_own_spelling(root):
    long = "One two three four five six seven eight nine ten. Grüne\n\nSTRAßE, " + "and on " * 9
    root.build({"a.jsonl": texts(long, "(grüne-Straße)")}, "idf")
    first, second = root.open().count_phrase("grüne strasse", places=2)["places"]
    assert first == {
        "id": "0",
        "position": 10,
        "context": "…four five six seven eight nine ten. Grüne STRAßE, "
        + "and on " * 4
        + "and on…",
        "highlights": [[37, 49]],
    }
    assert (second["context"], highlighted(second)) == ("(grüne-Straße)", "grüne-Straße")


def test_bad_arguments_are_refused(runners):
    with pytest.raises(corpusmill.InputError, match="holds no word"):
        corpusmill.open(runners).count_phrase(" ?! ")
    with pytest.raises(corpusmill.InputError, match="places must be at least 1"):
        corpusmill.open(runners).count_phrase("ha", places=0)


def test_the_command_prints_counts_and_places(runners, log):
    def printed(*options):
        return CliRunner().invoke(main, ["count", str(runners), "Ha ha", *options]).stdout

    assert json.loads(printed("--json")) == {"count": 3, "documents": 1}
    assert printed("--places", "2").splitlines() == [
        "count  documents",
        "    3          1",
        *("d, word 0", "    ha ha ha ha", "d, word 1", "    ha ha ha ha"),
    ]


def test_counting_needs_no_java_and_no_heavy_import(runners, no_java):
    traced = no_java | {"PYTHONPROFILEIMPORTTIME": 1}
    done = cli("count", runners, "met Dr. Smith", "--places", 1, env=traced)
    assert "He met Dr. Smith in the park" in done.stdout
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert imported & {"pyarrow", "pyspark", "numba", "pandas"} == {"pyarrow"}


@pytest.mark.parametrize(
    ("words", "options", "points"),
    [
        ("the runner runs fast", {}, True),
        ("met Dr. Smith", {}, True),
        ("the runner", {}, False),
        ("the unheard", {}, False),
        ("runner runs fast", {"end": True}, False),
    ],
)
def test_ngram_points_here_if_it_may_miss_matches(runners, log, caplog, words, options, points):
    corpusmill.open(runners).ngram(words, **options)
    assert (f"corpusmill count {runners} '{words}'" in caplog.text) == points


def test_ngram_points_here_if_rare_ones_are_not_stored(root, log, caplog):
    root.build({"a.jsonl": texts("tea tea cup")}, "ngrams", settings={"ngrams.min_count": 2})
    assert root.open().ngram("cup")["count"] == 0
    assert "ngrams.min_count is 2" in caplog.text
    assert f"corpusmill count {root.path} cup" in caplog.text


@pytest.mark.long
def test_a_thousand_phrases_of_wikipedia_have_the_counts_of_a_scan(executor, data, tmp_path):
    corpusmill.build(data / "enwiki", tmp_path / "root", stages="idf", spark=executor)
    records = (record for file in (data / "enwiki").iterdir() for record in read_jsonl(file))
    plain = PlainCount({str(record["id"]): record["text"] for record in records})
    corpus = corpusmill.open(tmp_path / "root")
    for phrase in plain.seeded_phrases(1000):
        assert corpus.count_phrase(phrase) == plain.count(phrase), phrase
