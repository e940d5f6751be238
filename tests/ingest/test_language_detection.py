import base64
import gzip
import json
import random
import re
import sys
import tarfile
import unicodedata

import pyarrow as pa
import pycld2
import pytest

from corpusmill.ingest import language_detection
from corpusmill.ingest.language_detection import (
    _CODES,
    detect_language,
)
from corpusmill.ingest.prose_sample import _ROOMY_CHARACTERS, _places_apart, prose_sample
from corpusmill.text.languages import language_code
from tests.support.prose import LONG_PROSE, PROSE

CODE = """\
def merge(left, right):
    result = []
    while left and right:
        smaller_side = left if left[0] < right[0] else right
        result.append(smaller_side.pop(0))
    return result + left + right
"""
TABLE = "".join(f"{1990 + n}\t{n * 37 % 101}.5\t{n * n}\tkg\n" for n in range(300))
NO_PROSE = {
    "empty": "",
    "a word": "table",
    "code": CODE,
    "much code": CODE * 20,
    "styles": ".menu {\n  display: block;\n  border: none;\n  cursor: pointer;\n}\n" * 30,
    "numbers": TABLE,
    "addresses": "".join(f"https://example.org/news/the-weather-today/{n}\n" for n in range(50)),
    "base64": base64.encodebytes(random.Random(0).randbytes(3000)).decode(),
    "names": "Okafor, N.\nLindqvist, B.\nMoreau, J.\nTanaka, H.\nRossi, G.\nNovak, P.\nSilva, A.",
    "emoji": "🙂🎉🚢 " * 30,
    "an emoticon": "ಠ_ಠ",
    "Greek symbols": "α β γ δ",
}


def language(text, title=""):
    return detect_language(text, title).language


@pytest.mark.parametrize("code", PROSE)
def test_a_sentence_in_any_case_and_normal_form(code):
    text = PROSE[code]
    forms = [text, text.upper(), text.lower(), text.title(), unicodedata.normalize("NFD", text)]
    assert [language(form) for form in forms] == [code] * len(forms)
    assert 0.65 < detect_language(text).score < 1


@pytest.mark.parametrize(
    ("text", "code"), [("항구", "ko"), ("ふね", "ja"), ("เรือ", "th"), ("Λιμάνι", "el")]
)
def test_a_script_tells_the_language_of_one_word(text, code):
    assert language(text) == code


@pytest.mark.parametrize("kind", NO_PROSE)
def test_what_is_no_prose_is_unknown(kind):
    assert detect_language(NO_PROSE[kind]) == ("unknown", 0)


def made_up(words, seed=0):
    draw, syllables = (
        random.Random(seed),
        re.findall("..", "bacedifoguhajokilamenipoqurasotuvawexizo"),
    )
    return " ".join("".join(draw.sample(syllables, draw.randint(1, 3))) for _ in range(words))


def test_text_that_resembles_no_language_is_unknown_from_its_first_sample(monkeypatch):
    samples = []

    def noting(text, every_window=False):
        samples.append(every_window)
        return prose_sample(text, every_window)

    monkeypatch.setattr(language_detection, "prose_sample", noting)
    assert {detect_language(made_up(600, seed)) for seed in range(50)} == {("unknown", 0)}
    assert sum(samples) < 15


@pytest.mark.parametrize("place", range(7))
def test_a_passage_in_no_language_does_not_hide_the_prose_around_it(place):
    parts = [PROSE["en"] * 3] * 6
    parts.insert(place, made_up(len(parts[0]) // 5))
    assert detect_language(" ".join(parts)).language == "en"


def test_a_long_text_has_room_for_every_window():
    assert {len(_places_apart(_ROOMY_CHARACTERS + more)) for more in range(100)} == {13}


def test_russian_in_which_cld2_sees_nothing():
    text = (
        "Администратор сохранил конфигурацию каждой обнаруженной службы, чтобы восстановить "
        "аналогичные настройки на обновлённом сервере."
    )
    assert pycld2.detect(text, isPlainText=True, bestEffort=True)[2][0][1] == "un"
    assert language(text) == language(text.upper()) == "ru"


@pytest.mark.parametrize("name", ["max_open_files", "fstab(5)", "shutil.rmtree()"])
def test_a_sentence_may_mention_a_name_from_code(name):
    assert language(f"{PROSE['de']} Mehr dazu steht unter {name} und {name}.") == "de"


def test_no_code_point_raises():
    for first in range(0, sys.maxunicode + 1, 128):
        detect_language("".join(map(chr, range(first, first + 128))))
    for text in (PROSE["de"], LONG_PROSE["en"]):
        assert language(text.replace(" ", "\0") + "\ud800\x85\uffff") == language(text)


def test_the_title_helps_only_a_text_that_does_not_tell():
    assert language("Siehe unten.") == "unknown"
    assert language("Siehe unten.", PROSE["de"]) == "de"
    assert language(PROSE["fr"], LONG_PROSE["en"]) == "fr"


@pytest.mark.parametrize("middle", ["much code", "numbers", "addresses", "base64"])
def test_prose_is_found_around_something_else(middle):
    assert language("\n".join([LONG_PROSE["de"], NO_PROSE[middle], LONG_PROSE["de"]])) == "de"


@pytest.mark.parametrize(("main", "quoted"), [("de", "en"), ("en", "de"), ("en", "ja")])
def test_a_quotation_in_the_middle_does_not_decide(main, quoted):
    half = LONG_PROSE[main] * 4
    quotation = LONG_PROSE.get(quoted, PROSE[quoted] * 6)
    assert language(half + quotation + half) == main


def test_the_score_grows_with_the_text_and_falls_with_a_mixture():
    short, long = (detect_language(texts["de"]).score for texts in (PROSE, LONG_PROSE))
    mixed = detect_language(LONG_PROSE["de"] * 3 + LONG_PROSE["en"] * 2)
    assert mixed.language == "de" and mixed.score < short < long


def test_every_code_of_the_detector_becomes_ours():
    theirs = {dict(pycld2.LANGUAGES)[name] for name in pycld2.DETECTED_LANGUAGES}
    ours = {_CODES.get(code, code) for code in theirs if not code.startswith("xx")} - {"unknown"}
    assert {code for code in ours if language_code(code) != code} == set()


def test_the_declaration_of_human_rights(data):
    lines = pa.input_stream(data / "udhr/paragraphs.jsonl.zst").read().splitlines()
    right = [language(row["text"]) == row["expected"] for row in map(json.loads, lines)]
    assert len(right) > 1500 and sum(right) >= 0.98 * len(right)


def test_english_collections_get_no_other_language(data):
    with gzip.open(data / "nfcorpus/corpus.jsonl.gz") as lines:
        rows = list(map(json.loads, lines))
    found = [language(row["text"], row["title"]) for row in rows]
    found += [language(row["title"]) for row in rows]
    with tarfile.open(data / "cacm/cacm.tar.gz") as archive:
        pages = [archive.extractfile(member).read() for member in archive if member.isfile()]
    found += [language(re.sub(r"</?\w+>", "", page.decode())) for page in pages]
    others = [code for code in found if code not in ("en", "unknown")]
    assert len(found) > 10_000 and len(others) <= 3  # a few abstracts come with translations
