"""Records that run over several lines, as in the formats of retrieval test collections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.files.streams import read_lines, too_large
from corpusmill.ingest.formats.reading import Reading


@dataclass(frozen=True)
class Block:
    line: int
    content: bytes


def read_blocks(
    reading: Reading, start: re.Pattern[bytes], name: str
) -> Iterator[Block | Rejected]:
    """From each match of `start` to the next. What precedes the first is a preamble."""
    limit = reading.settings.max_record_bytes
    pieces: list[bytes] = []
    first_line = size = 0
    preamble = b""

    def finished() -> Iterator[Block | Rejected]:
        if first_line:
            whole = size <= limit
            yield (
                Block(first_line, b"".join(pieces))
                if whole
                else too_large(first_line, reading.settings)
            )

    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            if lines.damaged_file:
                yield Rejected(first_line or lines.position, lines.reason, damaged_file=True)
                return
            size = limit + 1
            if not first_line:
                yield lines
            continue
        at, line = 0, lines.first
        preamble = preamble or lines.data.strip()[:40]
        for match in (*start.finditer(lines.data), None):
            end = match.start() if match else len(lines.data)
            size += end - at
            pieces = [*pieces, lines.data[at:end]] if first_line and size <= limit else []
            if match:
                yield from finished()
                line += lines.data.count(b"\n", at, end)
                at, first_line, size, pieces = end, line, 0, []
    yield from finished()
    if preamble and not first_line:
        yield Rejected(1, f"not {name} (it starts with {preamble!r})")
