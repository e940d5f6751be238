"""Looking ahead in a stream that can be read only once."""

import re
import shutil
from tempfile import SpooledTemporaryFile

from corpusmill.errors import CorpusmillError
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.io.encoding import Stream

_CHUNK_BYTES = 1 << 18
_MEMORY_BYTES = 4 << 20
_OVERLAP_BYTES = 1 << 10
"""A match of up to this length is found also where it lies across two chunks."""


class Lookahead:
    """What has been looked at and not yet skipped is kept: a few MB in memory, more on disk.

    Damage ends the bytes as the end of the file would, so that looking ahead into it spoils no
    record before it. The caller raises `damage` when it gets there.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._has_ended = False
        self._kept = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
        self._start = self._stop = 0
        self.damage: Exception | None = None

    def close(self) -> None:
        self._kept.close()

    def peek(self, size: int, offset: int = 0) -> bytes:
        """The bytes from `offset` ahead. Fewer than `size` only at the end."""
        start = self._start + offset
        while self._stop < start + size and not self._has_ended:
            self._keep(self._next_chunk())
        self._kept.seek(min(start, self._stop))
        return self._kept.read(size)

    def skip(self, size: int) -> None:
        """Pass over bytes that `peek` has returned."""
        self._start += size
        left = self._stop - self._start
        if self._start > max(left, _CHUNK_BYTES):  # so that copying takes linear time in all
            with self._kept as old:
                old.seek(self._start)
                self._kept = SpooledTemporaryFile(_MEMORY_BYTES)  # noqa: SIM115
                shutil.copyfileobj(old, self._kept)
            self._start, self._stop = 0, left

    def skip_to(self, pattern: re.Pattern[bytes], limit: int) -> int:
        """Skip to the pattern's first group, but at most `limit` bytes. Returns how many."""
        skipped, step = 0, _OVERLAP_BYTES
        while skipped < limit and (chunk := self.peek(step + _OVERLAP_BYTES)):
            found = pattern.search(chunk)
            size = min(found.start(1) if found else min(step, len(chunk)), limit - skipped)
            self.skip(size)
            skipped += size
            if found:
                break
            step = min(4 * step, limit - skipped, _CHUNK_BYTES)
        return skipped

    def _next_chunk(self) -> bytes:
        try:
            chunk = self._stream.read1(_CHUNK_BYTES)
        except DAMAGE as error:
            chunk, self.damage = b"", error
        self._has_ended = not chunk
        return chunk

    def _keep(self, chunk: bytes) -> None:
        try:
            self._kept.seek(self._stop)
            self._stop += self._kept.write(chunk)
        except OSError as error:  # it would pass for damage to the input
            raise CorpusmillError(f"cannot write a temporary file: {error}. See TMPDIR.") from None
