"""Lists of document ids, one a line."""

from collections.abc import Iterator

import pyarrow as pa

from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.sources.files import SourceFile, Split
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import open_split, read_lines


def read_ids(file: SourceFile) -> Iterator[pa.Array]:
    """Spaces around an id, and the quotes that a spreadsheet puts around a cell, are dropped."""
    with open_split(Split(file), InputSettings()) as reading:
        for lines in read_lines(reading):
            if isinstance(lines, Rejected):
                raise InputError(f"{file.location} line {lines.position}: {lines.reason}")
            yield pa.array([_id(file, *line) for line in lines.numbered()], pa.string())


def _id(file: SourceFile, number: int, line: bytes) -> str:
    try:
        text = line.decode().strip()
    except UnicodeDecodeError:
        raise InputError(f"{file.location} line {number}: not UTF-8. Save it as UTF-8.") from None
    quoted = len(text) > 1 and text[0] == text[-1] == '"'
    return text[1:-1].replace('""', '"') if quoted else text
