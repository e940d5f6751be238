"""A batch of edges, as every reader of edge files gives it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import (
    Array,
    Column,
    offsets_of,
    string_buffers,
    strings_from_buffers,
    to_numpy,
)
from corpusmill.ingest.edges.edge_scan import gather
from corpusmill.kernels.strings import padded

_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE]([-+]?0?\d{1,2}|-\d{3}))?$"
_DECIMAL_COMMA = r"^(0|\d{4,}),(\d+)$|^(\d+),(\d\d?|\d{4,})$"
_GROUPED = r"^\d{1,3}((,\d{3})+\.|(\.\d{3})+,|([ \x{a0}\x{202f}']\d{3})+[.,])\d+$"
"""With a decimal mark as well, it is plain which mark parts the thousands."""


@dataclass(frozen=True)
class Edges:
    """Spans of padded bytes: a source, its target, the next source, and so on."""

    data: Array
    starts: Array
    ends: Array
    weights: Array | None

    @classmethod
    def of(cls, sources: Column, targets: Column, weights: Array | None) -> "Edges":
        (first, before), (second, after) = string_buffers(sources), string_buffers(targets)
        offsets = np.column_stack([before, after + len(first)])
        return cls(padded(first, second), offsets[:-1].ravel(), offsets[1:].ravel(), weights)

    def only(self, kept: Array) -> "Edges":
        """The edges for which `kept` is true."""
        weights = None if self.weights is None else self.weights[kept]
        return Edges(self.data, self.starts[kept.repeat(2)], self.ends[kept.repeat(2)], weights)

    def sources(self) -> pa.Array:
        return strings_at(self.data, self.starts[::2], self.ends[::2])

    def targets(self) -> pa.Array:
        return strings_at(self.data, self.starts[1::2], self.ends[1::2])


def strings_at(data: Array, starts: Array, ends: Array) -> pa.Array:
    starts, ends = np.ascontiguousarray(starts), np.ascontiguousarray(ends)
    return strings_from_buffers(gather(data, starts, ends), offsets_of(ends - starts))


def parse_weights(cells: pa.Array) -> Array:
    """1 for an empty cell, NaN for one that is no number. 0,5 is a half; 1,234 could be either."""
    is_plain = pc.match_substring_regex(cells, _NUMBER)
    if is_plain.false_count:
        is_grouped = pc.match_substring_regex(cells, _GROUPED)
        if is_grouped.true_count:
            digits = pc.replace_substring_regex(cells, r"[.,](\d+)$", r"_\1")
            digits = pc.replace_substring_regex(digits, r"[^\d_]", "")
            cells = pc.if_else(is_grouped, pc.replace_substring(digits, "_", "."), cells)
        cells = pc.replace_substring_regex(cells, _DECIMAL_COMMA, r"\1\3.\2\4")
        is_plain = pc.match_substring_regex(cells, _NUMBER)
    numbers = pc.if_else(is_plain, cells, "nan")
    return np.where(to_numpy(pc.binary_length(cells)) > 0, to_numpy(numbers.cast(pa.float64())), 1)


def bad_weight(cell: object) -> str:
    return f"the weight {str(cell)[:40]!r} is not plainly a number"
