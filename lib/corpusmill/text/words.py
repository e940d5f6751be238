"""What a word is. Queries use this directly; the compiled tokenizer must agree with it."""

import re
import unicodedata

from unicode_segmentation_rs import unicode_words

from corpusmill.text.settings import TextSettings


def normalise(text: str, keep_case: bool = False) -> str:
    text = unicodedata.normalize("NFKC", text)
    # Folding can undo the normal form, as it does for U+01F0.
    return text if keep_case else unicodedata.normalize("NFKC", text.casefold())


def well_formed(text: str) -> str:
    """In an ASCII locale, the UTF-8 bytes of an argument arrive as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()


def words(text: str, settings: TextSettings) -> list[str]:
    text = well_formed(text)
    if settings.tokenizer == "whitespace":
        return re.findall(r"[^ \t\n\r\v\f]+", text)
    pieces = normalise(text, settings.keep_case).split()
    if settings.tokenizer == "regex":
        matches = (match[0] for piece in pieces for match in re.finditer(settings.pattern, piece))
        return list(filter(None, matches))
    return [word for piece in pieces for word in unicode_words(piece)]
