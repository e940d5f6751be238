"""The language of a text and the confidence in it, from CLD2."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from corpusmill.ingest.prose_sample import glance, is_list, prose_sample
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


_NOT_TOLD = Detection(UNKNOWN, 0.0)
_CODES = {"un": UNKNOWN, "zzp": UNKNOWN, "iw": "he", "jw": "jv", "bh": "bho", "zh-Hant": "zh"}
"""Where CLD2's codes are not ours. `zzp` is Pig Latin."""
_OWN_SCRIPT = frozenset("chr dv el gu hy iu ka km kn ko lo ml my or pa si syr ta te th".split())  # noqa: SIM905
_KANA = re.compile("[ぁ-ゖァ-ヺ]")
_WORD_OF_LETTERS = re.compile(r"[^\W\d_a-z][^\s\d!-~]")

_LEAST_EVIDENCE, _LEAST_BYTES = 30, 24
_LEAST_DENSITY, _LEAST_DOUBTED_DENSITY, _LEAST_LIST_DENSITY = 0.25, 0.6, 0.8
_HALF_SURE_EVIDENCE = 15


def detect_language(text: str, title: str = "") -> Detection:
    """Return the language of most of `text`. The title joins in if the text does not tell."""
    if sample := glance(text):
        # CLD2's time goes with the bytes. No language is close to English, so a few settle it.
        candidate = _candidate(sample, best_effort=False)
        if candidate.language == "en" and candidate.share > 0.95 and candidate.density > 0.8:
            return Detection("en", _score(candidate.share, candidate.evidence))
    sample = prose_sample(text)
    detection = _detect(sample)
    if detection is _NOT_TOLD and title:
        return _detect(prose_sample(title) + b" " + sample)
    return detection


def _detect(sample: bytes) -> Detection:
    candidate = _candidate(sample, best_effort=False)
    is_doubted = candidate.language == UNKNOWN
    if is_doubted:
        candidate = _candidate(sample, best_effort=True)
    if candidate.language == UNKNOWN:
        return _NOT_TOLD
    if not _is_told_by_words(candidate, sample, is_doubted):
        if not _is_told_by_script(candidate.language, sample):
            return _NOT_TOLD
        return Detection(candidate.language, _score(candidate.share, _LEAST_EVIDENCE))
    return Detection(candidate.language, _score(candidate.share, candidate.evidence))


def _score(share: float, evidence: float) -> float:
    return int(1000 * share * evidence / (evidence + _HALF_SURE_EVIDENCE)) / 1000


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


def _is_told_by_script(language: str, sample: bytes) -> bool:
    """It takes two letters in a row: single ones are symbols, as in formulas and emoticons."""
    if language == "ja":
        return _KANA.search(sample.decode()) is not None
    return language in _OWN_SCRIPT and _WORD_OF_LETTERS.search(sample.decode()) is not None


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
