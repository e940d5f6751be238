"""The separator and header of a table whose columns may have any names, or none."""

import csv
import re
from collections import Counter

from corpusmill.io.delimited import Header, filled, is_filler

_NAME = re.compile(r"(?=.{,60}$)(?=.*[^\W\d])\S+(?: +\S+){,4}(?<![.?!])")
"""A few words, which are no number and no sentence."""
_LEAST_REGULAR = 0.8
"""The share of rows that must agree before a separator overrules that of the extension."""


def header_by_shape(lines: list[str], separators: str) -> Header:
    """The first full row if it reads as names. Else the columns are numbered.

    The first separator is that of the file's extension. The index is always -1, so that rows
    above the header are read too.
    """
    tables = {mark: _rows(lines, mark) for mark in separators}
    shares = {mark: _regular_share(rows) for mark, rows in tables.items()}
    separator = max(separators, key=shares.__getitem__)
    if shares[separator] < _LEAST_REGULAR:
        separator = separators[0]
    rows = tables[separator]
    width = _usual_width(rows)
    # A title fills only its first cell, however many a spreadsheet has padded it to.
    first = next((row for row in rows if width == 1 or any(row[1:])), [])
    if first and len(first) >= width and all(map(_NAME.fullmatch, filled(first))):
        return Header(-1, separator, tuple(first))
    if width > 1:
        width = max(map(len, rows))
    return Header(-1, separator, tuple(f"column_{number}" for number in range(width)))


def _rows(lines: list[str], separator: str) -> list[list[str]]:
    """Only their shape counts, so quotes that are not well formed do no harm here."""
    csv.field_size_limit(1 << 30)
    kept = (f"{line}\n" for line in lines if not is_filler(line))
    rows = csv.reader(kept, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _usual_width(rows: list[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=widths.__getitem__, default=1)


def _regular_share(rows: list[list[str]]) -> float:
    """Of the rows below any titles, those of the usual width. 0 for a single column."""
    width, widths = _usual_width(rows), list(map(len, rows))
    if width == 1:
        return 0
    below_titles = widths[widths.index(width) :]
    return below_titles.count(width) / len(below_titles)
