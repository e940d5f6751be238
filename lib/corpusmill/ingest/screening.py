"""What applies to a document of any format: its language, and the limit on a word's length."""

from resiliparse.parse.lang import detect_fast
from unicode_segmentation_rs import unicode_words

from corpusmill.corpus.document import Document, Kind, Record, Rejected, Skipped
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.ingest.settings import InputSettings

_SAMPLE_CHARACTERS = 4000
_ENOUGH_BYTES = 40
_MOST_DISTANCE = 1200
"""The detector's own cut-off. Scripts with thousands of letters never come that close."""
_LARGE_SCRIPTS = ("zh", "ja", "ko")


def screen(document: Document, settings: InputSettings) -> Record:
    if document.alias == document.id:
        document.alias = None
    if document.canonical == document.id:
        document.canonical = None
    if document.kind > Kind.EXTRACT:
        return document
    zones = [as_text(document.fields.get(name)) or "" for name in settings.fields]
    texts = [document.text, document.title, *zones]
    if any(_has_long_word(text, settings.max_token_length) for text in texts):
        reason = f"a word is longer than input.max_token_length ({settings.max_token_length:,})"
        return Rejected(document.position, reason)
    document.language = language_of(document.text)
    if settings.languages and (document.language or "unknown") not in settings.languages:
        return Skipped.in_place_of(document, f"language {document.language or 'unknown'}")
    return document


def language_of(text: str) -> str | None:
    """Detect the language from the middle of the text, where there is the least boilerplate."""
    start = max((len(text) - _SAMPLE_CHARACTERS) // 2, 0)
    sample = text[start : start + _SAMPLE_CHARACTERS].encode(errors="replace")
    if len(sample) < _ENOUGH_BYTES:
        return None
    language, distance = detect_fast(sample.decode(), cutoff=1 << 30)
    wide = language in _LARGE_SCRIPTS and len(sample) > 1.5 * min(len(text), _SAMPLE_CHARACTERS)
    return language if language != "unknown" and (distance <= _MOST_DISTANCE or wide) else None


def _has_long_word(text: str, limit: int) -> bool:
    """Such a word covers a whole window of half the limit, so most texts need only a few looks."""
    if len(text) <= limit:
        return False
    step = (limit + 1) // 2
    for start in range(0, len(text) - step + 1, step):
        if text.find(" ", start, start + step) < 0:
            around = text[max(start - limit, 0) : start + step + limit].encode(errors="replace")
            if max(map(len, unicode_words(around.decode())), default=0) > limit:
                return True
    return False
