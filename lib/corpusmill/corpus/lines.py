"""The lines of a body. A line ends at LF, CR LF or CR, as it does for the tokenizer."""

import re
from collections.abc import Container

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, Column, contiguous, offsets_of, string_buffers, to_numpy

_LINE_WITH_END = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")


def with_plain_line_ends(texts: Column) -> pa.Array:
    import pyarrow.compute as pc  # a query starts faster without it

    if (string_buffers(texts)[0] == ord("\r")).any():
        texts = pc.replace_substring(pc.replace_substring(texts, "\r\n", "\n"), "\r", "\n")
    return contiguous(texts)


def split_lines(texts: Column) -> pa.ListArray:
    """A list for each text. What follows the last line break is a line too, even if empty."""
    import pyarrow.compute as pc

    return pc.split_pattern(with_plain_line_ends(texts), "\n")


def cut_at_lines(
    row: Array, field: Array, length: Array, masked: pa.Table
) -> tuple[Array, Array, Array, Array]:
    """A segment's sentences, cut where masked lines start and end, and which pieces are in one."""
    offsets = offsets_of(length)
    bodies = offsets[row.searchsorted(to_numpy(masked["row"]))]
    starts = bodies + to_numpy(masked["first_token"])
    ends = starts + to_numpy(masked["tokens"])
    cuts = np.unique(np.concatenate([offsets, starts, ends]))
    sentence = offsets.searchsorted(cuts[:-1], "right") - 1
    is_masked = starts.searchsorted(cuts[:-1], "right") > ends.searchsorted(cuts[:-1], "right")
    return row[sentence], field[sentence], np.diff(cuts).astype(length.dtype), is_masked


def without_masked_lines(documents: pa.Table, masked: pa.Table, first_row: int = 0) -> pa.Table:
    """`documents` are rows of a segment from `first_row` on, and `masked` its `masked_lines`."""
    if not len(masked) or "text" not in documents.column_names:
        return documents
    bounds = to_numpy(masked["row"]).searchsorted(first_row + np.arange(len(documents) + 1))
    texts, numbers = documents["text"].to_pylist(), to_numpy(masked["line"])
    for at in np.flatnonzero(np.diff(bounds)):
        texts[at] = without_lines(texts[at], set(numbers[bounds[at] : bounds[at + 1]].tolist()))
    column = documents.schema.field("text")
    place = documents.column_names.index("text")
    return documents.set_column(place, column, pa.array(texts, column.type))


def without_lines(text: str, numbers: Container[int]) -> str:
    """Leave out these lines, counted from 1, and the blank lines that only set them apart."""
    kept: list[str] = []
    in_gap = False
    for number, line in enumerate(_LINE_WITH_END.findall(text), 1):
        if number in numbers:
            in_gap = True
        elif line.strip():
            kept.append(line)
            in_gap = False
        elif not in_gap or (kept and kept[-1].strip()):
            kept.append(line)
    return "".join(kept).rstrip() if in_gap else "".join(kept)
