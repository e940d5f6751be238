"""The scripts whose words no space sets apart, and cutting them with ICU's dictionaries."""

import re
from functools import cache

HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
HANGUL = "\uac00-\ud7a3"
_KANA = "\u3005\u3006\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
_THAI = "\u0e01-\u0e2e\u0e30-\u0e3a\u0e40-\u0e4e"
_LAO = "\u0e81-\u0eae\u0eb0-\u0ece\u0edc-\u0edf"
_KHMER = "\u1780-\u17d3\u17d7\u17dc\u17dd"
_MYANMAR = "\u1000-\u103f\u1050-\u108f"

UNSPACED = HAN + _KANA + HANGUL + _THAI + _LAO + _KHMER + _MYANMAR
"""Their letters and marks, as a character class. Korean has spaces, but none before a particle."""

_VOWEL_BEFORE = "\u0e40-\u0e44\u0ec0-\u0ec4"
_VOWEL_OR_MARK_AFTER = (
    "\u0e30-\u0e3a\u0e45\u0e47-\u0e4e\u0eb0-\u0ebd\u0ec8-\u0ece\u17b4-\u17d1\u17d3\u17dd"
    "\u102b-\u103e\u3099\u309a"
)
_KHMER_SUBSCRIPT = "\u17d2."


@cache
def _runs() -> re.Pattern[str]:
    """Such wide classes take long to compile, so only a text that needs one pays for it."""
    return re.compile(f"([{HANGUL}]+|[{UNSPACED.replace(HANGUL, '')}]+)")


def split_at_runs(text: str) -> list[str]:
    """Other text and runs of unspaced letters in turn. Every second part is a run."""
    return [text] if text.isascii() else _runs().split(text)


def is_unspaced(word: str) -> bool:
    return word >= _THAI[0] and _runs().match(word) is not None


def dictionary_segments(text: str) -> list[str]:
    """Cut runs of unspaced letters into words. What stands between the runs is a segment too."""
    from icu4py.breakers import WordBreaker  # most corpora never need its 40 MB

    return list(WordBreaker(text, ""))


def characters(word: str) -> list[str]:
    """The letters of an unspaced word, each with the vowels and marks that no cut parts from it."""
    return re.findall(f"[{_VOWEL_BEFORE}]?.(?:[{_VOWEL_OR_MARK_AFTER}]|{_KHMER_SUBSCRIPT})*", word)
