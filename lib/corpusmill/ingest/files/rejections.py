"""The reasons for rejecting a record that the readers of all formats share."""

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.settings import InputSettings


def not_utf8(position: int) -> Rejected:
    return Rejected(position, "not UTF-8. Set input.encoding, such as utf-16 or cp1252.")


def too_large(position: int, settings: InputSettings) -> Rejected:
    return Rejected(position, f"larger than input.max_record_size ({settings.max_record_size})")


def too_deep(position: int, settings: InputSettings) -> Rejected:
    return Rejected(position, f"nested deeper than input.max_nesting ({settings.max_nesting})")


def damaged(position: int, error: Exception) -> Rejected:
    cause = str(error).partition("\n")[0] or type(error).__name__
    if isinstance(error, UnicodeError):
        cause += ". Check input.encoding."
    return Rejected(position, f"the file is damaged from here on: {cause}", damaged_file=True)
