"""How records are read, and how much damage a run may publish."""

import codecs
from dataclasses import dataclass
from typing import Literal

from corpusmill.setting import setting, size_bytes


@dataclass(frozen=True)
class InputSettings:
    id_field: str | None = setting(
        None,
        "By default the first of `id _id docid doc_id docno url`, or else `FILE:POSITION`.",
    )
    text_field: str | None = setting(None, "By default the first of `text contents content body`.")
    title_field: str | None = setting(None, "By default `title`.")
    links_field: str | None = setting(None, "A list of link targets. By default `links`.")
    strip_extension: bool = setting(False, "Leave the extension out of a file's id.")
    encoding: str = setting("utf-8", "The encoding of text files that do not name their own.")
    max_record_size: str = setting("64MB", "A larger record is rejected. At most 1GB.")
    max_rejected: float = setting(
        0.01, "The share of records, and of links, that may be rejected.", ge=0, le=1
    )
    max_damaged_files: int = setting(
        0, "How many files may be cut off or corrupt. Records before the damage are kept.", ge=0
    )

    def __post_init__(self) -> None:
        if not 0 < self.max_record_bytes <= size_bytes("1GB"):
            raise ValueError("max_record_size must be above 0 and at most 1GB")
        try:
            b"x".decode(self.encoding, "ignore")
        except LookupError:
            raise ValueError(f"encoding {self.encoding!r} is not known to Python") from None

    @property
    def max_record_bytes(self) -> int:
        return size_bytes(self.max_record_size, "max_record_size")

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")


@dataclass(frozen=True)
class LinkSettings:
    layout: Literal["edges", "adjacency"] = setting(
        "edges",
        "`edges`: source, target and perhaps a weight. `adjacency`: a source, then its targets.",
    )
    reversed: bool = setting(False, "The target comes first, as in a list of cited, then citing.")
    header: bool | None = setting(
        None, "Whether the first row names the columns. By default, if it has the usual names."
    )
