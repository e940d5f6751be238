"""Decompressing a stream by its first bytes, within a limit on how far it may expand."""

import bz2
import io
import lzma
import re
import sys
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast

from zlib_ng import zlib_ng

from corpusmill.ingest.files import unix_compress
from corpusmill.io.encoding import Stream

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_BAD_GZIP = cast(type[Exception], zlib_ng.error)  # its stubs declare an instance
_BAD_DATA = (
    *(zlib.error, _BAD_GZIP, lzma.LZMAError, zstd.ZstdError),
    *(tarfile.TarError, zipfile.BadZipFile),
)
DAMAGE = (OSError, EOFError, UnicodeError, *_BAD_DATA)
"""What a damaged file raises. A failure of the storage is raised as CorpusmillError instead."""

_CHUNK_BYTES = 1 << 20
_INPUT_BYTES = 1 << 16
_UNCHECKED_BYTES = 8 << 20
_ALWAYS_ALLOWED_BYTES = 256 << 20
_MAX_DICTIONARY_BYTES = 32 << 20
_ZSTD_WINDOW_BITS = 31
"""As `zstd --long=31` writes. Memory is taken only as the content fills the window."""
_ZSTD_FRAME = b"\x28\xb5\x2f\xfd"
_ZSTD_DICTIONARY = re.compile(rb"\x37\xa4\x30\xec.{4}", re.DOTALL)


class _Gzip:
    """zlib-ng's decompressor, faster than zlib's, with the interface of the other three."""

    def __init__(self) -> None:
        self._zlib = zlib_ng.decompressobj(31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, compressed: bytes, max_length: int) -> bytes:
        chunk = self._zlib.decompress(self._zlib.unconsumed_tail + compressed, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(chunk) < max_length
        return chunk


def _members(
    decompressor: Callable[[], Any], source: Any, unchecked_bytes: int = _UNCHECKED_BYTES
) -> Iterator[bytes]:
    """A member is held back until its checksum is right, so flipped bytes yield no false record.

    Web archives have a member for each record. Of a larger one, the last few MB are held back.
    `bz2.open` and `lzma.open` will not do: they take a damaged member for the end of the file.
    """
    compressed = b""
    while compressed := compressed or source.read1(_INPUT_BYTES):
        if not (compressed := compressed.lstrip(b"\0")):  # tapes and tar pad with zeros
            continue
        member, held, held_bytes = decompressor(), deque[bytes](), 0
        while not member.eof:
            if member.needs_input and not (compressed := compressed or source.read1(_INPUT_BYTES)):
                yield from held  # what precedes a cut is sound
                raise EOFError("the compressed data is cut off")
            held.append(member.decompress(compressed, _CHUNK_BYTES))
            compressed, held_bytes = b"", held_bytes + len(held[-1])
            while held_bytes > unchecked_bytes:
                held_bytes -= len(held[0])
                yield held.popleft()
        yield from held
        compressed = member.unused_data


def _zstd(dictionary: zstd.ZstdDict | None = None) -> zstd.ZstdDecompressor:
    options: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_BITS}
    return zstd.ZstdDecompressor(dictionary, options)


def _zstd_with_dictionary(source: Any) -> Iterator[bytes]:
    """A `.warc.zst` has its dictionary in a leading skippable frame, as it is or compressed."""
    size = int.from_bytes(source.read(8)[4:], "little")
    content = source.read(min(size, _MAX_DICTIONARY_BYTES))
    if len(content) < size:
        raise OSError("the zstd dictionary is cut off, or larger than 32 MB")
    if content.startswith(_ZSTD_FRAME):
        decompressor = zstd.ZstdDecompressor()
        content = decompressor.decompress(content, _MAX_DICTIONARY_BYTES)
        if not decompressor.eof:
            raise OSError("the zstd dictionary is cut off, or larger than 32 MB")
    # Other programs may use a frame of this kind for something else.
    dictionary = zstd.ZstdDict(content) if _ZSTD_DICTIONARY.match(content) else None
    yield from _members(partial(_zstd, dictionary), source)


_BZIP2_STARTS = tuple(
    b"BZh%d%b" % (level, block) for level in range(1, 10) for block in (b"1AY&SY", b"\x17rE8P\x90")
)
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Iterator[bytes]]] = {
    (b"\x1f\x8b",): partial(_members, _Gzip),
    # bzip2 has a checksum for every block of 900 kB.
    _BZIP2_STARTS: partial(_members, bz2.BZ2Decompressor, unchecked_bytes=2 * _CHUNK_BYTES),
    (b"\xfd7zXZ\x00",): partial(_members, lzma.LZMADecompressor),
    (_ZSTD_FRAME, b"\x50\x2a\x4d\x18"): partial(_members, _zstd),
    (b"\x5d\x2a\x4d\x18",): _zstd_with_dictionary,
}


class _Chunked(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")
        self._failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._failure:  # a generator that has raised would pass for one that has ended
            raise self._failure
        try:
            self._rest = self._rest or memoryview(next(self._chunks, b""))
        except Exception as error:
            self._failure = error
            raise
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def stream_of(chunks: Iterator[bytes], buffer_bytes: int = _INPUT_BYTES) -> Stream:
    return io.BufferedReader(_Chunked(chunks), buffer_bytes)


class Expansion:
    """How many more bytes the streams that come from one stored file may give."""

    def __init__(self, stored_bytes: int, max_ratio: int) -> None:
        self._max_ratio = max_ratio
        self._left_bytes = max(stored_bytes * max_ratio, _ALWAYS_ALLOWED_BYTES)

    def stream(self, chunks: Iterator[bytes]) -> Stream:
        return stream_of(self._counted(chunks))

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._left_bytes -= len(chunk)
            if self._left_bytes < 0:
                raise OSError(f"it expands more than input.max_expansion ({self._max_ratio}) times")
            yield chunk

    def decompressed(self, source: Stream) -> Stream:
        head = source.peek(10)
        if head.startswith(unix_compress.MAGIC):
            chunks = unix_compress.uncompressed(source, self._left_bytes, _UNCHECKED_BYTES)
            return self.stream(chunks)
        for magic, decompress in _DECOMPRESSORS.items():
            if head.startswith(magic):
                return self.stream(decompress(source))
        return source


def is_compressed(source: Stream) -> bool:
    return any(map(source.peek(10).startswith, [*_DECOMPRESSORS, (unix_compress.MAGIC,)]))
