"""CSV and TSV. The header, which may stand below a title, shows the separator."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.rejections import not_utf8, too_large
from corpusmill.ingest.formats.fields import FieldReader, Textless
from corpusmill.ingest.formats.header_shape import header_by_shape
from corpusmill.ingest.formats.reading import Reading
from corpusmill.io.delimited import (
    HEADER_WITHIN,
    Header,
    Line,
    Rows,
    Unclosed,
    filled,
    find_header,
    split,
)
from corpusmill.io.encoding import has_undecoded_byte

_SPARK_PART = re.compile(r"part-\d+-[^/]*c\d{3}\.[^/]+$")
"""Spark's name for its files, which tells how they escape where the content does not."""


def read_csv(reading: Reading) -> Iterator[Record]:
    return _read(reading, ",;\t|")


def read_tsv(reading: Reading) -> Iterator[Record]:
    return _read(reading, "\t,;|")


def _read(reading: Reading, separators: str) -> Iterator[Record]:
    reader = FieldReader(reading.split.file, reading.settings)
    rest = _lines(reading)
    ahead = list(islice(rest, HEADER_WITHIN))
    sample = ["" if isinstance(line, Rejected) else _legible(line[1]) for line in ahead]
    header = _header(sample, separators, reader)
    if header is None:
        yield from _without_header(sample, chain(ahead, rest), separators, reading)
        return
    headings, width = list(header.names), len(header.names)
    columns = _columns(headings)
    if reading.settings.whole_records:  # a column without a heading holds text too
        columns = _columns([heading or "column" for heading in headings])
    fields = reader.field_map(tuple(columns))
    needed = max((columns[path[0]] + 1 for path in fields.sources["text"][:1]), default=0)
    rows: Rows[Rejected] = Rows(
        chain(ahead[header.index + 1 :], rest),
        header.separator,
        width,
        backslash_escapes=bool(_SPARK_PART.search(reading.split.file.name)),
        max_row_bytes=reading.settings.max_record_bytes,
    )
    for row in rows:
        if not isinstance(row, tuple):
            yield _unclosed(row, reading) if isinstance(row, Unclosed) else row
            continue
        number, cells = row[0], list(map(str.strip, row[1]))
        if has_undecoded_byte("".join(cells)):
            yield not_utf8(number)
        elif not any(cells) or cells == headings or (cells == ["```"] and width > 1):
            continue  # joined files repeat the header, and pasted ones end in a code fence
        elif len(cells) < needed or any(cells[width:]):
            yield Rejected(number, f"{len(cells)} cells under {width} columns: {cells[0][:40]!r}…")
        else:
            cells += [""] * (width - len(cells))
            record: dict[str, object] = {name: cells[at] or None for name, at in columns.items()}
            for name, *_ in fields.sources["links"]:
                if cell := cells[columns[name]]:
                    record[name] = listed(cell)
            yield reader.document(number, record, fields)


def _lines(reading: Reading) -> Iterator[Line | Rejected]:
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
            continue
        for number, line in enumerate(lines.data.split(b"\n")[:-1], lines.first):
            text = line.decode(errors="surrogateescape")
            yield number, text.removeprefix("\ufeff")  # joined files have several marks


def _legible(line: str) -> str:
    return line.encode(errors="surrogateescape").decode(errors="replace")


def _columns(headings: Sequence[str]) -> dict[str, int]:
    """The column of each field. A blank heading makes none, and a repeated one is numbered."""
    columns: dict[str, int] = {}
    taken, repeats = set(headings), dict.fromkeys(headings, 1)
    for at, heading in enumerate(headings):
        name = heading
        while name in columns or (name != heading and name in taken):
            repeats[heading] += 1
            name = f"{heading}_{repeats[heading]}"
        if name:
            columns[name] = at
    return columns


def _header(lines: list[str], separators: str, reader: FieldReader) -> Header | None:
    if given := reader.settings.header:
        fitting = [
            mark for line in lines for mark in separators if len(split(line, mark)) == len(given)
        ]
        return Header(-1, max(separators, key=fitting.count), given)
    if reader.settings.whole_records:
        return header_by_shape(lines, separators)

    def is_header(header: Header) -> bool:
        """Below rows as full as itself, a row that says no more than "text" is one of them."""
        fields = reader.field_map(tuple(_columns(header.names)))
        if not fields.sources["text"]:
            return False
        above = [len(filled(split(line, header.separator))) for line in lines[: header.index]]
        set_apart = not above or above[-1] == 0 or max(above) < len(filled(header.names))
        return set_apart or len(fields.used) > 1

    return find_header(lines, is_header, separators)


def _without_header(
    sample: list[str], lines: Iterable[Line | Rejected], separators: str, reading: Reading
) -> Iterator[Rejected]:
    first = next(filter(str.strip, sample), "")
    cells = max((split(first, mark) for mark in separators), key=len)
    reason = (
        f'no "{reading.settings.text_field or "text"}" column (found: '
        f"{', '.join(cell[:30] for cell in cells[:12])}). Set input.text_field, "
        "or name the columns of a file without a header in input.header."
    )
    if "\ufffd" in first:
        reason += f" The first row is {not_utf8(0).reason}"
    for line in lines:
        if isinstance(line, Rejected):
            yield line
        elif line[1].strip():
            yield Textless(line[0], reason)


def _unclosed(row: Unclosed, reading: Reading) -> Rejected:
    if row.too_large:
        return too_large(row.line, reading.settings)
    return Rejected(row.line, "a quoted cell is not closed where it should be")


def listed(cell: str) -> object:
    """A list in one cell: JSON, or Python's as pandas writes it, or names with marks between."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=str, parse_float=str)
        return [item.strip(" '\"") for item in cell[1:-1].split(",")]
    mark = next((mark for mark in ("\n", "|", ";", ", ") if mark in cell), None)
    mark = mark or ("," if "://" not in cell and "," in cell else None)
    return [item.strip() for item in cell.split(mark)]
