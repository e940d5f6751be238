"""CSV and TSV. The header, which may stand below a title, shows the separator."""

import csv
import json
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.streams import each_line, not_utf8, too_large
from corpusmill.ingest.formats.fields import FieldReader, Textless
from corpusmill.ingest.formats.reading import Reading
from corpusmill.io.encoding import UNDECODED_BYTE

_HEADER_WITHIN = 30
_LINES_ON_RETRY = 10
"""How far a row may run that starts in lines already searched in vain for a closing quote."""

Line = tuple[int, bytes] | Rejected


def read_csv(reading: Reading) -> Iterator[Record]:
    return _read(reading, ",;\t|")


def read_tsv(reading: Reading) -> Iterator[Record]:
    return _read(reading, "\t,;|")


def _read(reading: Reading, separators: str) -> Iterator[Record]:
    csv.field_size_limit(1 << 30)  # the record limit applies instead
    reader = FieldReader(reading.split.file, reading.settings)
    rest = each_line(reading)
    ahead = deque(islice(rest, _HEADER_WITHIN))
    found = _find_header(ahead, separators, reader, reading.settings.header)
    if found is None:
        yield from _without_header(ahead, rest, separators, reading)
        return
    names, separator = found
    fields = reader.field_map(names)
    needed = max((names.index(path[0]) + 1 for path in fields.sources["text"][:1]), default=0)
    for row in _Rows(ahead, rest, separator, len(names), reading):
        if isinstance(row, Rejected):
            yield row
            continue
        number, cells = row
        if not "".join(cells).strip() or tuple(cells) == names:  # joined files repeat the header
            continue
        if len(cells) < needed or "".join(cells[len(names) :]).strip():
            yield Rejected(
                number, f"{len(cells)} cells under {len(names)} columns: {cells[0][:40]!r}…"
            )
            continue
        record: dict[str, object] = dict.fromkeys(names)
        record |= reversed(list(zip(names, map(str.strip, cells), strict=False)))
        for path in fields.sources["links"]:
            record[path[0]] = listed(str(record[path[0]] or ""))
        yield reader.document(number, record, fields)


def _find_header(
    ahead: deque[Line], separators: str, reader: FieldReader, given: tuple[str, ...]
) -> tuple[tuple[str, ...], str] | None:
    """The column names and the separator. Drops the header and the lines above it from `ahead`."""
    lines = [b"" if isinstance(line, Rejected) else line[1] for line in ahead]
    cut = [
        (at, mark, _split_line(line, mark)) for at, line in enumerate(lines) for mark in separators
    ]
    if given:
        fitting = [mark for _, mark, cells in cut if len(cells) == len(given)]
        return given, max(separators, key=fitting.count)

    def is_header(at: int, mark: str, names: tuple[str, ...]) -> bool:
        """Below rows as full as itself, a row that says no more than "text" is one of them."""
        fields = reader.field_map(names)
        above = [_filled(cells) for row, other, cells in cut if row < at and other == mark]
        set_apart = not above or above[-1] == 0 or max(above) < _filled(names)
        return bool(fields.sources["text"]) and (set_apart or len(fields.used) > 1)

    headers = [found for found in cut if is_header(*found)]
    if not headers:
        return None
    # A title may be the very word "Text". The header is the first of the widest.
    at, separator, names = max(headers, key=lambda found: _filled(found[2]))
    for _ in range(at + 1):
        ahead.popleft()
    return names, separator


def _split_line(line: bytes, mark: str) -> tuple[str, ...]:
    rows = csv.reader([line.decode(errors="replace")], delimiter=mark, skipinitialspace=True)
    return tuple(next(rows, ()))


def _filled(cells: tuple[str, ...]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _without_header(
    ahead: deque[Line], rest: Iterator[Line], separators: str, reading: Reading
) -> Iterator[Rejected]:
    first = next((line[1] for line in ahead if isinstance(line, tuple) and line[1].strip()), b"")
    cells = max((first.decode(errors="replace").split(mark) for mark in separators), key=len)
    reason = (
        f'no "{reading.settings.text_field or "text"}" column (found: '
        f"{', '.join(cell[:30] for cell in cells[:12])}). Set input.text_field, "
        "or name the columns of a file without a header in input.header."
    )
    if "\ufffd" in "".join(cells):
        reason += f" The first row is {not_utf8(0).reason}"
    for lines in (ahead, rest):
        for line in lines:
            if isinstance(line, Rejected):
                yield line
            elif line[1].strip():
                yield Textless(line[0], reason)


def listed(cell: str) -> object:
    """A list in one cell: JSON, or Python's as pandas writes it, or names with marks between."""
    if cell.startswith("[") and cell.endswith("]"):
        with suppress(ValueError, RecursionError):
            return json.loads(cell, parse_int=str, parse_float=str)
        return [item.strip(" '\"") for item in cell[1:-1].split(",")]
    mark = next((mark for mark in ("\n", "|", ";", ", ") if mark in cell), None)
    mark = mark or ("," if "://" not in cell and "," in cell else None)
    return [item.strip() for item in cell.split(mark)]


class _Rows:
    """Rows with their first line's number. A stray quote costs its own line and no other."""

    def __init__(
        self, ahead: deque[Line], rest: Iterator[Line], separator: str, width: int, reading: Reading
    ) -> None:
        self._ahead, self._rest = ahead, rest
        self._separator, self._width, self._settings = separator, width, reading.settings
        self._taken: list[tuple[int, bytes]] = []
        self._too_large, self._searched_to = False, 0

    def __iter__(self) -> Iterator[tuple[int, list[str]] | Rejected]:
        while (line := self._next()) is not None:
            if isinstance(line, Rejected):
                yield line
                continue
            cells = self._cells(line)
            if cells is None:
                unclosed = Rejected(line[0], "a quoted cell is not closed where it should be")
                yield too_large(line[0], self._settings) if self._too_large else unclosed
            elif UNDECODED_BYTE.search("".join(cells)):
                yield not_utf8(line[0])
            else:
                yield line[0], cells

    def _next(self) -> Line | None:
        return self._ahead.popleft() if self._ahead else next(self._rest, None)

    def _cells(self, first: tuple[int, bytes]) -> list[str] | None:
        plain = first[1].decode(errors="surrogateescape").split(self._separator)
        if b'"' not in first[1]:
            return plain
        self._taken, self._too_large = [], False
        lines = (line.decode(errors="surrogateescape") + "\n" for line in self._from(*first))
        try:
            quoted = next(
                csv.reader(lines, delimiter=self._separator, strict=True, skipinitialspace=True)
            )
        except csv.Error:
            quoted = None
        # Most TSV knows no quoting. Lines that are whole rows as they stand are taken so.
        tabs = {line.count(b"\t") for _, line in (first, *self._taken)}
        unquoted = self._separator == "\t" and self._taken and tabs == {self._width - 1} != {0}
        if quoted is not None and not unquoted and (len(quoted) == self._width or not self._taken):
            return quoted if len(quoted) == self._width or len(plain) != self._width else plain
        self._ahead.extendleft(reversed(self._taken))
        self._searched_to = max(self._searched_to, (first, *self._taken)[-1][0])
        return plain if len(plain) == self._width and self._separator == "\t" else None

    def _from(self, number: int, first: bytes) -> Iterator[bytes]:
        yield first
        size, most = len(first), _LINES_ON_RETRY if number < self._searched_to else None
        while len(self._taken) != most and (line := self._next()) is not None:
            if isinstance(line, Rejected):
                self._ahead.appendleft(line)
                return
            self._taken.append(line)
            size += len(line[1]) + 1
            if size > self._settings.max_record_bytes:
                self._too_large = True
                return
            yield line[1]
