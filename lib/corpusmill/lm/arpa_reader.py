"""Reading the ARPA text form of a backoff model."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.errors import InputError
from corpusmill.lm.settings import MAX_ORDER
from corpusmill.store.records import Json

SIGNATURE = "# corpusmill text settings: "
"""Starts the first line of an export. JSON follows, so that an import tokenizes as it did."""
LOG_ZERO = -99
"""How the format writes a probability of 0."""

_LONGEST_LINE, _MOST_HEAD_LINES, _BLOCK_BYTES = 1 << 16, 1000, 16 << 20
_NUMBER = r"(?i)^([-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|-inf)$"


@dataclass(frozen=True)
class NgramLines:
    """A batch of lines from the section of one order."""

    words: list[pa.Array]
    """An array for each position in the n-grams, so as many as the order."""
    log10_probs: Array
    log10_backoffs: Array
    line_numbers: Array


class ArpaReader:
    """Reads the head when it is made, and the n-grams as they are asked for."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self._stream, self.name, self._line = stream, name, 0
        self.text: Json | None = None
        self.counts: list[int] = []
        self._read_head()

    def fail(self, problem: str, line: int | None = None) -> NoReturn:
        raise InputError(f"{self.name} line {line or self._line}: {problem}")

    def _refuse(self, line_numbers: Array, problem: str) -> None:
        if len(line_numbers):
            self.fail(problem, line_numbers[0])

    def _next_nonblank(self) -> str | None:
        while raw := self._stream.readline(_LONGEST_LINE):
            self._line += 1
            if line := raw.decode("utf-8-sig", "replace").strip():
                return line
        return None

    def _read_head(self) -> None:
        while (line := self._next_nonblank()) != "\\data\\":
            if line and line.startswith("mmap lm"):
                raise InputError(f"{self.name} is KenLM's binary form. Give the ARPA file.")
            if line is None or self._line > _MOST_HEAD_LINES:
                raise InputError(f"{self.name} is no ARPA file in UTF-8: it has no \\data\\ line")
            if line.startswith(SIGNATURE):
                try:
                    self.text = dict(json.loads(line.removeprefix(SIGNATURE)))
                except (ValueError, TypeError):
                    self.fail("the text settings are damaged")
        while (line := self._next_nonblank()) != "\\1-grams:" or not self.counts:
            order = len(self.counts) + 1
            match = re.fullmatch(rf"ngram\s+{order}\s*=\s*(\d+)", line or "")
            if not match:
                self.fail(f"expected 'ngram {order}=COUNT' or '\\1-grams:', not {line or '':.50}")
            if order > MAX_ORDER:
                self.fail(f"the order may be at most {MAX_ORDER}")
            self.counts.append(int(match[1]))

    def ngrams(self) -> Iterator[NgramLines]:
        """Each section is checked against the count in the head."""
        order, seen = 1, 0
        while raw := self._stream.readlines(_BLOCK_BYTES):
            lines = pc.ascii_trim(self._decoded(raw), " \t\r\n")
            numbers = self._line + 1 + np.arange(len(raw))
            self._line += len(raw)
            start = 0
            for stop in [*np.flatnonzero(to_numpy(pc.starts_with(lines, "\\"))), len(lines)]:
                filled = to_numpy(pc.binary_length(lines[start:stop])) > 0
                if filled.any():
                    some = lines[start:stop].filter(to_arrow(filled))
                    yield self._parsed(order, some, numbers[start:stop][filled])
                seen += int(filled.sum())
                start = stop + 1
                if stop < len(lines):
                    self._close_section(order, seen, lines[stop].as_py(), numbers[stop])
                    if order == len(self.counts):
                        return
                    order, seen = order + 1, 0
        self.fail("the file ends without \\end\\. Is it cut off?")

    def _decoded(self, raw: list[bytes]) -> pa.Array:
        try:
            return pa.array(raw, pa.binary()).cast(pa.string())
        except pa.ArrowInvalid:
            is_valid = [line == line.decode(errors="replace").encode() for line in raw]
            self.fail("not UTF-8", self._line + 1 + is_valid.index(False))

    def _close_section(self, order: int, seen: int, heading: str, line: int) -> None:
        if seen != self.counts[order - 1]:
            self.fail(f"{seen:,} {order}-grams, but the head says {self.counts[order - 1]:,}", line)
        expected = "\\end\\" if order == len(self.counts) else f"\\{order + 1}-grams:"
        if heading != expected:
            self.fail(f"expected {expected}, not {heading:.50}", line)

    def _parsed(self, order: int, lines: pa.Array, numbers: Array) -> NgramLines:
        cells, offsets = _cells(lines)
        starts, extra = offsets[:-1], np.diff(offsets) - order - 1
        expected = f"expected a log probability, a {order}-gram and perhaps a backoff"
        self._refuse(numbers[(extra < 0) | (extra > 1)], expected)
        probs = self._logs(cells.take(to_arrow(starts)), numbers)
        self._refuse(numbers[probs > 0], "a log probability cannot be above 0")
        backoffs = np.zeros(len(lines), np.float32)
        given = extra == 1
        last = cells.take(to_arrow(starts[given] + order + 1))
        backoffs[given] = self._logs(last, numbers[given])
        words = [cells.take(to_arrow(starts + place)) for place in range(1, order + 1)]
        return NgramLines(words, probs, backoffs, numbers)

    def _logs(self, cells: pa.Array, numbers: Array) -> Array:
        wrong = np.flatnonzero(~to_numpy(pc.match_substring_regex(cells, _NUMBER)))
        if len(wrong):
            self.fail(f"{cells[wrong[0]].as_py()!r:.50} is no number", numbers[wrong[0]])
        values = to_numpy(cells.cast(pa.float32()))
        self._refuse(numbers[values >= -LOG_ZERO], f"a log weight must be below {-LOG_ZERO}")
        return np.where(values <= LOG_ZERO, -np.inf, values)


def _cells(lines: pa.Array) -> tuple[pa.Array, Array]:
    """Return all cells, and the offsets of the lines. To KenLM a form feed is part of a word."""
    split = pc.split_pattern(pc.replace_substring(lines, "\t", " "), " ")
    filled = to_numpy(pc.binary_length(split.values)) > 0
    before = np.append(0, np.cumsum(filled))
    return split.values.filter(to_arrow(filled)), before[to_numpy(split.offsets)]
