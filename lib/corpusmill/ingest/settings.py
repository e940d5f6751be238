"""How records are read, which are duplicates, and how much damage a run may publish."""

import codecs
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Literal

from corpusmill.setting import Section, setting, size_bytes
from corpusmill.text.languages import UNKNOWN, chosen_language

_MOST_ZONES = 32
_ALL = "*"


@dataclass(frozen=True)
class InputSettings(Section, name="input"):
    whole_records: ClassVar[bool] = False

    id_field: str | None = setting(
        None,
        "By default the first of `id _id docid doc_id docno url`, or else `FILE:POSITION`. "
        "In a web archive, a WARC header to use in place of the URL.",
    )
    same_id: Literal["reject", "later", "keep"] = setting(
        "reject",
        "Of records read in one run with one id, other content and no dates to order them: "
        "`reject` all but the later, take the `later` as a new version, or `keep` each.",
    )
    text_field: str | None = setting(None, "By default the first of `text contents content body`.")
    title_field: str | None = setting(None, "By default `title`.")
    links_field: str | None = setting(None, "A list of link targets. By default `links`.")
    url_field: str | None = setting(None, "By default `url`.")
    date_field: str | None = setting(None, "By default the first of `date timestamp`.")
    language_field: str | None = setting(
        None, "A field whose language counts in place of the detected one. In a page, `lang`."
    )
    day_first: bool | None = setting(
        None, "Whether 01/02/2024 is in February. Unless set, such a date is reported and not used."
    )
    fields: tuple[str, ...] = setting(
        (), "More fields to index as zones beside title and body, such as `author` or `headings`."
    )
    columns: tuple[str, ...] = setting(
        (_ALL,), "The fields to keep as columns of `documents`. `*` is all that a record has."
    )
    typed: bool = setting(True, "Whether fields keep their types. If not, each is a string.")
    header: tuple[str, ...] = setting((), "The column names of CSV or TSV files that have none.")
    strip_extension: bool = setting(False, "Leave the extension out of a file's id.")
    html_text: Literal["main", "all"] = setting(
        "main", "`main`: a page's [main text](main-text.md). `all`: its menus and footers too."
    )
    nofollow_links: bool = setting(False, "Whether links that a page marks `nofollow` are kept.")
    noindex_pages: bool = setting(False, "Whether pages that are marked `noindex` are kept.")
    languages: tuple[str, ...] = setting(
        (), "Those to keep, by default all. `unknown` keeps texts whose language cannot be told."
    )
    encoding: str = setting(
        "utf-8", "Of text that does not name its own. With UTF-8, that of other pages is detected."
    )
    max_record_size: str = setting("64MB", "A larger record is rejected. At most 1GB.")
    max_nesting: int = setting(800, "Deeper JSON, XML or HTML is rejected.", ge=1)
    max_archive_nesting: int = setting(3, "How many archives may lie one inside another.", ge=1)
    max_token_length: int = setting(
        100_000, "A record with a word of more characters is rejected.", ge=1
    )
    max_expansion: int = setting(
        500, "A file counts as damaged once it has grown this many times, and past 256 MB.", ge=1
    )
    max_rejected: float = setting(
        0.01, "The share of records, and of links, that may be rejected.", ge=0, le=1
    )
    max_damaged_files: int = setting(
        0, "How many files may be cut off or corrupt. Records before the damage are kept.", ge=0
    )

    def __post_init__(self) -> None:
        if len(self.fields) > _MOST_ZONES:
            raise ValueError(f"fields may name at most {_MOST_ZONES} zones")
        for name in self.languages:
            if chosen_language(name) is None:
                raise ValueError(
                    f"languages: {name!r} is no language. Give an ISO 639 code such as en or deu, "
                    f"an English name, or {UNKNOWN}"
                )
        if not 0 < self.max_record_bytes <= size_bytes("1GB"):
            raise ValueError("max_record_size must be above 0 and at most 1GB")
        try:
            b"x".decode(self.encoding, "ignore")
        except LookupError:
            raise ValueError(f"encoding {self.encoding!r} is not known to Python") from None

    @cached_property
    def max_record_bytes(self) -> int:
        return size_bytes(self.max_record_size, "max_record_size")

    @cached_property
    def language_codes(self) -> frozenset[str]:
        """`languages`, as the column `language` spells them."""
        return frozenset(filter(None, map(chosen_language, self.languages)))

    @property
    def zones(self) -> list[str]:
        """The fields that are indexed beside body and title."""
        return [f for f in dict.fromkeys(self.fields) if f.lower() not in ("title", "body")]

    @property
    def named_parts(self) -> list[str]:
        """The optional parts of a document for which the user has named a field."""
        optional = ("title", "links", "url", "date", "language")
        return [part for part in optional if getattr(self, f"{part}_field")]

    @property
    def named_fields(self) -> list[str]:
        return [name for name in dict.fromkeys([*self.zones, *self.columns]) if name != _ALL]

    @property
    def keeps_every_field(self) -> bool:
        return _ALL in self.columns

    def with_text_fields(self, names: Iterable[str]) -> "InputSettings":
        """Settings under which records have just these fields, as strings."""
        return replace(self, columns=tuple(names), typed=False)

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")


@dataclass(frozen=True)
class WholeRecordSettings(InputSettings):
    """For test sets: a record needs no text, and comes as a document with all of it in `fields`."""

    whole_records: ClassVar[bool] = True

    typed: bool = False
    html_text: Literal["main", "all"] = "all"
    noindex_pages: bool = True


@dataclass(frozen=True)
class LinkSettings(Section, name="links"):
    layout: Literal["edges", "adjacency"] = setting(
        "edges",
        "`edges`: source, target and perhaps a weight. `adjacency`: a source, then its targets.",
    )
    reversed: bool = setting(False, "The target comes first, as in a list of cited, then citing.")
    header: bool | None = setting(
        None, "Whether the first row names the columns. By default, if it has the usual names."
    )


@dataclass(frozen=True)
class DuplicateSettings(Section, name="duplicates"):
    canonical: bool = setting(True, "Pages with the same canonical address and nearly one text.")
    variants: bool = setting(
        True, "Pages with the same text, whose addresses differ as by `www.` or `utm_source`."
    )
    text: bool = setting(False, "Documents with the same body, unless it is empty.")
    near: bool = setting(False, "Documents whose bodies share most of their 5-word shingles.")
    threshold: float = setting(
        0.8, "The Jaccard similarity from which `near` applies; 0.6 to 1.", ge=0.6, le=1
    )


@dataclass(frozen=True)
class RefreshSettings(Section, name="refresh"):
    max_shrink: float = setting(
        0.5, "The share of documents that may go in one run, other than by `--delete`.", ge=0, le=1
    )
    small_segments: int = setting(
        3, "With more segments than this under a quarter of full size, they are merged.", ge=1
    )
