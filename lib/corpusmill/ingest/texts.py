"""Single files, for work that needs no root: held-out text, perplexity and imports."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from corpusmill.corpus.document import Document, Kind, Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.compression import DAMAGE, stream_of
from corpusmill.ingest.files.listing import list_sources, one_file
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import CHUNK_BYTES, open_split
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.records import format_of, read_records
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.encoding import Stream

_BATCH_CHARACTERS = 32 << 20


def text_file(
    location: str, format: str | None, by_lines: bool, endpoint: str | None
) -> SourceFile:
    """Plain text is a document a line if `by_lines`, as is a file of no known format."""
    found = format_of(one_file(location, endpoint))
    if format is None and found in ("", "text"):
        format = "lines" if by_lines else "text"
    (file,) = list_sources([location], [], format, endpoint=endpoint).files
    return file


def _chunks(file: SourceFile, stream: Stream) -> Iterator[bytes]:
    """Damage is reported as it is read, so that no failure to write is taken for it."""
    try:
        while chunk := stream.read1(CHUNK_BYTES):
            yield chunk
    except DAMAGE as error:
        raise InputError(f"{file.location} is damaged: {error}") from None


@contextmanager
def opened(file: SourceFile) -> Iterator[Stream]:
    with open_split(Split(file), InputSettings()) as reading:
        try:
            yield stream_of(_chunks(file, reading.stream), CHUNK_BYTES)
        except UnicodeError as error:
            raise InputError(f"{file.location} is damaged: {error}") from None


def read_documents(file: SourceFile, settings: InputSettings) -> Iterator[Document]:
    """A metric of a file must cover all of it, so one bad record is an error."""
    for record in read_records(Split(file), settings):
        if isinstance(record, Rejected):
            unit = formats()[file.format].unit
            raise InputError(f"{file.location} {unit} {record.position}: {record.reason}")
        if isinstance(record, Document) and record.kind in (Kind.DOCUMENT, Kind.EXTRACT):
            yield record


def read_texts(file: SourceFile, settings: InputSettings) -> Iterator[pa.Array]:
    texts, size = [], 0
    for document in read_documents(file, settings):
        texts.append(document.text.encode(errors="replace"))
        size += len(document.text)
        if size >= _BATCH_CHARACTERS:
            yield pa.array(texts, pa.string())
            texts, size = [], 0
    yield pa.array(texts, pa.string())
