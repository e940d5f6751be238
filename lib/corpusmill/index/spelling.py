"""Filters that respell words. Each works on many at once, joined as the lines of one text."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import compress, count
from operator import not_

_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_POSSESSIVE = re.compile(r"'[sS]\n(?<!\n'[sS]\n)")
_ACRONYM = re.compile(r"\n(?:[^\W\d_]\.)+[^\W\d_](?=\n)")
_ACCENTS = re.compile("(?<!\n)[\u0300-\u036f]+")
_UNCOMPOSED = str.maketrans(
    dict(zip("øØłŁđĐðÐħĦı", "oOlLdDdDhHi", strict=True))
    | {"æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "þ": "th", "Þ": "TH"}
)
_ACCENTS_BUT_CYRILLIC_BREVE = re.compile("(?<!\n)(?!(?<=[иИуУ])\u0306)[\u0300-\u036f]+")
_ELIDED = re.compile(
    r"\n(?:[cdjlmnst]|un|(?:jus|lors|puis|quoi)?qu|(?:a|co|da|de|ne|que|su)ll|quest)'"
    r"(?=[aeiouyhàâæèéêíîïòóôœúùû])",
    re.IGNORECASE,
)
_HEBREW_MARKS = re.compile("[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]")
_ARABIC_MARKS = "ـًٌٍَُِّْٰ"
_PLAIN_ARABIC = str.maketrans("أإآٱىةیک", "اااايهيك", _ARABIC_MARKS)
_PLAIN_PERSIAN = str.maketrans("يىك", "ییک", _ARABIC_MARKS + "\u200c")

Filter = Callable[[str], str]
"""From words to words, each with a line feed before and after it."""


def apply(change: Filter, words: list[str]) -> list[str]:
    return change("\n".join(["", *words, ""])).split("\n")[1:-1]


def beyond_ascii(words: list[str]) -> Iterator[int]:
    """Find the places of the words that are not ASCII, without a step of Python for the rest."""
    return compress(count(), map(not_, map(str.isascii, words)))


def normalise_spelling(tokens: list[str]) -> list[str]:
    """Drop invisible characters, possessives and the dots of acronyms, and unify apostrophes."""
    return apply(_normalised, tokens)


def _normalised(lines: str) -> str:
    lines = _POSSESSIVE.sub("\n", _INVISIBLE.sub("", lines.replace("’", "'")))
    return _ACRONYM.sub(lambda match: match[0].replace(".", ""), lines)


def without_accents(words: list[str]) -> list[str]:
    return apply(lambda lines: _without(_ACCENTS, lines), words)


def typed_plainly(words: list[str]) -> list[str]:
    """Spell words as they are typed without accents.

    Nobody leaves the breve off `й`, which is a key of its own.
    """
    return apply(lambda lines: _without(_ACCENTS_BUT_CYRILLIC_BREVE, lines), words)


def _without(marks: re.Pattern[str], lines: str) -> str:
    bare = marks.sub("", unicodedata.normalize("NFD", lines))
    return unicodedata.normalize("NFC", bare.translate(_UNCOMPOSED))


def without_elision(lines: str) -> str:
    """Drop the articles and pronouns that French, Italian and Catalan join to the next word."""
    return _ELIDED.sub("\n", lines)


def without_apostrophe_endings(lines: str) -> str:
    """Drop the endings that Turkish sets apart from a name, as in `Ankara'da`."""
    return re.sub(r"(?<=[^\n]{2})'.*", "", lines)


def plain_arabic(lines: str) -> str:
    """Drop short vowels and stretching, and the differences that writers often leave out."""
    return lines.translate(_PLAIN_ARABIC)


def plain_persian(lines: str) -> str:
    """Respell as for Arabic, and drop the non-joiner, which many do not type."""
    return lines.translate(_PLAIN_PERSIAN)


def plain_hebrew(lines: str) -> str:
    """Drop vowel marks, and put the quotes that keyboards give for geresh and gershayim."""
    return _HEBREW_MARKS.sub("", lines).replace("׳", "'").replace("״", '"')
