"""An object as a file, in few requests and little memory.

A request asks for a long range, whose body is taken only as fast as it is read. So the network
works ahead of the reader, and the length of a range costs no memory.
"""

import io
import os
from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

from corpusmill.io.objects.bucket import Bucket, PastTheEnd
from corpusmill.io.objects.retries import TransientError, retrying
from corpusmill.io.spool import Spool

_CHUNK_BYTES = 256 << 10
_SHORTEST_RANGE_BYTES, _LONGEST_RANGE_BYTES = 64 << 10, 256 << 20
_GROWTH = 16
"""A reader that uses up a range gets one so many times as long."""
_MOST_DOWNLOADS = 8

_BLOCK_BYTES = 1 << 20
_MOST_KEPT_BLOCKS = 512
_LONGEST_SKIP_BLOCKS = 16


class _Download:
    """A range of an object, and how far it has been read."""

    def __init__(self, start: int, stop: int) -> None:
        self.start, self.position, self.stop = start, start, stop
        self.chunks: Iterator[Any] | None = None
        self.rest = memoryview(b"")


class ObjectReader(io.RawIOBase):
    """A seekable object. `expected` is a span that will be read through, so it is one request."""

    def __init__(
        self,
        bucket: Bucket,
        key: str,
        size_bytes: int | None = None,
        expected: tuple[int, int] = (0, 0),
    ) -> None:
        self._bucket, self._key, self._size_bytes = bucket, key, size_bytes
        self._expected = range(*expected)
        self._position = 0
        self._version: str | None = None
        self._downloads: OrderedDict[int, _Download] = OrderedDict()
        """By their positions, the least recently read first."""
        self._blocks: OrderedDict[int, tuple[int, int]] = OrderedDict()
        """The place and size in the spool of each block that is kept, in the same order."""
        self._spool: Any = None

    def expect_all(self) -> None:
        self._expected = range(self._size())

    def keep_what_is_read(self) -> None:
        """For a reader that jumps about, as among the columns of Parquet or the members of a zip.

        From now on whole blocks are read, and the latest are kept in a temporary file.
        """
        self._spool = self._spool or Spool()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        if whence != os.SEEK_SET:
            offset += self._position if whence == os.SEEK_CUR else self._size()
        if offset < 0:
            raise OSError("cannot seek before the start of the file")
        self._position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        """Fills the buffer, unless the object ends first."""
        read = self._read_from_network if self._spool is None else self._read_from_block
        filled = _fill(memoryview(buffer).cast("B"), read, self._position)
        self._position += filled
        return filled

    def readall(self) -> bytes:
        return self.read(max(self._size() - self._position, 0)) or b""

    def close(self) -> None:
        self._downloads.clear()
        if self._spool is not None:
            self._spool.close()
        super().close()

    def _size(self) -> int:
        if self._size_bytes is None:
            found = self._bucket.head(self._key)
            if found is None:
                raise FileNotFoundError("there is no such object")
            self._size_bytes = found.size_bytes
        return self._size_bytes

    def _read_from_block(self, position: int, view: memoryview) -> int:
        block, offset = divmod(position, _BLOCK_BYTES)
        if block not in self._blocks:
            # To read on through a gap is cheaper than a request, and what lies there is kept.
            near = range(block, block - _LONGEST_SKIP_BLOCKS - 1, -1)
            first = next((each for each in near if each * _BLOCK_BYTES in self._downloads), block)
            for each in range(first, block + 1):
                self._keep(each)
        self._blocks.move_to_end(block)
        place, size_bytes = self._blocks[block]
        self._spool.seek(place + offset)
        return self._spool.readinto(view[: max(size_bytes - offset, 0)])

    def _keep(self, block: int) -> None:
        content = memoryview(bytearray(_BLOCK_BYTES))
        filled = _fill(content, self._read_from_network, block * _BLOCK_BYTES)
        if block in self._blocks:
            return
        place = len(self._blocks) * _BLOCK_BYTES
        if len(self._blocks) == _MOST_KEPT_BLOCKS:
            _, (place, _) = self._blocks.popitem(last=False)
            self._expected = range(0)  # each jump may now be a request, which must be short
        self._spool.seek(place)
        self._blocks[block] = place, self._spool.write(content[:filled])

    def _read_from_network(self, position: int, view: memoryview) -> int:
        if self._size_bytes is not None and position >= self._size_bytes:
            return 0
        download = self._downloads.pop(position, None)
        if download is None or position == download.stop:
            download = self._next_download(position, len(view), download)
        if not download.rest:
            location = f"{self._bucket.location}/{self._key}"
            download.rest = retrying(lambda: self._next_chunk(download), location)
        count = min(len(view), len(download.rest))
        view[:count], download.rest = download.rest[:count], download.rest[count:]
        download.position += count
        self._downloads[download.position] = download
        if len(self._downloads) > _MOST_DOWNLOADS:
            self._downloads.popitem(last=False)
        return count

    def _next_download(self, start: int, wanted_bytes: int, used_up: _Download | None) -> _Download:
        stop = start + max(wanted_bytes, _SHORTEST_RANGE_BYTES)
        if start in self._expected:
            stop = max(stop, self._expected.stop)
        elif used_up:
            grown_bytes = min(_GROWTH * (used_up.stop - used_up.start), _LONGEST_RANGE_BYTES)
            stop = max(stop, start + grown_bytes)
        return _Download(start, stop)

    def _next_chunk(self, download: _Download) -> memoryview:
        """Empty at the end of the object. After a failure, the next call asks for what is left."""
        chunks, download.chunks = download.chunks, None
        if chunks is None:
            try:
                answer = self._bucket.start_download(self._key, (download.position, download.stop))
            except PastTheEnd:
                self._check_version(
                    None, min(download.position, self._size()) if download.position else 0
                )
                return memoryview(b"")
            self._check_version(answer.meta["e_tag"], answer.meta["size"])
            chunks = iter(answer.stream(_CHUNK_BYTES))
        with self._bucket.failures():
            chunk = next(chunks, None)
        if not chunk:
            raise TransientError("the answer was cut off")
        download.chunks = chunks
        return memoryview(chunk)

    def _check_version(self, version: str | None, size_bytes: int) -> None:
        """Bytes of two versions must never pass for one file."""
        if self._version not in (None, version):
            raise OSError("it was replaced while it was being read")
        self._version, self._size_bytes = version, size_bytes


def _fill(view: memoryview, read: Callable[[int, memoryview], int], position: int) -> int:
    """Read from `position` on until `view` is full or the object ends. Returns the count."""
    filled = 0
    while filled < len(view) and (count := read(position + filled, view[filled:])):
        filled += count
    return filled
