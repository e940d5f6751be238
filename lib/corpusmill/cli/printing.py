"""Rows as aligned lines that are safe for a terminal."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from corpusmill.store.records import Json

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_chars(text: str) -> str:
    """Text from a corpus must not steer the terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


class Styled(str):
    """A line with our own colours. Whoever makes one has escaped the text between them."""


def echo_line(line: str) -> None:
    """Print a line of an answer. All pass here, so a command need not escape its plain lines."""
    shown = line if isinstance(line, Styled) else escape_control_chars(line)
    click.echo(shown, color=False if os.environ.get("NO_COLOR") else None)


def escape_lines(text: str) -> str:
    """A message of several lines keeps its line feeds, and no other control character."""
    return "\n".join(map(escape_control_chars, text.split("\n")))


def _cell(value: Any) -> str:
    """A cell is escaped before it is measured, so that columns stay aligned."""
    if value is None:
        return "-"
    if type(value) is int:
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:.6g}"
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return escape_control_chars(text)


def table(rows: Sequence[Json]) -> Iterator[str]:
    """Aligned columns under a header. No cell is cut or wrapped, so that ids can be copied."""
    if not rows:
        yield "none"
        return
    header = list(map(escape_control_chars, rows[0]))
    lines = [header, *([_cell(value) for value in row.values()] for row in rows)]
    widths = [min(max(map(len, cells)), 60) for cells in zip(*lines, strict=True)]
    aligns = [">" if isinstance(value, int | float) else "<" for value in rows[0].values()]
    for line in lines:
        cells = zip(line, aligns, widths, strict=True)
        yield "  ".join(f"{cell:{align}{width}}" for cell, align, width in cells).rstrip()


def counts(by_name: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in by_name.items())


def one_row(row: Json) -> Iterator[str]:
    return table([row])


def size(size_bytes: int) -> str:
    for unit, name, least in ((1e12, "TB", 1e13), (1e9, "GB", 1e10), (1e6, "MB", 1e5)):
        if size_bytes >= least:
            return f"{size_bytes / unit:,.1f} {name}"
    return f"{size_bytes / 1e3:.0f} kB"


def accounting(result: Json) -> Iterator[str]:
    """Each record that was read is in one count, and each kept one is written or dropped."""
    yield f"Records: {counts(result['records'])}."
    yield "Wrote {kept:,} of {documents:,} documents to {output}.".format_map(result)
    for option, count in result["dropped"].items():
        yield f"Dropped by --{option.replace('_', '-')}: {count:,}."


def filtered(result: Json) -> Iterator[str]:
    """What each rule has dropped or masked, in a build's result or a status."""
    for name, title in (("dropped", "Dropped"), ("masked_lines", "Masked lines")):
        if by_rule := result.get(name):
            yield f"{title}: {', '.join(f'{rule} ({count:,})' for rule, count in by_rule.items())}"
