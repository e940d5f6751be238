"""Reading the records of a file, or of a split, in its format."""

from collections.abc import Iterator
from functools import cache

from corpusmill.corpus.document import Record
from corpusmill.errors import CorpusmillError
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.rejections import damaged
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.formats.detection import HEAD_BYTES, detect_format
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings
from corpusmill.registry import plugins_of

_default_settings = cache(InputSettings)


def head_of(file: SourceFile) -> bytes:
    try:
        with open_split(Split(file), _default_settings()) as reading:
            return reading.stream.peek(HEAD_BYTES)[:HEAD_BYTES]
    except DAMAGE:
        return b""


def format_of(file: SourceFile) -> str:
    return detect_format(file.plain_name, lambda: head_of(file))


def read_records(split: Split, settings: InputSettings) -> Iterator[Record]:
    with open_split(split, settings) as reading:
        yield from records_in(reading)


def records_in(reading: Reading) -> Iterator[Record]:
    file, position = reading.split.file, 0
    try:
        for record in formats()[file.format].read(reading):
            position = record.position
            yield record
    except DAMAGE as error:
        yield damaged(position + 1, error)
    except Exception as error:
        if not plugins_of("formats", [file.format]):
            raise
        raise CorpusmillError(
            f"the {file.format} reader failed in {file.location} after record {position}: {error!r}"
        ) from error
