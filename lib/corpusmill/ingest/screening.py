"""What applies to a document of any format: its language, and the limit on a word's length."""

from unicode_segmentation_rs import unicode_words

from corpusmill.corpus.document import Document, Kind, Record, Rejected, Skipped
from corpusmill.corpus.fields.json_values import as_text
from corpusmill.ingest.language_detection import detect_language
from corpusmill.ingest.settings import InputSettings
from corpusmill.text.languages import language_code

DECLARED_SCORE = 1.0
"""The score of a language that a record declares. Detection never reaches it."""
_NO_LANGUAGE = "values of input.language_field that name no language, so that it was detected"


def screen(document: Document, settings: InputSettings) -> Record:
    if document.alias == document.id:
        document.alias = None
    if document.canonical == document.id:
        document.canonical = None
    if document.kind > Kind.EXTRACT:
        return document
    zones = [as_text(document.fields.get(name)) or "" for name in settings.fields]
    for text in (document.text, document.title, *zones):
        if _has_long_word(text, settings.max_token_length):
            reason = f"a word is longer than input.max_token_length ({settings.max_token_length:,})"
            return Rejected(document.position, reason)
    _set_language(document)
    if settings.languages and document.language not in settings.language_codes:
        return Skipped.in_place_of(document, f"language {document.language}")
    return document


def _set_language(document: Document) -> None:
    if document.declared_language:
        if code := language_code(document.declared_language):
            document.language, document.language_score = code, DECLARED_SCORE
            return
        document.remarks = [*document.remarks, _NO_LANGUAGE]
        document.declared_language = None
    document.language, document.language_score = detect_language(document.text, document.title)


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
