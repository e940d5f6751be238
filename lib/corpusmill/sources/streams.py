"""Opening an input as a stream of bytes, decompressed, and reading it in whole lines."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from corpusmill.corpus.document import Rejected
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.settings import InputSettings
from corpusmill.store.storage import locate

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Stream = io.BufferedIOBase

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, UnicodeError)
"""What a damaged file raises. A failure of the storage is raised as CorpusmillError instead."""

CHUNK_BYTES = 1 << 20

# Unlike Arrow's, these streams hand over all that precedes the damage in a file.
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): zstd.open,
}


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
        filesystem, path = locate(file.location)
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


def decompressor(stream: "io.BufferedReader[Any]") -> Callable[[Any], Any] | None:
    head = stream.peek(10)
    return next(
        (opener for magic, opener in _DECOMPRESSORS.items() if head.startswith(magic)), None
    )


@contextmanager
def open_split(split: Split) -> Iterator[Stream]:
    """The file from the split's start on. Only files that are not compressed are ever split."""
    with open_stored(split.file) as stored:
        if split.start:
            stored.seek(split.start)
        opener = None if split.start else decompressor(stored)
        yield opener(stored) if opener else stored


def as_utf8(stream: Stream, settings: InputSettings) -> Stream:
    if settings.is_utf8:
        return stream
    return pa.transcoding_input_stream(pa.input_stream(stream), settings.encoding, "utf-8")


def not_utf8(position: int) -> Rejected:
    return Rejected(position, "not UTF-8. Set input.encoding, such as utf-16 or cp1252.")


def too_large(position: int, settings: InputSettings) -> Rejected:
    return Rejected(position, f"larger than input.max_record_size ({settings.max_record_size})")


def damaged(position: int, error: Exception) -> Rejected:
    cause = str(error).partition("\n")[0] or type(error).__name__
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


def read_lines(stream: Stream, split: Split, settings: InputSettings) -> Iterator[Lines | Rejected]:
    """Chunks of whole lines. A line past the size limit is dropped as it streams by."""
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
                unfinished = [*unfinished, chunk] if size <= limit else []
                continue
            if size > limit:
                yield too_large(number, settings)
                unfinished, chunk, number = [], chunk[head + 1 :], number + 1
            end = chunk.rfind(b"\n") + 1
            if end:
                yield Lines(number, b"".join([*unfinished, chunk[:end]]))
            number += chunk.count(b"\n")
            unfinished, size = [chunk[end:]], len(chunk) - end
    except DAMAGE as error:
        yield damaged(number, error)


def count_lines(split: Split) -> int:
    with open_split(split) as stream:
        return sum(chunk.count(b"\n") for chunk in _line_feeds(_chunks(stream, split, CHUNK_BYTES)))


def _chunks(stream: Stream, split: Split, size: int) -> Iterator[bytes]:
    left = sys.maxsize if split.stop is None else split.stop - split.start
    first = split.start == 0
    while left and (chunk := stream.read1(min(size, left))):
        left -= len(chunk)
        if first and chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(
                f"{split.file.location} is UTF-16. Set input.encoding=utf-16, or save it as UTF-8."
            )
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
