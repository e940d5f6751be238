"""What a report is made of. Every string in these is text, which the template escapes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from corpusmill.evaluation.plots import printable

TOP_ROWS = 10
_LONGEST_CELL = 120


@dataclass(frozen=True)
class Picture:
    svg: str
    alt_text: str


@dataclass(frozen=True)
class Card:
    title: str
    note: str = ""
    picture: Picture | None = None
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    bars: Sequence[float] = ()
    """The length of each row's bar, from 0 to 1."""
    examples: Sequence[tuple[str, str]] = ()
    """Each has a heading and some text."""


@dataclass
class Section:
    title: str
    cards: list[Card] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_ranking(
        self, title: str, columns: Sequence[str], rows: Iterable[tuple[str, float]], note: str = ""
    ) -> None:
        """Add a table with a bar for each value, unless it would be empty."""
        if listed := list(rows):
            most = max(value for _, value in listed) or 1
            cells = [(shortened(label), number(value)) for label, value in listed]
            bars = [value / most for _, value in listed]
            self.cards.append(Card(title, note, columns=columns, rows=cells, bars=bars))


def shortened(text: str) -> str:
    shown = printable(text[:_LONGEST_CELL])
    return f"{shown}…" if len(text) > _LONGEST_CELL else shown


def number(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or value >= 999.5 else f"{value:.3g}"


def size(size_bytes: float) -> str:
    power = sum(size_bytes >= 999.5 * 1000**below for below in range(4))
    return f"{number(size_bytes / 1000**power)} {('B', 'kB', 'MB', 'GB', 'TB')[power]}"
