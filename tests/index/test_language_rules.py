"""Each language's rules give the forms of a word one term."""

import pyarrow as pa
import pytest

from corpusmill.index import term_codes
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.language_rules import rules_of
from corpusmill.index.settings import IndexSettings
from corpusmill.index.stop_words import STOP_WORDS
from corpusmill.index.word_lists import word_lists
from corpusmill.text.settings import TextSettings


def terms(language, text, **settings):
    chosen = TextSettings(), IndexSettings(**settings)
    return Analyzer.with_lists(*chosen, word_lists(*chosen)).in_language(language).analyze(text)


@pytest.mark.parametrize(
    ("language", "forms", "another"),
    [
        ("en", "garden gardens gardening", "guard"),
        ("de", "Haus Häuser Hauses", "Hase"),
        ("fr", "école écoles l'école d’école qu'école", "colle"),
        ("it", "amico amici l'amico dell'amico", "amido"),
        ("es", "ciudad ciudades", "cuidado"),
        ("ru", "архив архивы архивов архиве", "архитектор"),
        ("uk", "книга книги книгу", "князь"),
        ("tr", "kitap kitabı kitaplar kitaplarında KİTAPLARI", "katip"),
        ("tr", "insan insanı insanın insanlar İnsanlardan", "inşaat"),
        ("tr", "şehir şehri şehirde şehirler", "şeker"),
        ("tr", "Ankara Ankara'da Ankara’nın", "anka"),
        ("ar", "مدرسة المدرسة والمدرسة بالمدرسة للمدرسة مدرستها المَدْرَسَة", "درس"),
        ("ar", "إنسان الإنسان الانسان", "نسيان"),
        ("fa", "کتاب كتاب کتاب\u200cها", "کباب"),
        ("he", "תלמיד תלמידים תַּלְמִיד", "תלמוד"),
        ("ko", "학교 학교가 학교를 학교에서는 학교들의", "학생"),
        ("ko", "법 법을 법은 법으로", "밥"),
        ("ja", "サーバ サーバー", "サーブ"),
        ("unknown", "authentification l'authentification", "author"),
        ("unknown", "книга книги", "князь"),
        ("ru", "server servers", "serve"),
        ("zh", "server servers", "serve"),
    ],
)
def test_forms_of_a_word(language, forms, another):
    (term,) = set(terms(language, forms))
    assert terms(language, another) != [term]


def test_a_noun_that_ends_like_a_particle_is_kept():
    assert terms("ko", "마을 국가") == [("마을", False), ("국가", False)]


def test_a_language_without_rules_keeps_its_words():
    assert terms("sw", "a running dogs") == [("a", False), ("running", False), ("dogs", False)]


def test_stop_words_are_those_of_the_language():
    def stop(language):
        return [term for term, is_stop in terms(language, "die the les") if is_stop]

    assert [stop(language) for language in ("de", "en", "fr")] == [["die"], ["the"], ["les"]]


@pytest.mark.parametrize("language", STOP_WORDS)
def test_every_listed_stop_word_is_one(language):
    assert all(stop for _, stop in terms(language, STOP_WORDS[language]))
    assert rules_of(language).stem(["test"])


def test_a_named_stemmer_holds_for_every_language():
    found = terms("fr", "les l'école книги running", stemmer="english", stopwords="english")
    assert found == [("les", False), ("l'école", False), ("книги", False), ("run", False)]


@pytest.mark.parametrize(
    "settings",
    [{}, {"fold_accents": True}, {"stemmer": "porter"}, {"stemmer": "porter", "stopwords": "none"}],
)
def test_the_quick_term_of_a_token_is_its_term(settings):
    tokens = ["the", "die", "s", "running", "l'eau", "été", "x1", "u.s.a", "kitaplar", "Cars"]
    tokens += ["1990", "1990s", "a_b", "x²", "it's"]
    base = Analyzer(TextSettings(), IndexSettings(**settings), frozenset(["die"]))
    for analyzer in map(base.in_language, [*STOP_WORDS, "unknown", "sw", "zh"]):
        by_every_step = list(zip(*analyzer.terms(tokens), strict=True))
        assert list(map(analyzer.term_of, tokens)) == analyzer.term_list(tokens) == by_every_step


@pytest.mark.parametrize(
    "settings",
    [{}, {"fold_accents": True}, {"stemmer": "porter"}, {"stemmer": "porter", "stopwords": "none"}],
)
def test_a_segment_gives_plain_words_the_terms_that_a_query_does(settings):
    tokens = ["the", "été", "die", "s", "eau", "running", "x1", "1990s", "kitaplar", "Cars", "a_b"]
    base = Analyzer(TextSettings(), IndexSettings(**settings), frozenset(["die", "l'eau"]))
    for analyzer in map(base.in_language, [*STOP_WORDS, "unknown", "sw", "zh"]):
        coded = term_codes.TermCoder(with_keys=True).codes({analyzer: pa.array(tokens)})
        found = [(coded.terms[at].as_py(), coded.stop[at]) for at in coded.term_of_code]
        assert found == analyzer.term_list(tokens) == list(map(analyzer.term_of, tokens))


def test_a_users_stop_words_are_spelt_as_the_text_is(tmp_path):
    (tmp_path / "stop.txt").write_text("إلى\n", "utf-8")
    found = terms("ar", "إلى الى في", stopwords=str(tmp_path / "stop.txt"))
    assert [stop for _, stop in found] == [True, True, False]


@pytest.mark.parametrize("words_kept", [0, 8, 1000])
def test_terms_and_keys_do_not_depend_on_batches_or_earlier_words(monkeypatch, words_kept):
    base = Analyzer(TextSettings(), IndexSettings(), frozenset())
    listed = pa.array(["cafés", "the", "北京", "die", "häuser", "cars", "京"])
    words = {base.in_language("en"): listed, base.in_language("de"): listed[2:]}
    whole = vars(term_codes.TermCoder(with_keys=True).codes(words))
    monkeypatch.setattr(term_codes, "_WORDS_AT_ONCE", 2)
    monkeypatch.setattr(term_codes, "_WORDS_KEPT", words_kept)
    coder = term_codes.TermCoder(with_keys=True)
    for start in (4, 0, 2):
        coder.codes({analyzer: own[start:] for analyzer, own in words.items()})
    for name, column in vars(coder.codes(words)).items():
        assert list(column) == list(whole[name]) != []
