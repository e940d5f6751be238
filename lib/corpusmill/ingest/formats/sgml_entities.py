"""The entities of SGML collections: those of ISO 8879, which HTML took over, and TREC's own."""

import re
import unicodedata
from html import unescape
from html.entities import html5

_REFERENCE = re.compile(r"&(?:([A-Za-z][A-Za-z\d.]{0,31});|#[xX]?[\da-fA-F]{1,8};?|amp\b)")
_OF_TREC = {"hyph": "-", "blank": " "}
"""HTML has a visible sign for `blank`. In the Federal Register it is a space."""
_ACCENTS = {
    "acute": "\u0301",
    "grave": "\u0300",
    "circ": "\u0302",
    "tilde": "\u0303",
    "macr": "\u0304",
    "breve": "\u0306",
    "uml": "\u0308",
    "ring": "\u030a",
    "caron": "\u030c",
    "cedil": "\u0327",
}


def replace_entities(text: str) -> str:
    """A name needs its semicolon, so `R&D` and `?a=1&section=2` stay as they are."""
    return _REFERENCE.sub(_replacement, text)


def _replacement(reference: re.Match[str]) -> str:
    name = reference[1]
    if name is None:
        return unescape(reference[0])
    known = _OF_TREC.get(name.lower()) or html5.get(f"{name};")
    if known:
        return known
    if accent := _ACCENTS.get(name[1:].lower()):
        return unicodedata.normalize("NFC", name[0] + accent)
    if known := html5.get(f"{name.lower()};"):
        return known
    # An undeclared entity is a typesetter's code. The `&T;` of "AT&T; and" is none.
    follows_capital = reference.string[reference.start() - 1 : reference.start()].isupper()
    return reference[0] if follows_capital and name.isalpha() else " "
