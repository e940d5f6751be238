"""Reading an input in chunks of whole lines."""

import codecs
import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.rejections import damaged, too_large
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.files.streams import CHUNK_BYTES, as_utf8, open_span, reading_of
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings

_NUMPY_FROM_BYTES = 8 << 10


@dataclass(frozen=True)
class Lines:
    first: int
    """The number of the first line."""
    data: bytes
    """Whole lines, each ending in a line feed alone."""

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        """The lines that are not blank. A stream finds their ends faster than `split` does."""
        numbered = enumerate(io.BytesIO(self.data), self.first)
        return ((number, line[:-1]) for number, line in numbered if not line.isspace())


def read_lines(reading: Reading) -> Iterator[Lines | Rejected]:
    """Yield chunks of whole lines. A line past the size limit is dropped as it streams by."""
    limit = reading.settings.max_record_bytes
    number = reading.split.first_line
    unfinished: list[bytes] = []
    size = 0
    try:
        for chunk in _line_feeds(_chunks(reading, min(limit, CHUNK_BYTES))):
            head = chunk.find(b"\n")
            size += len(chunk) if head < 0 else head
            if head < 0:
                unfinished.append(chunk)
                if size > limit:
                    unfinished.clear()
                continue
            if size > limit:
                yield too_large(number, reading.settings)
                unfinished, chunk, number = [], chunk[head + 1 :], number + 1
            end = chunk.rfind(b"\n") + 1
            if end:
                yield Lines(number, b"".join([*unfinished, chunk[:end]]))
            number += _lines_in(chunk)
            unfinished, size = [chunk[end:]], len(chunk) - end
    except DAMAGE as error:
        yield damaged(number, error)


def count_lines(settings: InputSettings, split: Split) -> int:
    with open_span(split) as stored:
        chunks = _chunks(reading_of(stored, split, settings), CHUNK_BYTES)
        return sum(map(_lines_in, _line_feeds(chunks)))


def _lines_in(chunk: bytes) -> int:
    """NumPy is several times as fast as `bytes.count`, once that repays the call."""
    if len(chunk) < _NUMPY_FROM_BYTES:
        return chunk.count(b"\n")
    return int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))


def _chunks(reading: Reading, size: int) -> Iterator[bytes]:
    """Yield the split in UTF-8, without a byte-order mark."""
    stream, split = as_utf8(reading), reading.split
    left = sys.maxsize if split.stop is None else split.stop - split.start
    first = split.start == 0
    while left and (chunk := stream.read1(min(size, left))):
        left -= len(chunk)
        yield chunk.removeprefix(codecs.BOM_UTF8) if first else chunk
        first = False


def _line_feeds(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Turn every kind of line end into a line feed, and add one to a last line without."""
    last = b"\n"
    for raw in filter(None, chunks):
        chunk = raw.removeprefix(b"\n") if last == b"\r" else raw
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk
        last = raw[-1:]
    if last not in b"\r\n":
        yield b"\n"
