"""Rows as aligned lines that are safe for a terminal."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

from corpusmill.store.records import Json

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text from a corpus must not steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


class Styled(str):
    """A line with our own colours. Whoever makes one has escaped the text between them."""


def echo_line(line: str) -> None:
    """Every line of an answer passes here, so text that a command forgot to escape stays text."""
    shown = line if isinstance(line, Styled) else harmless(line)
    click.echo(shown, color=False if os.environ.get("NO_COLOR") else None)


def harmless_lines(text: str) -> str:
    """A message of several lines keeps its line feeds, and no other control character."""
    return "\n".join(map(harmless, text.split("\n")))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if isinstance(value, list):
        return harmless(" ".join(map(str, value)))
    return "-" if value is None else f"{value:,}" if type(value) is int else harmless(str(value))


def table(rows: Sequence[Json]) -> Iterator[str]:
    """Aligned columns under a header. No cell is cut or wrapped, so that ids can be copied."""
    if not rows:
        yield "none"
        return
    header = list(map(harmless, rows[0]))
    lines = [header, *([_cell(value) for value in row.values()] for row in rows)]
    widths = [min(max(map(len, cells)), 60) for cells in zip(*lines, strict=True)]
    aligns = [">" if isinstance(value, int | float) else "<" for value in rows[0].values()]
    for line in lines:
        cells = zip(line, aligns, widths, strict=True)
        yield "  ".join(f"{cell:{align}{width}}" for cell, align, width in cells).rstrip()


def counts(by_name: Json) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in by_name.items())


def one_row(row: Json) -> Iterator[str]:
    return table([row])
