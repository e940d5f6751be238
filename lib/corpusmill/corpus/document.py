"""What a reader yields for each record of an input file."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True)
class Document:
    position: int
    id: str
    text: str
    title: str = ""
    links: Sequence[str] = ()


@dataclass(slots=True)
class Rejected:
    position: int
    reason: str
    damaged_file: bool = False
    """Nothing from here on in the file could be read."""


Record = Document | Rejected
