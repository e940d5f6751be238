"""Table files as Arrow reads them. It gets only bytes that have matched their checksums."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import pyarrow as pa

from corpusmill.store import checksums
from corpusmill.store.checksums import BLOCK_BYTES, block_digests, check_blocks, checked_content
from corpusmill.store.concurrency import at_once
from corpusmill.store.storage import ReadSpan, Span, Storage
from corpusmill.store.table import DataFile

_LONGEST_GAP_BYTES = 1 << 16
"""Two spans that are so close come in one request."""
_TAIL_BYTES = 1 << 16
"""Arrow reads at least so much when it looks for a footer."""

_fetched_content = lru_cache(maxsize=48)(checked_content)


@contextmanager
def open_checked(
    storage: Storage, file: DataFile, needed: Callable[[], Iterable[Span]]
) -> Iterator[pa.NativeFile]:
    """`needed` gives the spans that will be read. From object storage they come at once.

    Arrow could fetch them ahead itself. But its threads would then hold Python's objects, and one
    that lets go of them while Python exits aborts the process.
    """
    # From a local disk, picking blocks pays for far smaller files.
    if storage.is_local and file.size_bytes <= checksums.SMALL_FILE_BYTES // 8:
        yield pa.BufferReader(checked_content(storage, file))
    elif not storage.is_local and file.size_bytes <= checksums.SMALL_FILE_BYTES:
        yield pa.BufferReader(_fetched_content(storage, file))
    else:
        with storage.reading(file.path) as read:
            checked = _CheckedFile(storage, file, read)
            if not storage.is_local:
                checked.hold(needed())
            yield pa.PythonFile(checked, "r")


def footer_span(file: DataFile) -> list[Span]:
    return [(max(file.size_bytes - max(file.footer_bytes, _TAIL_BYTES), 0), file.size_bytes)]


class _CheckedFile:
    closed = False

    def __init__(self, storage: Storage, file: DataFile, read: ReadSpan) -> None:
        self._storage, self._file, self._read = storage, file, read
        self._position = 0
        self._held: list[tuple[int, memoryview]] = []

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._file.size_bytes}
        self._position = origins[whence] + offset

    def tell(self) -> int:
        return self._position

    def read(self, size_bytes: int) -> memoryview:
        start = self._position
        stop = self._position = min(start + size_bytes, self._file.size_bytes)
        # Small column chunks follow one another within the blocks of the last read.
        for offset, data in self._held:
            if offset <= start <= stop <= offset + len(data):
                return data[start - offset : stop - offset]
        self.hold([(start, stop)])
        ((offset, data),) = self._held
        return data[start - offset : stop - offset]

    def close(self) -> None:
        """The source belongs to `open_checked`, which closes it."""

    def hold(self, needed: Iterable[Span]) -> None:
        """Read and check the blocks of these spans, and keep them in place of the last."""
        spans = self._in_whole_blocks(needed)
        reads = [partial(self._read, span) for span in spans]
        listing = partial(block_digests, self._storage, self._file)
        digests, *contents = at_once(self._storage, [listing, *reads])
        self._held = []
        for (start, stop), content in zip(spans, contents, strict=True):
            check_blocks(digests, start, memoryview(content), stop - start)
            self._held.append((start, memoryview(content)))

    def _in_whole_blocks(self, needed: Iterable[Span]) -> list[Span]:
        spans: list[Span] = []
        for start, stop in sorted(needed):
            start -= start % BLOCK_BYTES
            stop = min(stop + -stop % BLOCK_BYTES, self._file.size_bytes)
            if spans and start <= spans[-1][1] + _LONGEST_GAP_BYTES:
                start = spans.pop()[0]
            spans.append((start, stop))
        return spans
