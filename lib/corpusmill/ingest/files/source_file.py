"""An input file, and the part of one that a task reads."""

import re
from dataclasses import dataclass

EDGE_FORMAT = "links"

_COMPRESSED = re.compile(r"\.(gz|gzip|bz2|xz|zst|zstd)$", re.IGNORECASE)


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
    endpoint: str | None = None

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
        )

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
