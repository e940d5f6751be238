"""Opening an input as a stream of bytes, decompressed, and reading it in whole lines."""

import codecs
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from corpusmill.corpus.document import Rejected
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.files.compression import DAMAGE, Expansion
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.locations import locate

Stream = io.BufferedIOBase

CHUNK_BYTES = 1 << 20

UTF16_START = re.compile(rb"\xff\xfe|\xfe\xff|(?:[^\0]\0){3}|(?:\0[^\0]){3}")
"""Without a byte-order mark, English in UTF-16 is valid UTF-8 with every other byte zero."""
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` makes of a byte that is not UTF-8."""


@contextmanager
def _storage_failures(file: SourceFile) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CorpusmillError(f"cannot read {file.location}: {error}") from None


class _Stored(io.RawIOBase):
    """Keeps a failing disk or network from passing for a damaged file: the task is retried."""

    def __init__(self, file: SourceFile) -> None:
        self._file = file
        filesystem, path = locate(file.location, file.endpoint)
        with _storage_failures(file):
            self._source = filesystem.open_input_file(path)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._source.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        with _storage_failures(self._file):
            return self._source.readinto(buffer)

    def close(self) -> None:
        if hasattr(self, "_source"):
            self._source.close()
        super().close()


def open_stored(file: SourceFile) -> "io.BufferedReader[Any]":
    return io.BufferedReader(_Stored(file), min(max(file.size_bytes, 64), CHUNK_BYTES))


@contextmanager
def open_split(split: Split, settings: InputSettings) -> Iterator[Reading]:
    with open_stored(split.file) as stored:
        yield reading_of(stored, split, settings)


def reading_of(stored: "io.BufferedReader[Any]", split: Split, settings: InputSettings) -> Reading:
    """Only files that are not compressed are ever split."""
    expansion = Expansion(split.file.size_bytes, settings.max_expansion)
    stored.seek(split.start)
    stream = stored if split.start else expansion.decompressed(stored)
    return Reading(stream, split, settings, expansion)


def as_utf8(stream: Stream, settings: InputSettings) -> Stream:
    if settings.is_utf8:
        return stream
    source = pa.PythonFile(stream, "r")
    return pa.transcoding_input_stream(source, settings.encoding, "utf-8")


def refuse_utf16(start: bytes, file: SourceFile) -> None:
    if found := UTF16_START.match(start):
        order = "" if len(found[0]) == 2 else "-le" if start[0] else "-be"
        raise InputError(
            f"{file.location} is UTF-16. Set input.encoding=utf-16{order}, or save it as UTF-8."
        )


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


@dataclass(frozen=True)
class Lines:
    first: int
    """The number of the first line."""
    data: bytes
    """Whole lines, each ending in a line feed alone."""

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        """The lines that are not blank."""
        numbered = enumerate(self.data.split(b"\n"), self.first)
        return ((number, line) for number, line in numbered if line and not line.isspace())


def read_lines(reading: Reading) -> Iterator[Lines | Rejected]:
    """Chunks of whole lines. A line past the size limit is dropped as it streams by."""
    stream, split, settings = reading.stream, reading.split, reading.settings
    number, limit = split.first_line, settings.max_record_bytes
    unfinished: list[bytes] = []
    size = 0
    try:
        for chunk in _line_feeds(
            _chunks(as_utf8(stream, settings), split, min(limit, CHUNK_BYTES))
        ):
            head = chunk.find(b"\n")
            size += len(chunk) if head < 0 else head
            if head < 0:
                unfinished.append(chunk)
                if size > limit:
                    unfinished.clear()
                continue
            if size > limit:
                yield too_large(number, settings)
                unfinished, chunk, number = [], chunk[head + 1 :], number + 1
            end = chunk.rfind(b"\n") + 1
            if end:
                yield Lines(number, b"".join([*unfinished, chunk[:end]]))
            number += _lines_in(chunk)
            unfinished, size = [chunk[end:]], len(chunk) - end
    except DAMAGE as error:
        yield damaged(number, error)


def each_line(reading: Reading) -> Iterator[tuple[int, bytes] | Rejected]:
    """Every line with its number, blank ones too."""
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from enumerate(lines.data.split(b"\n")[:-1], lines.first)


def read_whole(stream: Stream, settings: InputSettings) -> bytes | None:
    """The rest of the stream, or None if that is more than a record may be."""
    chunks, size = [], 0
    while size <= settings.max_record_bytes and (chunk := stream.read(CHUNK_BYTES)):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks) if size <= settings.max_record_bytes else None


def seekable(reading: Reading) -> Stream:
    """Parquet and zip keep their index at the end. Compressed again, they must fit in memory."""
    if reading.stream.seekable():
        return reading.stream
    content = read_whole(reading.stream, reading.settings)
    if content is None:
        raise OSError(f"unpack it first: it is {too_large(1, reading.settings).reason}")
    return io.BytesIO(content)


def count_lines(settings: InputSettings, split: Split) -> int:
    with open_split(split, settings) as reading:
        return sum(map(_lines_in, _line_feeds(_chunks(reading.stream, split, CHUNK_BYTES))))


def _lines_in(chunk: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def _chunks(stream: Stream, split: Split, size: int) -> Iterator[bytes]:
    left = sys.maxsize if split.stop is None else split.stop - split.start
    first = split.start == 0
    while left and (chunk := stream.read1(min(size, left))):
        left -= len(chunk)
        if first:
            refuse_utf16(chunk, split.file)
        yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
        first = False


def _line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Every kind of line end as a line feed, and one after a last line that has none."""
    last = b"\n"
    for raw in filter(None, chunks):
        chunk = raw.removeprefix(b"\n") if last == b"\r" else raw
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
        last = raw[-1:]
    if last not in b"\r\n":
        yield b"\n"
