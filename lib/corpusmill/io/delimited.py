r"""Delimited text: cells, rows, and the separator and header that the first lines show.

A cell that starts with a quote runs to its closing quote, perhaps lines later. Within it, Excel
and pandas double each quote, while Spark writes `\"` for a quote and `\\` for a backslash. A file
is read by the rule under which more of it is well formed. The separator " " stands for any run of
white space, and knows no quoting.
"""

import csv
import re
import sys
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

SEPARATORS = "\t,;| "
HEADER_WITHIN = 30
"""A header is looked for in this many lines."""

_FILLER = re.compile(r'(?:[\s,;|]|"")*+$|\s*#+(\s|$)|sep=.$|```\w*$')
_LOOK_AHEAD_CHARS = 1 << 20
"""How much of a file is examined at once for the way in which it escapes quotes."""
_LINES_ON_RETRY = 10
"""How far a row may run that starts in lines already searched in vain for a closing quote."""

Line = tuple[int, str]
"""A line's number, and its text without the line end."""
Row = tuple[int, list[str]]
"""The number of a row's first line, and its cells."""
Layout = TypeVar("Layout", bound=Hashable)
Gap = TypeVar("Gap")


@dataclass(frozen=True)
class Header:
    index: int
    """Its place among the lines that were searched, from 0."""
    separator: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class Unclosed:
    """A line with a quoted cell that is not closed where it should be."""

    line: int
    text: str
    too_large: bool
    """Whether the search for the closing quote ended at the size limit."""


def is_filler(line: str) -> bool:
    """An empty row, a comment, a spreadsheet's hint at the separator, or a pasted code fence."""
    return bool(_FILLER.match(line))


def split(line: str, separator: str, strip: bool = True) -> list[str]:
    """The cells of one line. If its quotes are not well formed, they are text."""
    if separator == " ":
        return line.split()
    cells = (_parse_line(line, separator) if '"' in line else None) or line.split(separator)
    return [cell.strip() for cell in cells] if strip else cells


def filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell]


def find_header(
    lines: Sequence[str], is_header: Callable[[Header], bool], separators: str = SEPARATORS
) -> Header | None:
    """The first of the widest lines that pass for a header, since a title may pass too."""
    candidates = (
        Header(index, separator, tuple(split(line, separator)))
        for index, line in enumerate(lines[:HEADER_WITHIN])
        for separator in separators
    )
    return max(
        filter(is_header, candidates),
        key=lambda header: (header.separator != " ", len(filled(header.names))),
        default=None,
    )


def count_layouts(
    lines: Sequence[str],
    layout_of: Callable[[list[str]], Layout | None],
    separators: str = SEPARATORS,
) -> Counter[tuple[str, Layout]]:
    """For a file without a header: how many lines have each layout under each separator.

    `layout_of` says what a line's cells are, such as how many, or None if they are no row.
    Of equal counts, `most_common` gives the earlier separator first.
    """
    return Counter(
        (separator, layout)
        for separator in separators
        for line in lines
        if (layout := layout_of(split(line, separator))) is not None
    )


class Rows(Generic[Gap]):
    """The rows in numbered lines, blank ones too. A stray quote costs its own line and no other.

    Cells are not stripped. A row of several lines must have `width` cells, and is taken apart
    again if `is_row` holds for each of its lines. By default that is so for lines with `width`
    cells between tabs, because most TSV knows no quoting. Anything among the lines that is not a
    tuple, such as a report of damage, is passed on in its place. `backslash_escapes` is the rule
    for a file that is well formed under both.
    """

    def __init__(
        self,
        lines: Iterable[Line | Gap],
        separator: str,
        width: int,
        *,
        is_row: Callable[[str], object] | None = None,
        backslash_escapes: bool = False,
        max_row_bytes: int = sys.maxsize,
    ) -> None:
        self._ahead: deque[Line | Gap] = deque()
        self._rest = iter(lines)
        self._separator, self._width, self._max_row_bytes = separator, width, max_row_bytes
        self._is_row = is_row or self._is_plain_tsv
        self._backslash_escapes = backslash_escapes
        self._taken: list[Line] = []
        self._too_large = False
        self._searched_to = self._examined_to = 0

    def __iter__(self) -> Iterator[Row | Unclosed | Gap]:
        while (line := self._next()) is not None:
            if not isinstance(line, tuple):
                yield line
            elif self._separator == " ":
                yield line[0], line[1].split()
            elif '"' not in line[1]:
                yield line[0], line[1].split(self._separator)
            elif (cells := self._quoted_row(line)) is not None:
                yield line[0], cells
            else:
                yield Unclosed(line[0], line[1], self._too_large)

    def _next(self) -> Line | Gap | None:
        return self._ahead.popleft() if self._ahead else next(self._rest, None)

    def _is_plain_tsv(self, line: str) -> bool:
        return self._separator == "\t" and self._width > 1 and line.count("\t") == self._width - 1

    def _quoted_row(self, first: Line) -> list[str] | None:
        cells = _parse(self._lines_from(first), self._separator)
        if cells is not None and self._fits(cells):
            return cells
        lines, too_large = self._put_back(), self._too_large
        if any("\\" in text for _, text in lines):  # joined files may change the rule
            self._backslash_escapes = not self._backslash_escapes
            other = _parse(self._lines_from(first), self._separator)
            if other is not None and self._fits(other):
                return other
            self._backslash_escapes = not self._backslash_escapes
            self._searched_to = max(self._searched_to, self._put_back()[-1][0])
        self._searched_to, self._too_large = max(self._searched_to, lines[-1][0]), too_large
        if cells is None or len(lines) > 1:
            cells = _parse_line(first[1], self._separator)
        plain = first[1].split(self._separator)
        if cells is not None:
            return plain if len(plain) == self._width and len(cells) != self._width else cells
        return plain if self._separator == "\t" and len(plain) == self._width else None

    def _fits(self, cells: list[str]) -> bool:
        if len(cells) < self._width or any(cells[self._width :]):
            return False
        return len(self._taken) == 1 or not all(self._is_row(text) for _, text in self._taken)

    def _put_back(self) -> list[Line]:
        """Return the lines of a failed attempt. All but the first will be read again."""
        self._ahead.extendleft(reversed(self._taken[1:]))
        return self._taken

    def _lines_from(self, first: Line) -> Iterator[str]:
        """Feed `csv` one row. It asks for a further line only from within a quoted cell."""
        self._taken, self._too_large = [first], False
        yield self._for_csv(first, "")
        size_bytes = len(first[1].encode(errors="replace"))
        most = _LINES_ON_RETRY if first[0] < self._searched_to else sys.maxsize
        while len(self._taken) <= most and (line := self._next()) is not None:
            if not isinstance(line, tuple):
                self._ahead.appendleft(line)
                return
            self._taken.append(line)
            size_bytes += len(line[1].encode(errors="replace")) + 1
            if size_bytes > self._max_row_bytes:
                self._too_large = True
                return
            yield self._for_csv(line, '"')

    def _for_csv(self, line: Line, open_quote: str) -> str:
        number, text = line
        if "\\" in text:
            if number > self._examined_to:
                self._choose_rule()
            if self._backslash_escapes:
                text = _double_quotes(open_quote + text, self._separator)[len(open_quote) :]
        return text + "\n"

    def _choose_rule(self) -> None:
        """Examine the text from this row on. If both rules fit it, a later stretch may decide."""
        following: list[Line | Gap] = []
        lines, size = self._taken.copy(), 0
        while size < _LOOK_AHEAD_CHARS and (line := self._next()) is not None:
            following.append(line)
            if not isinstance(line, tuple):
                break
            lines.append(line)
            size += len(line[1]) + 1
        self._ahead.extendleft(reversed(following))
        rule = _escapes_with_backslash("".join(f"{text}\n" for _, text in lines), self._separator)
        if rule is None:
            self._examined_to = lines[-1][0]
        else:
            self._backslash_escapes, self._examined_to = rule, sys.maxsize


def _parse(lines: Iterable[str], separator: str) -> list[str] | None:
    """The first row of lines with doubled quotes, or None if it is not well formed."""
    csv.field_size_limit(1 << 30)  # the limit on a row applies instead
    try:
        return next(csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True))
    except csv.Error:
        return None


def _parse_line(line: str, separator: str) -> list[str] | None:
    """Parse a line by the rule that suits it. Aligned columns have spaces after closing quotes."""
    if "\\" in line and _escapes_with_backslash(f"{line}\n", separator):
        line = _double_quotes(line, separator)
    if '" ' in line:
        mark = re.escape(separator)
        line = re.sub(rf'((?:^|{mark}) *+"(?:[^"]++|"")*+")(?: +(?={mark}|$))?', r"\1", line)
    return _parse([line], separator)


def _escapes_with_backslash(text: str, separator: str) -> bool | None:
    """Whether Spark's rule fits more of these whole lines than Excel's. None if it is a tie."""
    mark = re.escape(separator)

    def reach(quoted: str) -> int:
        cells = re.match(rf'(?:(?: *+"(?:{quoted})*+" *+|[^"{mark}\n]*+)[{mark}\n])*+', text)
        return cells.end() if cells else 0

    spark, excel = reach(r'[^"\\]++|\\["\\]'), reach(r'[^"]++|""')
    return None if spark == excel else spark > excel


def _double_quotes(line: str, separator: str) -> str:
    """Respell Spark's quoted cells as Excel's.

    The `escapechar` of `csv` would also drop the backslashes that Spark leaves in unquoted cells.
    """

    def respell(cell: re.Match[str]) -> str:
        return "\\".join(part.replace('\\"', '""') for part in cell[0].split("\\\\"))

    return re.sub(rf'(?:^|{re.escape(separator)}) *+"(?:[^"\\]++|\\.?|"")*+', respell, line)
