"""An input format: the files of the Unix `fortune` program, whose texts end at a line `%`."""

from collections.abc import Iterator
from itertools import groupby

from corpusmill.plugins import Document, Format, Reading, Rejected


def read_fortunes(reading: Reading) -> Iterator[Document | Rejected]:
    runs = groupby(reading.stream, lambda line: line.strip() == b"%")
    texts = (b"".join(lines) for is_separator, lines in runs if not is_separator)
    for position, text in enumerate(texts, 1):
        try:
            yield Document(position, f"{reading.file_id}:{position}", text.decode("utf-8-sig"))
        except UnicodeDecodeError:
            yield Rejected(position, "not UTF-8")


FORMAT = Format("fortune", read_fortunes, extensions=("fortune",), unit="fortune")
