"""Decompressing what compress(1) wrote. The library cannot pause, so its output is spooled."""

from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

import ncompress

from corpusmill.errors import CorpusmillError
from corpusmill.io.encoding import Stream

MAGIC = b"\x1f\x9d"

_CHUNK_BYTES = 1 << 20
_IN_MEMORY_BYTES = 16 << 20


@dataclass
class _Relay:
    """The library's input and output. An exception in either could abort the process.

    So a failure is kept for later, and the input ends there, as it does past `most_bytes`.
    """

    source: Stream
    spool: IO[bytes]
    most_bytes: int
    size_bytes: int = 0
    failure: Exception | None = None

    def read(self, size: int) -> bytes:
        if self.failure or self.size_bytes > self.most_bytes:
            return b""
        try:
            return self.source.read1(size)
        except Exception as error:
            self.failure = error
            return b""

    def write(self, chunk: bytes) -> int:
        try:
            if self.size_bytes <= self.most_bytes:
                self.size_bytes += self.spool.write(chunk)
        except OSError as error:
            self.failure = CorpusmillError(f"cannot decompress into TMPDIR: {error}")
        return len(chunk)


def uncompressed(source: Stream, most_bytes: int, unchecked_bytes: int) -> Iterator[bytes]:
    """Yield the content, or just over `most_bytes` of it.

    The format has no checksum. Damage shows as an impossible code, some way after it occurred, so
    the `unchecked_bytes` before one are dropped.
    """
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as spool:
        relay = _Relay(source, spool, most_bytes)
        try:
            ncompress.decompress(relay, relay)
        except (ValueError, RuntimeError) as error:
            relay.failure = relay.failure or OSError(f"compress(1) data: {error}")
            spool.truncate(max(relay.size_bytes - unchecked_bytes, 0))
        spool.seek(0)
        while chunk := spool.read(_CHUNK_BYTES):
            yield chunk
    if relay.failure:
        raise relay.failure
