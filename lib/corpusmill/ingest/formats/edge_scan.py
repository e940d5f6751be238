"""The kernel that cuts the lines of an edge file into ids."""

import re

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bytes, BytesOut, Int64s, inline, kernel

COMMENT = re.compile(r" *(#|%(%|\s|$))")
"""As the kernel has it. A per cent sign before anything else starts a percent-encoded id."""

_TAB, _LINE_FEED, _SPACE, _QUOTE, _HASH, _PER_CENT = b'\t\n "#%'


@inline
def _quoted_end(data: Array, start: int, separator: int) -> int:
    """Where the quote that closes a cell stands, or -1 if the cell merely starts with one."""
    at = start + 1
    while data[at] != _LINE_FEED and not (data[at] == _QUOTE and data[at + 1] != _QUOTE):
        at += 2 if data[at] == _QUOTE else 1
    closed = data[at] == _QUOTE and (data[at + 1] == separator or data[at + 1] <= _SPACE)
    return at if closed else -1


@kernel
def scan_edges(
    data: BytesOut,
    separator: int,
    skipped_lines: int,
    source: int,
    target: int,
    weight: int,
    columns: int,
) -> tuple[Array, Array, Array, Array, Array]:
    """Spans of source and target of each edge; its line and the span of its weight, if the
    column `weight` is not -1; and the number and width of each line that has no edge.

    `data` is padded whole lines. Doubled quotes in a quoted cell are undone in place.
    """
    size_bytes = len(data) - 8
    starts, ends = np.empty(size_bytes + 2, np.int64), np.empty(size_bytes + 2, np.int64)
    bad_lines, bad_widths = np.empty(size_bytes, np.int32), np.empty(size_bytes, np.int32)
    weights = np.empty((size_bytes // 4 + 1 if weight >= 0 else 0, 3), np.int64)
    other_separator = _TAB if separator == _SPACE else separator
    size = bad = at = line = 0
    while at < size_bytes:
        while data[at] == _SPACE:
            at += 1
        comment = data[at] == _HASH or (
            data[at] == _PER_CENT and (data[at + 1] == _PER_CENT or data[at + 1] <= _SPACE)
        )
        cell = width = source_start = source_end = target_start = target_end = 0
        weight_start = weight_end = 0
        while data[at] != _LINE_FEED:
            if comment or line < skipped_lines:
                at += 1
                continue
            start = at
            closing = _quoted_end(data, at, separator) if data[at] == _QUOTE else -1
            end = start
            if closing >= 0:
                at += 1
                while at < closing:
                    data[end] = data[at]
                    end, at = end + 1, at + (2 if data[at] == _QUOTE else 1)
                at += 1
            byte = data[np.uint64(at)]
            while byte != separator and byte != other_separator and byte != _LINE_FEED:
                at += 1
                byte = data[np.uint64(at)]
            if closing < 0:
                end = at
                while end > start and data[end - 1] == _SPACE:
                    end -= 1
            if byte != _LINE_FEED:
                at += 1
                while data[at] == _SPACE or (separator == _SPACE and data[at] == _TAB):
                    at += 1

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
            bad_lines[bad], bad_widths[bad] = line, width
            bad += 1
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
