import pytest
from resiliparse.parse.lang import supported_langs

from corpusmill.text.languages import language_code

SPELLINGS = {
    "en": ["EN", " en-US ", "eng", "English", "__label__en", "en_GB.UTF-8", "eng,deu"],
    "de": ["deu_Latn", "ger", "GERMAN", "__label__deu_Latn"],
    "pt": ["pt_BR", "Portuguese (Brazil)"],
    "zh": ["zh-Hans", "cmn_Hani", "Chinese"],
    "he": ["iw", "heb"],
    "no": ["nb", "nob_Latn", "Norwegian"],
    "nn": ["nno"],
    "tl": ["fil", "Tagalog"],
    "el": ["Greek", "ell"],
    "ceb": ["ceb_Latn", "Cebuano"],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_every_spelling_leads_to_one_code(code):
    assert {language_code(spelling) for spelling in [code, *SPELLINGS[code]]} == {code}


@pytest.mark.parametrize("text", ["", "unknown", "und", "zxx", "xx", "NaN", "n/a", "7", "\ud800"])
def test_what_names_no_language(text):
    assert language_code(text) is None


def test_the_codes_that_the_first_release_took_are_their_own():
    assert [language_code(code) for code in supported_langs()] == supported_langs()
