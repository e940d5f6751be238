"""Decompressing a stream by its first bytes, within a limit on how far it may expand."""

import bz2
import io
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, UnicodeError)
"""What a damaged file raises. A failure of the storage is raised as CorpusmillError instead."""

_CHUNK_BYTES = 1 << 20
_INPUT_BYTES = 1 << 16
_UNCHECKED_BYTES = 8 << 20
_ALWAYS_ALLOWED_BYTES = 256 << 20


def _gzip_chunks(source: Any) -> Iterator[bytes]:
    """A member is held back until its checksum is right, so flipped bytes yield no false record.

    Web archives have a member for each record. Of a larger one, the last few MB are held back.
    """
    compressed = b""
    while compressed := compressed or source.read1(_INPUT_BYTES):
        if not (compressed := compressed.lstrip(b"\0")):  # tapes and tar pad with zeros
            continue
        member, held, held_bytes = zlib.decompressobj(31), list[bytes](), 0
        while not member.eof:
            compressed = compressed or source.read1(_INPUT_BYTES)
            chunk = member.decompress(compressed, _CHUNK_BYTES)
            if not compressed and not chunk and not member.eof:
                yield from held  # what precedes a cut is sound
                raise EOFError("the compressed data is cut off")
            compressed = member.unconsumed_tail
            held.append(chunk)
            held_bytes += len(chunk)
            while held_bytes > _UNCHECKED_BYTES:
                held_bytes -= len(held[0])
                yield held.pop(0)
        yield from held
        compressed = member.unused_data


def _library_chunks(opener: Callable[[Any], Any], source: Any) -> Iterator[bytes]:
    return iter(partial(opener(source).read1, _CHUNK_BYTES), b"")


_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Iterator[bytes]]] = {
    (b"\x1f\x8b",): _gzip_chunks,
    tuple(b"BZh%d1AY&SY" % level for level in range(1, 10)): partial(_library_chunks, bz2.open),
    (b"\xfd7zXZ\x00",): partial(_library_chunks, lzma.open),
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): partial(_library_chunks, zstd.open),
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


class Expansion:
    """How many more bytes the streams that come from one stored file may give."""

    def __init__(self, stored_bytes: int, most_times: int) -> None:
        self._most_times = most_times
        self._left_bytes = max(stored_bytes * most_times, _ALWAYS_ALLOWED_BYTES)

    def stream(self, chunks: Iterator[bytes]) -> "io.BufferedReader[Any]":
        return io.BufferedReader(_Chunked(self._counted(chunks)), _INPUT_BYTES)

    def _counted(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._left_bytes -= len(chunk)
            if self._left_bytes < 0:
                raise OSError(
                    f"it expands more than input.max_expansion ({self._most_times}) times"
                )
            yield chunk

    def decompressed(self, source: "io.BufferedReader[Any]") -> "io.BufferedReader[Any]":
        head = source.peek(10)
        for magic, chunks in _DECOMPRESSORS.items():
            if head.startswith(magic):
                return self.stream(chunks(source))
        return source


def is_compressed(source: "io.BufferedReader[Any]") -> bool:
    return any(map(source.peek(10).startswith, _DECOMPRESSORS))
