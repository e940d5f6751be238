"""What the names of columns say: which are the source, the target, the weight and an index."""

import re
from collections.abc import Sequence

_KIND = r"(?:node|page|doc|paper|vertex|user)"
_BEFORE = rf":?(?:link|(?:{_KIND}[ _.]?)?(?:id[ _.]?)?)[ _.]?"
_AFTER = rf"[ _.-]?{_KIND}?[ _.-]?(?:id|url|name|title)?"
_SOURCES, _TARGETS = "source|src|from|citing|origin", "target|dst|dest|destination|to|cited"
_PAIRS = [
    [re.compile(f"{_BEFORE}(?:{word}){_AFTER}") for word in pair]
    for pair in (
        ("source", "target"),
        ("src", "dst|dest"),
        ("from", "to"),
        ("citing", "cited"),
        ("follower", "followee|followed|following"),
        (f"{_SOURCES}|(?:node|id)[ _]?1", f"{_TARGETS}|(?:node|id)[ _]?2"),
        ("start[ _]?(?:id|node)", "end[ _]?(?:id|node)"),
    )
]
"""Names that belong together come first: beside `src` and `dst`, `source` is something else."""
_WEIGHTS = ("weight", "weights", "count", "value", "w")
_INDEX = re.compile(r"|unnamed: \d+(\.\d+)?|index|level_\d+|__index_level_\d+__")


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """The places of the source and the target, if both have usual names."""
    for patterns in _PAIRS:
        sources, targets = (
            [at for at, name in enumerate(names) if pattern.fullmatch(name.lower())]
            for pattern in patterns
        )
        if sources and targets:
            return sources[0], targets[0]
    return None


def named_weight(names: Sequence[str]) -> int:
    """The place of the weight, or -1 if no column has a usual name for it."""
    lower = [name.lower() for name in names]
    return next((lower.index(name) for name in _WEIGHTS if name in lower), -1)


def is_index_name(name: str) -> bool:
    """Whether pandas or R gives this name to the labels of rows."""
    return bool(_INDEX.fullmatch(name.lower()))


def are_positions(names: Sequence[str]) -> bool:
    """Whether these are the names of the columns of a pandas frame that was given none."""
    return list(names) == [str(at) for at in range(len(names))]
