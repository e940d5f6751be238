"""What the readers of topics, qrels and runs share: the roles of columns, numbers, and JSON."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

Names = Mapping[str, Sequence[str]]
"""For each role, the headings that mean it, the likeliest first."""
Places = Mapping[str, int]
"""For each role, its column."""
Records = Iterator[tuple[str, dict[str, str]]]
"""Where each row is, as a message names the place, and its cell for each role."""


def named_places(headings: Sequence[str], names: Names) -> dict[str, int]:
    """Return the column of each role that a heading names. Case and punctuation do not count."""
    plain = [re.sub(r"[\W_]", "", heading).lower() for heading in headings]
    found = {role: [plain.index(n) for n in some if n in plain] for role, some in names.items()}
    return {role: places[0] for role, places in found.items() if places}


def parse_number(cell: str) -> float | None:
    """Return None for text and NaN, and for `1_000`, which only Python reads as a number."""
    try:
        value = float(cell)
    except ValueError:
        return None
    return None if math.isnan(value) or "_" in cell else value


def json_object(line: str) -> dict[str, object] | None:
    """Parse a line that is one object. Numbers stay as they are spelled, since they may be ids."""
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(line.rstrip(", "), parse_int=str, parse_float=str), dict):
            return value
    return None


def is_json(first_lines: Sequence[str]) -> bool:
    """Whether a file opens a list of objects or an object, or has a line that is an object."""
    if first_lines and re.match(r'\s*(\[\s*(\{|$)|\{\s*("|$))', first_lines[0]):
        return True
    return any(map(json_object, first_lines))
