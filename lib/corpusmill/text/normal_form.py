"""The one spelling that a text is given before it is cut into words."""

import re
import unicodedata

from corpusmill.text.settings import TextSettings

_INVISIBLE = re.compile(
    "[\u00ad\u061c\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe00-\ufe0f\ufeff"
    "\U000e0100-\U000e01ef]"
)
_APOSTROPHE = re.compile("[’‘ʼʻ´]")
_TURKISH_LETTER = re.compile("[ıİğĞşŞ]")
_AS_WRITTEN = {
    "\u0e4d\u0e32": "\u0e33",  # Thai AM
    "\u0ecd\u0eb2": "\u0eb3",  # Lao AM
    "\u0eab\u0e99": "\u0edc",  # Lao HO NO
    "\u0eab\u0ea1": "\u0edd",  # Lao HO MO
}
"""NFKC takes these letters apart, and the dictionaries then know no word that has one."""


def normalise(text: str, settings: TextSettings) -> str:
    if text.isascii() or not settings.is_multilingual:
        return _nfkc(text, settings.keep_case)
    text = _APOSTROPHE.sub("'", _INVISIBLE.sub("", text))
    if settings.keep_case:
        text = _nfkc(text, keep_case=True)
    else:
        text = _with_dotless_i(unicodedata.normalize("NFC", text))
        text = _nfkc(text.replace("İ", "i"), keep_case=False).replace("i\u0307", "i")
    for apart, letter in _AS_WRITTEN.items():
        text = text.replace(apart, letter)
    return text


def _nfkc(text: str, keep_case: bool) -> str:
    text = unicodedata.normalize("NFKC", text)
    # Folding can undo the normal form, as it does for U+01F0.
    return text if keep_case else unicodedata.normalize("NFKC", text.casefold())


def _with_dotless_i(text: str) -> str:
    """`I` is the capital of `ı` in a word whose other letters show it to be Turkish or Azeri.

    The document's language is not asked, so that a query or a test sentence is cut as it was.
    """
    if "I" not in text or not _TURKISH_LETTER.search(text):
        return text
    return re.sub(r"(?<![^\W\d_])[^\W\d_I]*I[^\W\d_]*", _lower_if_turkish, text)


def _lower_if_turkish(match: re.Match[str]) -> str:
    word = match[0]
    # By vowel harmony `ı` seldom shares a word with `i`, as it would in Romanian `Iaşi`.
    return word.replace("I", "ı") if _TURKISH_LETTER.search(word) and "i" not in word else word
