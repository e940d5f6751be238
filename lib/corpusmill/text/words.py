"""What a word is. Queries use this directly; the compiled tokenizer must agree with it."""

import re
import unicodedata

from unicode_segmentation_rs import unicode_words

from corpusmill.text.settings import TextSettings


def normalise(text: str) -> str:
    # Folding can undo the normal form, as it does for U+01F0.
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def words(text: str, settings: TextSettings) -> list[str]:
    text = text.encode(errors="replace").decode()  # an argument can hold lone surrogates
    if settings.tokenizer == "whitespace":
        return re.findall(r"[^ \t\n\r\v\f]+", text)
    return [word for piece in normalise(text).split() for word in unicode_words(piece)]
