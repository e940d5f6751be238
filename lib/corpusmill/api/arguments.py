"""Reading the arguments that callers of the API give."""

import os
from collections.abc import Iterable

from corpusmill.errors import InputError
from corpusmill.io.locations import absolute

Location = str | os.PathLike[str]


def listed(given: Location | Iterable[Location]) -> list[str]:
    """One name or path, or several."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def locations(given: Location | Iterable[Location]) -> list[str]:
    return sorted(set(map(absolute, listed(given))))


def positive(value: int, name: str = "k") -> int:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}")
    return value
