"""An input file, and the part of one that a task reads."""

import json
import re
from dataclasses import dataclass, replace
from typing import Any

EDGE_FORMAT = "links"

_COMPRESSED = re.compile(r"\.(gz|gzip|bz2|xz|zst|zstd|\d?z(?<!7z))$", re.IGNORECASE)
"""The TREC disks number their compressed files as `.0z`, `.1z` and so on."""


@dataclass(frozen=True)
class SourceFile:
    location: str
    name: str
    """Its path below the input that it was found through."""
    size_bytes: int
    modified_ns: int
    format: str = ""
    member_format: str = ""
    """For an archive, the format that the user gave for what it holds."""
    details: str | None = None
    """What else its records depend on, such as its partition values, as a JSON object."""
    endpoint: str | None = None
    stored_at: str | None = None
    """Where its bytes are, if not at its location."""

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for files that give the same records."""
        return (
            self.location,
            self.name,
            self.size_bytes,
            self.modified_ns,
            self.format,
            self.member_format,
            *filter(None, [self.details]),
        )

    def with_format(self, format: str, member_format: str = "") -> "SourceFile":
        """Quicker than `replace`, which counts for every file of a listing."""
        fields: dict[str, Any] = vars(self) | {"format": format, "member_format": member_format}
        return SourceFile(**fields)

    def detail(self, name: str) -> Any:
        return json.loads(self.details).get(name) if self.details else None

    def with_details(self, **details: Any) -> "SourceFile":
        """The file with these details added, except for empty ones."""
        every = json.loads(self.details or "{}") | {k: v for k, v in details.items() if v}
        return replace(self, details=json.dumps(every) if every else None)

    @property
    def compressed(self) -> bool:
        return bool(_COMPRESSED.search(self.name))

    @property
    def plain_name(self) -> str:
        """The name that it would have uncompressed."""
        return _COMPRESSED.sub("", self.name)


@dataclass(frozen=True)
class Split:
    """The records that start in a range of a file's bytes; by default, all."""

    file: SourceFile
    start: int = 0
    stop: int | None = None
    first_line: int = 1
    by_lines: bool = False
    """Whether its file was cut at line ends."""
    head_bytes: int | None = None
    """For a sample, after how much text reading stops."""

    @property
    def size_bytes(self) -> int:
        return (self.file.size_bytes if self.stop is None else self.stop) - self.start
