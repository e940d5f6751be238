"""From a record with named fields to a document."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.corpus.tables import BLANK_BITS, BLANKS
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.files.table_details import partition_of
from corpusmill.ingest.formats.dates import read_date
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.urls import NO_PAGE, is_web_address, normal_url, record_link

_DEFAULT_NAMES = {
    "id": ("id", "_id", "docid", "doc_id", "docno", "url"),
    "text": ("text", "contents", "content", "body"),
    "title": ("title",),
    "links": ("links",),
    "url": ("url",),
    "date": ("date", "timestamp"),
    "language": (),
}
_ITEM_IDS = ("id", "_id", "task_id", "question_id", "qid", *_DEFAULT_NAMES["id"])
_LINK_TARGET, _LINK_TEXT = ("target", "id", "url", "href"), ("anchor", "text")
_ABSENT = object()

Path = tuple[str, ...]
"""A field of a record, then the members within it that a dotted name goes through."""


class _Unusable(ValueError):
    """Says why a record makes no document."""


class Textless(Rejected):
    """A sound record with no field that could be its text."""


class _Fraction(Exception):
    """A part is a number such as 1501.00010, whose digits a float does not keep."""


@dataclass(frozen=True)
class FieldMap:
    names: tuple[str, ...]
    sources: dict[str, list[Path]]
    """For each part of a document, the fields that can give it, best first."""
    named: dict[str, list[Path]]
    """The same for each name in `input.fields` and `input.columns`."""

    @cached_property
    def used(self) -> list[str]:
        every = [*self.sources.values(), *self.named.values()]
        return list(dict.fromkeys(path[0] for paths in every for path in paths))

    @cached_property
    def named_as(self) -> dict[str, str]:
        """For each field that a setting names as a whole, how that spells it."""
        whole = [(name, paths[0]) for name, paths in self.named.items() if paths]
        return {path[0]: name for name, path in whole if len(path) == 1}

    @cached_property
    def as_they_stand(self) -> dict[str, str]:
        """The fields whose strings a column of ours holds unchanged, each with that part."""
        first = {part: paths[0] for part, paths in self.sources.items() if paths}
        whole = {part: path[0] for part, path in first.items() if len(path) == 1}
        return {
            name: part
            for part, name in whole.items()
            if part == "text" or (part in ("id", "title", "url") and name.strip().lower() == part)
        }

    def parts_of(self, record: Mapping[str, Any]) -> dict[str, Any]:
        """The value of each part for which the record has one that is not empty."""
        parts = {}
        for part, paths in self.sources.items():
            if paths and (value := _first(record, paths)) is not None and value is not _ABSENT:
                parts[part] = value
        return parts


@lru_cache(maxsize=16)
def _field_maps(
    settings: InputSettings, partition: tuple[str, ...]
) -> Callable[[tuple[str, ...]], FieldMap]:
    """All files share them, since making one takes longer than reading a record."""
    return lru_cache(maxsize=256)(partial(_field_map, settings, partition))


def _field_map(
    settings: InputSettings, partition: tuple[str, ...], names: tuple[str, ...]
) -> FieldMap:
    """Names match as they stand, or else regardless of case and surrounding spaces."""
    every = (*names, *partition)
    spelled = {name.strip().lower(): name for name in reversed(every)}
    spelled |= {name: name for name in every}

    def paths(wanted: Iterable[str]) -> list[Path]:
        ways = [way for name in wanted for way in ([name], name.split("."))]
        found = ((spelled.get(way[0]) or spelled.get(way[0].lower()), way) for way in ways)
        return list(dict.fromkeys((name, *way[1:]) for name, way in found if name))

    if settings.whole_records:
        no_parts: dict[str, list[Path]] = {part: [] for part in _DEFAULT_NAMES}
        return FieldMap(names, no_parts | {"id": paths(_ITEM_IDS)}, {})
    chosen = {part: getattr(settings, f"{part}_field") for part in _DEFAULT_NAMES}
    sources = {
        part: paths([name] if name else _DEFAULT_NAMES[part]) for part, name in chosen.items()
    }
    for part in ("text", "links"):  # a folder such as content=news gives neither
        sources[part] = [path for path in sources[part] if path[0] in names]
    named = {name: paths([name]) for name in settings.named_fields}
    return FieldMap(names, sources, named)


class FieldReader:
    def __init__(self, file: SourceFile, settings: InputSettings, only_named: bool = False) -> None:
        """With `only_named`, other fields are left to the caller, or are just markup."""
        self._file, self.settings = file, settings
        self._keeps_all = settings.keeps_every_field and not only_named
        self._partition: dict[str, Any] = {}
        if file.detail("partition"):
            (self._partition,) = partition_of(file).to_pylist()
        self.field_map = _field_maps(settings, tuple(self._partition))

    def document(
        self,
        position: int,
        record: Mapping[str, Any],
        fields: FieldMap | None = None,
        spelled: Callable[[], Mapping[str, Any]] | None = None,
    ) -> Record:
        """`spelled` gives the record with its numbers as the file has them, in strings."""
        fields = fields or self.field_map(tuple(record))
        if self._partition:
            record = {**self._partition, **record}
        if self.settings.whole_records:
            return Document(position, self._any_id(position, record, fields), fields=record)
        try:
            try:
                document = self._document(position, record, fields)
            except _Fraction:
                strings = self._partition | dict(spelled()) if spelled else record
                document = self._document(position, _without_floats(strings), fields)
        except _Unusable as problem:
            return Rejected(position, str(problem))
        if isinstance(document, Document):
            self._keep_fields(document, record, fields)
        return document

    def _any_id(self, position: int, record: Mapping[str, Any], fields: FieldMap) -> str:
        given = _first(record, fields.sources["id"])
        if given not in (None, _ABSENT):
            with suppress(_Unusable):
                return _id(_without_floats(given))
        return f"{self._file.name}:{position}"

    def _keep_fields(self, document: Document, record: Mapping[str, Any], fields: FieldMap) -> None:
        kept = dict(record) if self._keeps_all else {}
        document.blank_parts = 0 if fields.sources["title"] else BLANK_BITS["title"]
        for name, part in fields.as_they_stand.items():
            value = record[name]
            if value is None or type(value) is str:
                kept.pop(name, None)
                if not value and part in BLANKS and value == BLANKS[part]:
                    document.blank_parts |= BLANK_BITS[part]
        for name in fields.named_as:
            kept.pop(name, None)
        for name, paths in fields.named.items():
            value = _first(record, paths)
            if value is None and self.settings.typed and len(paths[0]) == 1:
                value = record[paths[0][0]]  # an empty string
            kept[name] = None if value is _ABSENT else value
        document.fields = kept

    def _document(self, position: int, record: Mapping[str, Any], fields: FieldMap) -> Record:
        given = fields.parts_of(record)
        if "text" not in given and _first(record, fields.sources["text"]) is _ABSENT:
            return Textless(position, self._missing("text", record))
        try:
            text = _as_text(given.get("text"), "the text")
        except _Unusable as problem:
            return Textless(position, f"{problem}. Set input.text_field.")
        if "id" not in given and self.settings.id_field:
            return Rejected(position, self._missing("id", record))
        id = _id(given["id"]) if "id" in given else f"{self._file.name}:{position}"
        document, remarks = Document(position, id, text), []
        try:
            document.title = _as_text(given.get("title"), "the title")
        except _Unusable:
            remarks.append("titles that are no text, and are kept only as fields")
        if isinstance(given.get("url"), str):
            document.url = given["url"]
        address = document.url or document.id
        base = normal_url(address) if is_web_address(address) else None
        document.alias = base or document.url
        if "date" in given:
            try:
                document.date = read_date(given["date"], self.settings.day_first)
            except ValueError as problem:
                remarks.append(str(problem))
        if "language" in given:
            document.declared_language = _declared_language(given["language"])
        if "links" in given:
            targets, unusable = _links(given["links"])
            links = [record_link(*link, document.id, base) for link in targets]
            document.links = [link for link in links if link]
            remarks += [NO_PAGE] * (len(links) - len(document.links))
            remarks += ["links without a target, which are kept only as fields"] * unusable
        document.remarks = remarks
        return document

    def _missing(self, part: str, record: Mapping[str, Any]) -> str:
        wanted = getattr(self.settings, f"{part}_field") or part
        if wanted in record:
            return f'the "{wanted}" field is empty'
        names = [
            f"{name}.{member}" if member else name
            for name, value in record.items()
            for member in (list(value) if value and isinstance(value, dict) else [""])
        ]
        found = ", ".join(name[:40] for name in sorted(names)[:12]) or "none"
        return f'no "{wanted}" field (found: {found}). Set input.{part}_field.'


def _first(record: Mapping[str, Any], paths: list[Path]) -> Any:
    """The first value that is not empty; None if all are; _ABSENT if the record has none."""
    found = _ABSENT
    for path in paths:
        value = record[path[0]]
        for name in path[1:]:
            value = _member(value, name)
        if value is not _ABSENT:
            if value is not None and value != "":
                return value
            found = None
    return found


def _member(value: Any, name: str) -> Any:
    """A dotted path goes through every object of a list, as in `authors.name`."""
    if isinstance(value, list):
        members = [item.get(name) for item in value if isinstance(item, dict)]
        return members if not value or any(m is not None for m in members) else _ABSENT
    if isinstance(value, dict):
        return value.get(name, _ABSENT)
    return None if value is None else _ABSENT


def _scalar(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        kind = f"an object of {', '.join(list(value)[:8])}" if isinstance(value, dict) else "a list"
        raise _Unusable(f"{what} is {kind}, not a string or a number")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise _Unusable(f"{what} is not UTF-8") from None
    if isinstance(value, float):
        raise _Fraction
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_text(value: Any, what: str) -> str:
    """The items of a list become paragraphs."""
    if isinstance(value, list):
        return "\n\n".join(_scalar(part, what) for part in value if part is not None)
    return "" if value is None else _scalar(value, what)


def _declared_language(value: Any) -> str:
    """Of a list, the first counts."""
    first = value[0] if isinstance(value, list) and value else value
    return first.decode(errors="replace") if isinstance(first, bytes) else str(first or "")


def _without_floats(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _without_floats(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_without_floats, value))
    return str(value) if isinstance(value, float) else value


def _id(value: Any) -> str:
    """An object of one member is that member, as in MongoDB's `{"$oid": …}`."""
    if isinstance(value, dict) and len(value) == 1 and None not in value.values():
        (value,) = value.values()
    try:
        return _scalar(value, "the id")
    except _Unusable as problem:
        raise _Unusable(f"{problem}. Set input.id_field.") from None


def _links(value: Any) -> tuple[list[tuple[str, str]], int]:
    """Target and anchor text of each link, a name or an object; and how many have no target."""
    links, unusable = [], 0
    for link in value if isinstance(value, list) else [value]:
        target, anchor = link, ""
        if isinstance(link, dict):
            target = next((link[name] for name in _LINK_TARGET if link.get(name) is not None), link)
            anchor = next((link[name] for name in _LINK_TEXT if link.get(name)), "")
        try:
            if target is not None and target != "":
                links.append((_scalar(target, "a link"), _as_text(anchor, "an anchor text")))
        except _Unusable:
            unusable += 1
    return links, unusable
