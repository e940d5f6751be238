"""Plain text: a document for each file, or for each line that is not blank."""

import posixpath
from collections.abc import Iterator

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import Stream, as_utf8, not_utf8, read_lines, too_large


def file_id(file: SourceFile, settings: InputSettings) -> str:
    return posixpath.splitext(file.plain_name)[0] if settings.strip_extension else file.name


def read_text(stream: Stream, split: Split, settings: InputSettings) -> Iterator[Record]:
    content = as_utf8(stream, settings).read(settings.max_record_bytes + 1)
    if len(content) > settings.max_record_bytes:
        yield too_large(1, settings)
    else:
        yield _document(1, file_id(split.file, settings), content)


def read_text_lines(stream: Stream, split: Split, settings: InputSettings) -> Iterator[Record]:
    name = file_id(split.file, settings)
    for lines in read_lines(stream, split, settings):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from (_document(at, f"{name}:{at}", line) for at, line in lines.numbered())


def _document(position: int, name: str, content: bytes) -> Record:
    try:
        return Document(position, name, content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return not_utf8(position)
