"""The kernel that cuts the lines of an edge file into ids."""

import re
from enum import IntEnum

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bytes, BytesOut, Int64s, kernel, subroutine

COMMENT = re.compile(r" *(#+( |$)|%(%|\s|$))")
"""As the kernel has it. A per cent sign before anything else starts a percent-encoded id."""

DOUBTFUL_HASH, OPEN_QUOTE = -1, -2
"""In place of the width of a line that has no edge."""


class HashRows(IntEnum):
    """What a line is that starts with `#` and no space, and that has the cells of an edge."""

    COMMENTS = 0
    EDGES = 1
    DOUBTFUL = 2


_TAB, _LINE_FEED, _SPACE, _QUOTE, _HASH, _PER_CENT, _BACKSLASH, _COMMA, _SEMICOLON = b'\t\n "#%\\,;'
_COMMENTS, _DOUBTFUL = int(HashRows.COMMENTS), int(HashRows.DOUBTFUL)
_NOT_QUOTED, _NOT_CLOSED = -1, -2


@subroutine
def _is_comment(data: Array, at: int, hash_rows: int) -> bool:
    if data[at] == _PER_CENT:
        return data[at + 1] == _PER_CENT or data[at + 1] <= _SPACE
    if data[at] != _HASH:
        return False
    while data[at] == _HASH:
        at += 1
    return hash_rows == _COMMENTS or data[at] == _SPACE


@subroutine
def _is_escape(data: Array, at: int, escape: int) -> bool:
    """Excel escapes a quote with another; Spark escapes it and the backslash with a backslash."""
    return data[np.uint64(at)] == escape and (data[at + 1] == _QUOTE or data[at + 1] == escape)


@subroutine
def _closing_quote(data: Array, start: int, separator: int, escape: int) -> int:
    at = start + 1
    while data[np.uint64(at)] != _LINE_FEED:
        byte = data[np.uint64(at)]
        if byte == escape and _is_escape(data, at, escape):
            at += 2
        elif byte == _QUOTE:
            after = at + 1
            while data[after] == _SPACE and separator != _SPACE:
                after += 1
            blank = separator == _SPACE and data[after] == _TAB
            ends_cell = data[after] == separator or data[after] == _LINE_FEED or blank
            return at if ends_cell else _NOT_QUOTED
        else:
            at += 1
    return _NOT_CLOSED


@subroutine
def _unquote(data: Array, start: int, separator: int, backslash_escapes: bool) -> tuple[int, int]:
    """Move the text of a quoted cell to `start`. Return its end, and where the closing quote was.

    Spark's rule applies if it closes the cell, and the file has that rule or Excel's differs.
    """
    escape = np.int64(_QUOTE)
    closing = _closing_quote(data, start, separator, escape)
    if backslash_escapes or closing < 0 or data[closing - 1] == _BACKSLASH:
        other = _closing_quote(data, start, separator, np.int64(_BACKSLASH))
        if other >= 0 and (backslash_escapes or other != closing):
            escape, closing = np.int64(_BACKSLASH), other
    end, at = start, start + 1
    while at < closing:
        at += _is_escape(data, at, escape)
        data[np.uint64(end)] = data[np.uint64(at)]
        end, at = end + 1, at + 1
    return end, closing


@kernel
def scan_edges(
    data: BytesOut,
    separator: int,
    skipped_lines: int,
    source: int,
    target: int,
    weight: int,
    weight_ends_line: bool,
    columns: int,
    hash_rows: int,
    backslash_escapes: bool,
) -> tuple[Array, Array, Array, Array, Array]:
    """Spans of source and target of each edge; its line and the span of its weight, if the
    column `weight` is not -1; and the number and width of each line that has no edge.

    `data` is padded whole lines. Escapes in a quoted cell are undone in place.
    """
    size_bytes = len(data) - 8
    starts, ends = np.empty(size_bytes + 2, np.int64), np.empty(size_bytes + 2, np.int64)
    bad_lines, bad_widths = np.empty(size_bytes, np.int32), np.empty(size_bytes, np.int32)
    weights = np.empty((size_bytes // 4 + 1 if weight >= 0 else 0, 3), np.int64)
    other_separator = _TAB if separator == _SPACE else separator
    last_cell = weight if weight_ends_line else -1
    size = bad = at = line = 0
    while at < size_bytes:
        is_hashed = False
        if data[np.uint64(at)] <= _PER_CENT or line < skipped_lines:
            while data[at] == _SPACE or (separator == _SPACE and data[at] == _TAB):
                at += 1
            is_hashed = data[at] == _HASH
            if line < skipped_lines or _is_comment(data, at, hash_rows):
                while data[at] != _LINE_FEED:
                    at += 1
        cell = width = source_start = source_end = target_start = target_end = 0
        weight_start = weight_end = fault = 0
        size_before = size
        while data[np.uint64(at)] != _LINE_FEED:
            start = end = at
            closing = _NOT_QUOTED
            if cell == last_cell:
                while data[at] != _LINE_FEED:
                    at += 1
            elif data[np.uint64(at)] == _QUOTE:
                end, closing = _unquote(data, at, separator, backslash_escapes)
                at = max(at, closing)
                # Files with tabs or spaces mostly know no quoting, so an id may start with one.
                if closing == _NOT_CLOSED and separator in (_COMMA, _SEMICOLON):
                    fault = OPEN_QUOTE
            byte = data[np.uint64(at)]
            while byte != separator and byte != other_separator and byte != _LINE_FEED:
                at += 1
                byte = data[np.uint64(at)]
            if closing < 0:
                end = at
                while end > start and data[np.uint64(end - 1)] == _SPACE:
                    end -= 1
            if byte != _LINE_FEED:
                at += 1
                byte = data[np.uint64(at)]
                while byte == _SPACE or (separator == _SPACE and byte == _TAB):
                    at += 1
                    byte = data[np.uint64(at)]

            if end > start:
                width = cell + 1
                if columns == 0 and cell == 0:
                    source_start, source_end = start, end
                elif columns == 0 and source_end > source_start:
                    starts[size + source], ends[size + source] = source_start, source_end
                    starts[size + target], ends[size + target] = start, end
                    size += 2
                elif columns and cell == source:
                    source_start, source_end = start, end
                elif columns and cell == target:
                    target_start, target_end = start, end
                elif cell == weight:
                    weight_start, weight_end = start, end
            cell += 1

        if source_end > source_start and target_end > target_start and width <= columns:
            starts[size], ends[size] = source_start, source_end
            starts[size + 1], ends[size + 1] = target_start, target_end
            if weight >= 0:
                weights[size // 2] = line, weight_start, weight_end
            size += 2
        elif width and (columns or source_end == source_start):
            is_comment = is_hashed and (cell == 1 or width > columns)
            fault = 0 if is_comment else fault or width
        if is_hashed and hash_rows == _DOUBTFUL and size > size_before:
            fault = DOUBTFUL_HASH
        if fault:
            bad_lines[bad], bad_widths[bad] = line, fault
            size, bad = size_before, bad + 1
        at, line = at + 1, line + 1
    return starts[:size], ends[:size], weights[: size // 2], bad_lines[:bad], bad_widths[:bad]


@kernel
def gather(data: Bytes, starts: Int64s, ends: Int64s) -> Array:
    """The bytes of the spans, one after another."""
    joined, size = np.empty((ends - starts).sum(), np.uint8), 0
    for span in range(len(starts)):
        for at in range(starts[span], ends[span]):
            joined[size] = data[at]
            size += 1
    return joined
