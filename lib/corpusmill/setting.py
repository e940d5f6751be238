"""Declaring one setting.

Sections are plain dataclasses, so that queries and tasks can use them without importing pydantic.
It reads the bounds declared here when a user's values are checked.
"""

import re
from dataclasses import field
from typing import Any


def setting(default: Any, description: str, **bounds: float) -> Any:
    finite = {"allow_inf_nan": False} if isinstance(default, float) else {}
    return field(default=default, metadata={"description": description, **bounds, **finite})


def size_bytes(size: str, name: str = "size") -> int:
    """The bytes in a size such as `256MB` or `2g`. Units are powers of 1,024, as in Spark."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", size.strip().lower())
    if not match:
        raise ValueError(f"{name} is {size!r}, but must be a size such as 256MB")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
