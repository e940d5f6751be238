"""Records that run over several lines, as in the formats of retrieval test collections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.rejections import too_large
from corpusmill.ingest.formats.reading import Reading


@dataclass(frozen=True)
class Block:
    line: int
    content: bytes


def read_blocks(
    reading: Reading, start: re.Pattern[bytes], name: str
) -> Iterator[Block | Rejected]:
    """Yield a block from each match of `start` to the next. Before the first is a preamble."""
    limit = reading.settings.max_record_bytes
    chunks: list[bytes] = []
    first_line = size = 0
    preamble = b""

    def finished() -> Block | Rejected:
        if size > limit:
            return too_large(first_line, reading.settings)
        return Block(first_line, b"".join(chunks))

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
            chunks = [*chunks, lines.data[at:end]] if first_line and size <= limit else []
            if match:
                if first_line:
                    yield finished()
                line += lines.data.count(b"\n", at, end)
                at, first_line, size, chunks = end, line, 0, []
    if first_line:
        yield finished()
    elif preamble:
        yield Rejected(1, f"not {name} (it starts with {preamble!r})")
