"""What the start of an edge file says about all of it."""

from dataclasses import dataclass
from typing import Literal

from corpusmill.ingest.edges.edge_scan import HashRows

SEPARATOR_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}


@dataclass(frozen=True)
class TextLayout:
    separator: str
    first_line: int
    """Lines before this one are a title or a header."""
    source_column: int
    target_column: int
    columns: int
    """0 for an adjacency list."""
    weight_column: int = -1
    weight_form: Literal["number", "attributes", "complex"] = "number"
    """All but a number run from their column to the end of the line."""
    hash_rows: HashRows = HashRows.COMMENTS
    backslash_escapes: bool = False
    """Whether the file is known to quote as Spark does."""
    header: str = ""
    """The line that joined files would repeat."""


@dataclass(frozen=True)
class MatrixLayout:
    entries: TextLayout
    count: int
    symmetry: str


@dataclass(frozen=True)
class ParquetLayout:
    reversed: bool


EdgeLayout = TextLayout | MatrixLayout | ParquetLayout
