"""The language of a text and the confidence in it, from CLD2."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from corpusmill.ingest.prose_sample import WHOLE_CHARACTERS, glance, is_list, prose_sample
from corpusmill.text.languages import UNKNOWN


class Detection(NamedTuple):
    language: str
    score: float
    """Above 0 and below 1; 0 for `unknown`."""


class _Candidate(NamedTuple):
    """The language to which CLD2 gives most of a sample."""

    language: str
    share: float
    size_bytes: float
    """How much of the sample is letters of that language."""
    density: float
    """CLD2's points for each byte. Prose has from 0.3 to 2, and 1 where the script decides."""

    @property
    def evidence(self) -> float:
        return self.size_bytes * self.density

    def detection(self) -> Detection:
        """A script that tells the language counts as the least evidence that words would need."""
        evidence = max(self.evidence, _LEAST_EVIDENCE)
        score = self.share * evidence / (evidence + _HALF_SURE_EVIDENCE)
        return Detection(self.language, int(1000 * score) / 1000)


_NO_LANGUAGE = Detection(UNKNOWN, 0.0)
_CODES = {"un": UNKNOWN, "zzp": UNKNOWN, "iw": "he", "jw": "jv", "bh": "bho", "zh-Hant": "zh"}
"""Where CLD2's codes are not ours. `zzp` is Pig Latin."""
_OWN_SCRIPT = frozenset(
    (
        *("chr", "dv", "el", "gu", "hy", "iu", "ka", "km", "kn", "ko"),
        *("lo", "ml", "my", "or", "pa", "si", "syr", "ta", "te", "th"),
    )
)
"""The languages that CLD2 tells by their script alone."""
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_RUSSIAN_LETTER, _OTHER_CYRILLIC = re.compile("[а-яё]"), re.compile("[ѐђ-\u052f]")
_TWO_LETTERS = re.compile(r"[^\W!-~][^\s!-~]")
"""Outside ASCII. The second may be a vowel sign, which is no letter to `re`."""

_LEAST_SHARE, _LEAST_SCRIPT_SHARE = 0.4, 0.7
_LEAST_EVIDENCE, _LEAST_BYTES = 30, 24
"""About a short sentence. With less, CLD2 often names a wrong language."""
_LEAST_DOUBTED_BYTES, _FULL_SAMPLE_BYTES = 50, 300
_LEAST_DENSITY, _LEAST_DOUBTED_DENSITY, _LEAST_LIST_DENSITY = 0.25, 0.6, 0.8
_HALF_SURE_EVIDENCE = 15
_CLEAR_SCORE = 0.75
_GLANCE_SHARE, _GLANCE_DENSITY = 0.95, 0.8


def detect_language(text: str, title: str = "") -> Detection:
    """Return the language of most of `text`. The title joins in if the text does not tell."""
    if len(text) + len(title) < _LEAST_BYTES and text.isascii() and title.isascii():
        return _NO_LANGUAGE
    if english := _english_at_a_glance(text):
        return english
    sample = prose_sample(text)
    detection = _detect(sample)
    is_clear = detection and (detection.score >= _CLEAR_SCORE or detection == _NO_LANGUAGE)
    if not is_clear and len(text) > WHOLE_CHARACTERS:
        # In a small sample, one quotation can outweigh the text around it.
        sample = prose_sample(text, every_window=True)
        detection = _detect(sample)
    if detection in (None, _NO_LANGUAGE) and title:
        detection = _detect(prose_sample(title) + b" " + sample)
    return detection or _NO_LANGUAGE


def _english_at_a_glance(text: str) -> Detection | None:
    """CLD2's time goes with the bytes, and English has no relative so close that it needs many."""
    if sample := glance(text):
        candidate = _candidate(sample, best_effort=False)
        is_clear = candidate.share > _GLANCE_SHARE and candidate.density > _GLANCE_DENSITY
        if is_clear and candidate.language == "en":
            return candidate.detection()
    return None


def _detect(sample: bytes) -> Detection | None:
    """None if the sample does not tell, and `_NO_LANGUAGE` if it clearly is in none."""
    candidate = _candidate(sample, best_effort=False)
    is_doubted = candidate.language == UNKNOWN
    if is_doubted and len(sample) < _LEAST_DOUBTED_BYTES and sample.isascii():
        return None
    if is_doubted:
        candidate = _candidate(sample, best_effort=True)
        if _is_foreign_to_all(candidate, sample):
            return _NO_LANGUAGE
    if candidate.language == UNKNOWN or candidate.share < _LEAST_SHARE:
        candidate, is_doubted = _as_russian(sample), True
    if candidate.share < _LEAST_SHARE:
        return None
    if _is_told_by_words(candidate, sample, is_doubted) or _is_told_by_script(candidate, sample):
        return candidate.detection()
    return None


def _is_foreign_to_all(guess: _Candidate, sample: bytes) -> bool:
    """Whether a full sample scores too little for prose, even in the language that fits best."""
    is_full = len(sample) >= _FULL_SAMPLE_BYTES and sample.isascii()
    return is_full and guess.language != UNKNOWN and guess.density < _LEAST_DENSITY


def _as_russian(sample: bytes) -> _Candidate:
    """CLD2 sees no language at all in about a tenth of Russian paragraphs.

    This takes the share of the Russian alphabet, if there is no other Cyrillic. Like any doubted
    answer, it counts only if the second opinion agrees.
    """
    text = sample.decode()
    may_be_russian = not text.isascii() and not _OTHER_CYRILLIC.search(text)
    russian = len(_RUSSIAN_LETTER.findall(text)) if may_be_russian else 0
    share = russian / sum(map(str.isalpha, text)) if russian else 0.0
    return _Candidate("ru", share, russian, _LEAST_DOUBTED_DENSITY)


def _is_told_by_words(candidate: _Candidate, sample: bytes, is_doubted: bool) -> bool:
    density = candidate.density
    if candidate.evidence < _LEAST_EVIDENCE or candidate.size_bytes < _LEAST_BYTES:
        return False
    # Names have the letter sequences of their language, but none of its commonest words.
    if density < _LEAST_DENSITY or (density < _LEAST_LIST_DENSITY and is_list(sample)):
        return False
    if is_doubted:
        return density >= _LEAST_DOUBTED_DENSITY and _second_opinion(sample) == candidate.language
    return True


def _is_told_by_script(candidate: _Candidate, sample: bytes) -> bool:
    """It takes two letters in a row: single ones are symbols, as in formulas and emoticons."""
    if candidate.share < _LEAST_SCRIPT_SHARE:
        return False
    if candidate.language == "ja":
        return _KANA.search(sample.decode()) is not None
    return candidate.language in _OWN_SCRIPT and _TWO_LETTERS.search(sample.decode()) is not None


def _second_opinion(sample: bytes) -> str:
    """CLD2 doubts some plain paragraphs where a related language comes close, mostly Russian."""
    from resiliparse.parse.lang import detect_fast

    return detect_fast(sample.decode().lower())[0]


def _candidate(sample: bytes, best_effort: bool) -> _Candidate:
    """Without `best_effort`, CLD2 leaves out the languages that it doubts."""
    _, size_bytes, languages = _cld2()(sample, isPlainText=True, bestEffort=best_effort)
    _, code, percent, points_per_kb = languages[0]
    language = UNKNOWN if code.startswith("xx") else _CODES.get(code, code)  # xx: only a script
    return _Candidate(language, percent / 100, size_bytes * percent / 100, points_per_kb / 1024)


@cache
def _cld2() -> Callable[..., Any]:
    """Imported late, so that only a process that reads input loads the detector."""
    import pycld2

    return pycld2.detect
