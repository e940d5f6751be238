"""The one code by which each language is known, and the spellings that lead to it."""

import re
from functools import cache, lru_cache

UNKNOWN = "unknown"
"""The language of a text that cannot be told."""

_SAME_LANGUAGE = {"nb": "no", "fil": "tl", "hbs": "sr", "sh": "sr", "bh": "bho", "mo": "ro"}
"""Codes that ISO 639 keeps apart or has withdrawn, each with the one that detection gives."""
_EVERYDAY_NAMES = {"greek": "el", "farsi": "fa", "slovene": "sl", "mandarin": "zh"}
_NO_LANGUAGE = ("und", "mul", "mis", "zxx")
_TAG = re.compile(r"([a-z]{2,3})(?:[-_.@]\S*)?")


@lru_cache(maxsize=1024)
def language_code(text: str) -> str | None:
    """Return the ISO 639-1 code, or else the 639-3 code, of the language that `text` names.

    It may be any ISO 639 code, a BCP 47 tag, a locale, a fastText label or an English name, in any
    letter case. Of a list with commas the first counts. A language without a two-letter code takes
    that of its macrolanguage, so `cmn` is `zh`. Anything else gives None, as `unknown` does.
    """
    spelling = re.split(r"[,;(]", text.lower())[0].strip().removeprefix("__label__")
    if spelling == "nan":  # far more often a missing value than Min Nan
        return None
    tag = _TAG.fullmatch(spelling)
    code = _standard_code(tag[1]) if tag else None
    if code is None and spelling in _codes_by_name():
        code = _standard_code(_codes_by_name()[spelling])
    return None if code in _NO_LANGUAGE else code


def chosen_language(text: str) -> str | None:
    """As `language_code`, for a user who chooses documents, and may choose `unknown` ones."""
    return UNKNOWN if text.lower() == UNKNOWN else language_code(text)


def _standard_code(code: str) -> str | None:
    # Imported late: its tables take 8 MB, and most runs name no language.
    from iso639 import Lang
    from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

    if code in _SAME_LANGUAGE:
        return _SAME_LANGUAGE[code]
    try:
        language = Lang(code)
    except DeprecatedLanguageValue as withdrawn:
        return _standard_code(withdrawn.change_to) if withdrawn.change_to else None
    except InvalidLanguageValue:
        return None
    macrolanguage = language.macro()
    code = language.pt1 or (macrolanguage and macrolanguage.pt1) or language.pt3
    return _SAME_LANGUAGE.get(code, code) or None


@cache
def _codes_by_name() -> dict[str, str]:
    """Only the languages of ISO 639-2: many a name of the thousands of others is a common word."""
    from iso639 import iter_langs

    languages = [each for each in iter_langs() if each.pt3 and (each.pt1 or each.pt2t)]
    names = [(name, each.pt3) for each in languages for name in each.other_names()]
    names += [(each.name, each.pt3) for each in languages]
    names.sort(key=lambda pair: "(" not in pair[0])  # a name without a qualifier wins
    return {name.lower().partition(" (")[0]: code for name, code in names} | _EVERYDAY_NAMES
