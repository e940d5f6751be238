import pytest
import Stemmer

from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.index.word_lists import word_lists
from corpusmill.text.settings import TextSettings


def analyzer(tokenizer="unicode", keep_case=False, **settings):
    text, index = TextSettings(tokenizer, keep_case=keep_case), IndexSettings(**settings)
    return Analyzer.with_lists(text, index, word_lists(text, index))


def spelled(text, **settings):
    return " ".join(term for term, _ in analyzer(**settings).analyze(text))


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("John's John’s dogs' don't o'shea", "john john dogs don't o'shea"),
        ("U.S.A. U.S.A USA the U.S.'s", "usa usa usa the us s"),
        ("U.S's т.е.", "us те"),
        ("3.1 a.org ph.d", "3.1 a.org ph.d"),
        ("co\xadoperate", "cooperate"),
    ],
)
def test_equivalent_spellings(text, terms):
    assert [term for term, _ in analyzer(stemmer="none").analyze(text)] == terms.split()


def test_a_stem_never_becomes_a_stop_word():
    assert analyzer(stemmer="porter").analyze("one on") == [("on", False), ("on", True)]


def test_stop_words_stay_unstemmed():
    found = analyzer(stemmer="porter").analyze("This was it's running")
    assert found == [("this", True), ("was", True), ("it", True), ("run", False)]


def test_no_word_is_stemmed_or_trimmed_to_nothing():
    assert analyzer("whitespace", stemmer="none").terms(["'s", "a's"])[0] == ["'s", "a"]
    assert analyzer(stemmer="porter").analyze("s") == [("s", False)]


def test_a_term_does_not_depend_on_its_neighbours():
    terms = analyzer("whitespace").terms
    tokens = ["a.b", "c.d", "'s", "'s", "x's", "the", "\xad", "ponies"]
    assert terms(tokens)[0] == [terms([token])[0][0] for token in tokens]
    assert terms([]) == ([], [])


def test_built_in_lists():
    assert len(analyzer(stopwords="english").stop_words) == 33
    assert analyzer(stopwords="none").analyze("the") == [("the", False)]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_stop_word_file(tmp_path, newline):
    lines = ["\ufeffDer", "# a comment", "", "für | for", "  z.B.  # dotted", "der"]
    path = tmp_path / "stop.txt"
    path.write_bytes(newline.join(lines).encode())
    assert analyzer(stopwords=str(path)).stop_words == {"der", "für", "zb"}


@pytest.mark.parametrize("content", ["Word;Note\nder;male\ndie;female\n", "```csv\nder,die\n```"])
def test_what_surrounds_stop_words_is_left_out(tmp_path, content):
    (path := tmp_path / "stop.csv").write_text(content)
    assert analyzer(stopwords=str(path)).stop_words == {"der", "die"}


def test_a_missing_stop_word_file_names_the_setting(tmp_path):
    with pytest.raises(InputError, match=r"absent\.txt.*index\.stopwords"):
        analyzer(stopwords=str(tmp_path / "absent.txt"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("My stop words\nder\ndie\ndas\n", "line 1: 'My stop words' is several words"),
        ("der,checked\ndie,checked\ndas,checked\n", "'checked' ends 3 lines"),
        ("# nothing\n", "holds no stop words"),
    ],
)
def test_a_stop_word_file_that_would_be_misread(tmp_path, content, message):
    (path := tmp_path / "stop.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        analyzer(stopwords=str(path))


def test_kept_case():
    found = analyzer(keep_case=True).analyze("The U.S. Apples apples NASA'S")
    assert found == [("The", True), *((t, False) for t in ("US", "Appl", "appl", "NASA"))]


def test_folded_accents():
    text = "Café cafe\u0301 Łódź Ærø ελληνικά हिंदी がぎ"
    assert (
        spelled(text, stemmer="none", fold_accents=True)
        == "cafe cafe lodz aero ελληνικα हिंदी が ぎ"
    )
    assert analyzer(fold_accents=True).analyze("thé the") == [("the", False), ("the", True)]


@pytest.mark.parametrize("name", Stemmer.algorithms())
def test_every_snowball_stemmer(name):
    tokens = ["running", "häusern", "chevaux", "книгами", "kitapları", "الكتاب", "s", "1"]
    stems = Stemmer.Stemmer(name).stemWords(tokens)
    expected = [stem or token for stem, token in zip(stems, tokens, strict=True)]
    assert analyzer(stemmer=name).terms(tokens)[0] == expected


def test_lemmas():
    assert spelled("Mice was running", lemmas="en") == "mouse was run"
    assert spelled("Häuser ging", lemmas="de") == "haus gehen"
    assert spelled("Bücher Öfen", lemmas="de", fold_accents=True) == "buch ofen"
    with pytest.raises(InputError, match=r"index\.lemmas.*'xx'"):
        analyzer(lemmas="xx")
