"""From a record with named fields to a document."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from corpusmill.corpus.document import Document, Record, Rejected
from corpusmill.sources.files import SourceFile
from corpusmill.sources.settings import InputSettings

_USUAL = {
    "id": ("id", "_id", "docid", "doc_id", "docno", "url"),
    "text": ("text", "contents", "content", "body"),
    "title": ("title",),
    "links": ("links",),
}


class _Unusable(ValueError):
    """Says why a record makes no document."""


@dataclass(frozen=True)
class FieldMap:
    """For each part of a document, the fields of a record that can give it, best first."""

    names: tuple[str, ...]
    sources: dict[str, list[str]]

    @property
    def used(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.sources.values() for name in names))


class FieldReader:
    def __init__(self, file: SourceFile, settings: InputSettings) -> None:
        self._file, self._settings = file, settings
        self.field_map = lru_cache(maxsize=256)(self._field_map)

    def _field_map(self, names: tuple[str, ...]) -> FieldMap:
        """Names match as they stand, or else regardless of case and surrounding spaces."""
        spelled = {name.strip().lower(): name for name in reversed(names)}
        spelled |= {name: name for name in names}
        sources = {}
        for part, usual in _USUAL.items():
            chosen = getattr(self._settings, f"{part}_field")
            wanted = usual if chosen is None else (chosen, chosen.lower())
            sources[part] = [spelled[name] for name in wanted if name in spelled]
        return FieldMap(names, sources)

    def document(
        self, position: int, record: Mapping[str, Any], fields: FieldMap | None = None
    ) -> Record:
        fields = fields or self.field_map(tuple(record))
        try:
            return self._document(position, record, fields)
        except _Unusable as problem:
            return Rejected(position, str(problem))

    def _document(self, position: int, record: Mapping[str, Any], fields: FieldMap) -> Document:
        def value(part: str) -> Any:
            given = (record[name] for name in fields.sources[part])
            return next((value for value in given if value is not None and value != ""), None)

        if not fields.sources["text"]:
            raise _Unusable(self._missing("text", fields))
        given_id = value("id")
        if given_id is None and self._settings.id_field is not None:
            raise _Unusable(self._missing("id", fields))
        links = value("links") or ()
        if not isinstance(links, list | tuple):
            links = [links]
        return Document(
            position,
            f"{self._file.name}:{position}" if given_id is None else _scalar(given_id, "the id"),
            _prose(value("text"), "the text"),
            _prose(value("title"), "the title"),
            _scalars(links, "a link"),
        )

    def _missing(self, part: str, fields: FieldMap) -> str:
        wanted = getattr(self._settings, f"{part}_field") or part
        if fields.sources[part]:
            return f'the "{wanted}" field is empty'
        found = ", ".join(name[:40] for name in sorted(fields.names)[:12]) or "none"
        return f'no "{wanted}" field (found: {found}). Set input.{part}_field.'


def _scalar(value: Any, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        kind = "an object" if isinstance(value, dict) else "a list"
        raise _Unusable(f"{what} is {kind}, not a string or a number")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise _Unusable(f"{what} is not UTF-8") from None
    return str(value)


def _scalars(values: Iterable[Any], what: str) -> list[str]:
    return [_scalar(value, what) for value in values if value is not None and value != ""]


def _prose(value: Any, what: str) -> str:
    """A list is one of paragraphs."""
    return "\n\n".join(_scalars(value if isinstance(value, list) else [value], what))
