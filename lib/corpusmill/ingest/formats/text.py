"""Plain text: a document for each file, or for each line that is not blank."""

from collections.abc import Iterator

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.rejections import not_utf8, too_large
from corpusmill.ingest.files.streams import as_utf8, read_whole
from corpusmill.ingest.formats.detection import HEAD_BYTES, format_by_start
from corpusmill.ingest.formats.reading import Reading
from corpusmill.io.encoding import UNMARKED_UTF16


def read_text(reading: Reading) -> Iterator[Record]:
    try:
        content = read_whole(as_utf8(reading), reading.settings)
    except InputError:  # the file is one record, so its encoding costs one reject and not the run
        yield not_utf8(1)
        return
    if content is None:
        yield too_large(1, reading.settings)
        return
    record = _document(1, reading.file_id, content)
    if isinstance(record, Document) and (format := format_by_start(content[:HEAD_BYTES])):
        record.remarks = [f"files read as plain text that look like --format {format}"]
    yield record


def read_text_lines(reading: Reading) -> Iterator[Record]:
    name = reading.file_id
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from (_document(at, f"{name}:{at}", line) for at, line in lines.numbered())


def _document(position: int, name: str, content: bytes) -> Record:
    if UNMARKED_UTF16.match(content):
        return not_utf8(position)
    try:
        return Document(position, name, content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return not_utf8(position)
