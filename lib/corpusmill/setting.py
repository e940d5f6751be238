"""Declaring a section of settings, and each setting in it.

Sections are plain dataclasses, so that queries and tasks can use them without importing pydantic.
It reads the bounds declared here when a user's values are checked.
"""

import re
from collections.abc import Callable
from dataclasses import field
from typing import Any, ClassVar

IsPath = Callable[[str, str], bool]
"""Given a value as typed, and the path that it would mean, whether it does mean that path."""


class Section:
    """The base of a frozen dataclass of settings, as in `class Mine(Section, name="mine")`."""

    section_name: ClassVar[str]

    def __init_subclass__(cls, name: str = "") -> None:
        if name:
            cls.section_name = name

    def why_unused(self, name: str) -> str:
        """Why this setting has no effect beside the others, or else an empty string."""
        return ""


def setting(
    default: Any,
    description: str,
    *,
    is_path: IsPath | None = None,
    never_input: bool = False,
    **bounds: float,
) -> Any:
    """One field of a section. `bounds` are any of `ge`, `gt`, `le` and `lt`.

    A value that `is_path` is stored as an absolute path. With `never_input`, the files there are
    not read as documents although they lie among the inputs.
    """
    metadata = {"description": description, "is_path": is_path, "never_input": never_input}
    finite = {"allow_inf_nan": False} if isinstance(default, float) else {}
    return field(default=default, metadata=metadata | bounds | finite)


def any_file(*keywords: str) -> IsPath:
    """For a setting that names a local file unless it is one of these words, or a URI."""
    return lambda value, _: value not in keywords and "://" not in value


def size_bytes(size: str, name: str = "size") -> int:
    """The bytes in a size such as `256MB` or `2g`. Units are powers of 1,024, as in Spark."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)(?:i?b)?", size.strip().lower())
    if not match:
        raise ValueError(f"{name} is {size!r}, but must be a size such as 256MB")
    return int(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))
