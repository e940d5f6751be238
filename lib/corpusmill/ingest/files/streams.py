"""Opening an input as a stream of bytes, decompressed."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

from corpusmill.ingest.files.compression import Expansion
from corpusmill.ingest.files.rejections import too_large
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.encoding import Stream, encoding_of
from corpusmill.io.locations import (
    OBJECT_STORES,
    bucket_and_key,
    failures_of_reading,
    locate,
    start_of,
)
from corpusmill.io.objects.reader import ObjectReader
from corpusmill.io.read_ahead import read_ahead, threads_for

CHUNK_BYTES = 1 << 20
_SMALL_BYTES = 256 << 10
"""A file of up to this size is read whole, with one request."""


class _Stored(io.RawIOBase):
    """Keeps a failing disk or network from passing for a damaged file: the task is retried."""

    def __init__(self, file: SourceFile, expected: tuple[int, int]) -> None:
        self._file = file
        location = file.stored_at or file.location
        if location.startswith(OBJECT_STORES):
            self._source = ObjectReader(*bucket_and_key(location, file.endpoint), expected=expected)
        else:
            filesystem, path = locate(location, file.endpoint)
            with failures_of_reading(file.location):
                self._source = filesystem.open_input_file(path)

    def expect_jumps(self) -> None:
        if isinstance(self._source, ObjectReader):
            self._source.keep_what_is_read()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == io.SEEK_END:  # only this may take a request
            with failures_of_reading(self._file.location):
                end = self._source.seek(0, whence)
            return self._source.seek(end + offset)
        return self._source.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with failures_of_reading(self._file.location):
            return self._source.readinto(buffer)

    def close(self) -> None:
        if hasattr(self, "_source"):
            self._source.close()
        super().close()


def open_stored(file: SourceFile) -> Stream:
    """Open the file as stored, to read a part. The ranges asked of an object grow as it is read."""
    return _stream(file, _content_if_small(file), (0, 0))


def open_span(split: Split) -> Stream:
    """Open the file as stored, to read all of the split. An object is asked for it at once."""
    return _stream(split.file, _content_if_small(split.file), _span_of(split))


def open_each(splits: list[Split], settings: InputSettings) -> Iterator[Reading]:
    """Open the splits in turn, closing each at the next. Small remote files are fetched ahead."""
    files = [split.file for split in splits]
    threads = max((threads_for(file.stored_at or file.location) for file in files), default=0)
    for split, content in zip(splits, read_ahead(_content_if_small, files, threads), strict=True):
        with _stream(split.file, content, _span_of(split)) as stored:
            yield reading_of(stored, split, settings)


def _span_of(split: Split) -> tuple[int, int]:
    """The bytes that reading the split is sure to take. How far a sample gets is not known."""
    return (0, 0) if split.head_bytes else (split.start, split.start + split.size_bytes)


def _stream(file: SourceFile, content: bytes | None, expected: tuple[int, int]) -> Stream:
    stored: Any = _Stored(file, expected) if content is None else io.BytesIO(content)
    return io.BufferedReader(stored, min(max(file.size_bytes, 64), CHUNK_BYTES))


def _content_if_small(file: SourceFile) -> bytes | None:
    """The bytes of a small file. None for a large one, or one that grew after it was listed."""
    if not 0 < file.size_bytes <= _SMALL_BYTES:
        return None
    with failures_of_reading(file.location):
        content = start_of(file.stored_at or file.location, file.endpoint, file.size_bytes + 1)
    return content if len(content) <= file.size_bytes else None


@contextmanager
def open_split(split: Split, settings: InputSettings) -> Iterator[Reading]:
    with open_stored(split.file) as stored:
        yield reading_of(stored, split, settings)


def reading_of(stored: Stream, split: Split, settings: InputSettings) -> Reading:
    """Only files that are not compressed are ever split."""
    expansion = Expansion(split.file.size_bytes, settings.max_expansion)
    stored.seek(split.start)
    stream = stored if split.start else expansion.decompressed(stored)
    return Reading(stream, split, settings, expansion)


def as_utf8(reading: Reading) -> io.BufferedIOBase:
    """The stream in UTF-8, perhaps with a byte-order mark. UTF-8 itself is not decoded here."""
    stream, split = reading.stream, reading.split
    if split.start:  # only UTF-8 is ever split
        return stream
    encoding = encoding_of(stream, split.file.location, reading.settings.encoding)
    if encoding == "utf-8":
        return stream
    return pa.transcoding_input_stream(pa.PythonFile(stream, "r"), encoding, "utf-8")


def read_whole(stream: io.BufferedIOBase, settings: InputSettings) -> bytes | None:
    """The rest of the stream, or None if that is more than a record may be."""
    chunks, size = [], 0
    while size <= settings.max_record_bytes and (chunk := stream.read(CHUNK_BYTES)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks) if size <= settings.max_record_bytes else None


def seekable(reading: Reading) -> io.BufferedIOBase:
    """Parquet and zip keep their index at the end. Compressed again, they must fit in memory."""
    if reading.stream.seekable():
        if isinstance(reading.stream.raw, _Stored):
            reading.stream.raw.expect_jumps()
        return reading.stream
    content = read_whole(reading.stream, reading.settings)
    if content is None:
        raise OSError(f"unpack it first: it is {too_large(1, reading.settings).reason}")
    return io.BytesIO(content)
