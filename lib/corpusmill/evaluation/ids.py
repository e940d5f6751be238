"""Ids of topics and documents: their escapes in files, their patterns, and samples for messages."""

import re
from collections.abc import Collection
from itertools import islice

from corpusmill.io.escapes import escaped

_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]|\\(?=u[0-9a-f]{4})|\A#\Z")
_ESCAPE = re.compile(r"\\u((?!d[89a-f])[0-9a-f]{4})")


def escape(name: str) -> str:
    r"""`a b` becomes `a\u0020b`. Percent signs would change the many ids that are URLs."""
    if name.isprintable() and " " not in name and "\\" not in name and name != "#":
        return name  # several times as fast as the pattern
    return escaped(name, _UNSAFE)


def unescape(name: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), name) if "\\" in name else name


def id_pattern(name: str) -> str:
    """Return what the ids of one series have in common: `q7` and `q12` both give `q0`."""
    return re.sub(r"\d+", "0", name)


def a_few(names: Collection[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in islice(names, 4))
    return f"{shown}, …" if len(names) > 4 else shown
