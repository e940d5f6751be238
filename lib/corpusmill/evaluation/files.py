"""Reading the lines of topics, qrels and runs."""

import logging
from collections.abc import Iterator

from corpusmill.errors import InputError
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.streams import open_split
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.delimited import Line
from corpusmill.io.encoding import decode_lines
from corpusmill.io.locations import absolute, locate, unreadable

log = logging.getLogger("corpusmill")


def read_lines(
    location: str, what: str, endpoint: str | None, keep_undecoded: bool = False
) -> Iterator[Line]:
    """Yield each line of a file, which may be compressed, with its number and without its end."""
    filesystem, path = locate(absolute(location), endpoint)
    try:
        info = filesystem.get_file_info(path)
    except OSError as error:
        raise unreadable(location, error) from None
    if not info.is_file:
        problem = "no such file" if info.mtime is None else "not a plain file"
        raise InputError(f"{location}: {problem}; expected {what}")
    file = SourceFile(absolute(location), info.base_name, info.size, 0, endpoint=endpoint)
    try:
        with open_split(Split(file), InputSettings()) as reading:
            for number, line in enumerate(
                decode_lines(reading.stream, location, keep_undecoded), 1
            ):
                yield number, line.rstrip("\r\n")
    except DAMAGE as error:
        raise InputError(f"{location}: cannot read {what}: {error}") from None


def note_heading(location: str, line: Line) -> None:
    """A line above the first row is skipped, but never silently: it may be a broken row."""
    log.warning("%s line %d is taken for a heading: %r", location, line[0], line[1][:80])
