"""Which spelling filter, stop words and stemmer a word gets, by its document's language.

The rules of a language apply to words in its script. Any other word gets the rules of its own
script's commonest language, so English is stemmed in a Russian page, and Russian in a line too
short for its language to be told.
"""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from corpusmill.index import spelling, stemmers
from corpusmill.index.spelling import Filter
from corpusmill.index.stemmers import Stem, snowball, snowball_twice
from corpusmill.index.stop_words import STOP_WORDS, UNSPACED_STOP_WORDS
from corpusmill.text.languages import UNKNOWN

RULES_VERSION = 1
"""In the cache key of an index. Raise it with any change to a rule, stemmer or stop word."""


@dataclass(frozen=True, eq=False)
class Rules:
    stem: Stem
    stop_list: str = ""
    scripts: tuple[str, ...] = ("latin",)
    respell: Filter | None = None
    clitics: tuple[str, ...] = ()
    """Words that are joined to the next. Many other words start with the same letters, so the
    index leaves them on, and a query tries each."""
    borrows_accents: bool = False
    """Whether it has accents only in loan words, where writers drop them at will."""

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return frozenset(self.stop_list.casefold().split())


_SNOWBALL = {
    "latin": "af ca cs da de eo es et eu fi fr ga gl hu id it lt nl no pl pt ro sk st sv",
    "cyrillic": "bg ru uk",
    "devanagari": "hi ne",
    "greek": "el",
    "armenian": "hy",
    "tamil": "ta",
}
_STEMMED_AS = {"af": "nl", "bg": "ru", "gl": "pt", "sk": "cs", "uk": "ru"}
"""These have no stemmer, and share most endings with a language that has one."""
_STEMMED_ONCE = ("ca", "cs", "fr", "hi", "it")
"""In these a second pass joins mostly other words. English too keeps the terms of other engines."""
_ELIDING = ("ca", "fr", "it")

_ENGLISH = Rules(snowball("english"), STOP_WORDS["en"], borrows_accents=True)
_RULES = {
    code: Rules(
        (snowball if code in _STEMMED_ONCE else snowball_twice)(_STEMMED_AS.get(code, code)),
        STOP_WORDS.get(code, ""),
        (script,),
        spelling.without_elision if code in _ELIDING else None,
    )
    for script, codes in _SNOWBALL.items()
    for code in codes.split()
} | {
    "en": _ENGLISH,
    UNKNOWN: replace(_ENGLISH, respell=spelling.without_elision),
    "ar": Rules(
        stemmers.arabic,
        STOP_WORDS["ar"],
        ("arabic",),
        spelling.plain_arabic,
        clitics=("و", "ف", "ب", "ل", "ك", "وب", "ول"),
    ),
    "fa": Rules(snowball("persian"), STOP_WORDS["fa"], ("arabic",), spelling.plain_persian),
    "he": Rules(
        stemmers.hebrew,
        STOP_WORDS["he"],
        ("hebrew",),
        spelling.plain_hebrew,
        clitics=(*"והבלמשכ", "וה", "וב", "ול", "ומ", "שה", "שב", "מה", "כש"),
    ),
    "sr": Rules(snowball("serbian"), STOP_WORDS["sr"], ("latin", "cyrillic")),
    "hr": Rules(snowball("serbian"), STOP_WORDS["sr"]),
    "tr": Rules(stemmers.turkish, STOP_WORDS["tr"], respell=spelling.without_apostrophe_endings),
    "ur": Rules(snowball("none"), "", ("arabic",), spelling.plain_persian),
    "vi": Rules(snowball("none"), STOP_WORDS["vi"]),
    "yi": Rules(snowball("yiddish"), STOP_WORDS["yi"], ("hebrew",)),
}
_NO_RULES = Rules(snowball("none"))
_SAME_AS = {"nb": "no", "nn": "no", "ms": "id", "bs": "hr", "az": "tr"}
_WRITTEN_IN_ANOTHER_SCRIPT = (
    "am be bn gu ja ka kk km kn ko ky lo mk ml mn mr my or pa ps si te tg th zh"
)
_SAME_AS |= dict.fromkeys(_WRITTEN_IN_ANOTHER_SCRIPT.split(), "en")  # for their Latin words

_BY_SCRIPT = {
    "latin": _ENGLISH,
    "greek": _RULES["el"],
    "cyrillic": _RULES["ru"],
    "armenian": _RULES["hy"],
    "hebrew": _RULES["he"],
    "arabic": _RULES["ar"],
    "devanagari": _RULES["hi"],
    "tamil": _RULES["ta"],
    "hangul": Rules(stemmers.korean, STOP_WORDS["ko"]),
    "other": Rules(stemmers.japanese, UNSPACED_STOP_WORDS),
}
_SCRIPT_FROM = {
    "": "latin",
    "\u0370": "greek",
    "\u0400": "cyrillic",
    "\u0530": "armenian",
    "\u0590": "hebrew",
    "\u0600": "arabic",
    "\u0700": "other",
    "\u0900": "devanagari",
    "\u0980": "other",
    "\u0b80": "tamil",
    "\u0c00": "other",
    "\u1e00": "latin",
    "\u1f00": "greek",
    "\u2000": "other",
    "\uac00": "hangul",
    "\ud7b0": "other",
}
"""A word's script, by the first character of the blocks of Unicode in which it may start."""
_SCRIPT_STARTS, _SCRIPTS = list(_SCRIPT_FROM), list(_SCRIPT_FROM.values())


def rules_of(language: str) -> Rules:
    return _RULES.get(_SAME_AS.get(language, language), _NO_RULES)


def rules_for_word(rules: Rules, word: str) -> Rules:
    script = _SCRIPTS[bisect_right(_SCRIPT_STARTS, word) - 1]
    return rules if script in rules.scripts else _BY_SCRIPT[script]


def foreign_words(rules: Rules, words: list[str]) -> dict[Rules, list[int]]:
    """Group the places of the words that are not in the script of `rules` by their own rules."""
    places: dict[Rules, list[int]] = {}
    for at in spelling.beyond_ascii(words) if "latin" in rules.scripts else range(len(words)):
        if (own := rules_for_word(rules, words[at])) is not rules:
            places.setdefault(own, []).append(at)
    return places
