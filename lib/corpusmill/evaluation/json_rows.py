"""Qrels and runs in JSON: an object a line, a list of objects, or `{topic: {document: value}}`."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import Records, json_object, named_places
from corpusmill.evaluation.file_kind import FileKind, record, require_value
from corpusmill.io.delimited import Line


def json_records(location: str, kind: FileKind, lines: Iterator[Line]) -> Records:
    """JSON Lines are read as a stream, and the other two forms whole."""
    first = next(lines)
    lines = chain([first], lines)
    opening = json_object(first[1])
    if opening and not all(isinstance(value, dict) for value in opening.values()):
        objects = ((f"{location} line {at}", json_object(text) or text) for at, text in lines)
        return _named(kind, objects)
    whole = _parse(location, list(lines))
    if isinstance(whole, tuple):
        return _nested(location, kind, whole)
    items = (dict(item) if isinstance(item, tuple) else item for item in whole)
    return _named(kind, ((f"{location} item {at}", item) for at, item in enumerate(items, 1)))


def _parse(location: str, lines: list[Line]) -> Any:
    """An object becomes a tuple of pairs, since a dict would hide an id that is listed twice."""
    text = "\n".join(line for _, line in lines)
    try:
        return json.loads(text, parse_int=str, parse_float=str, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        line = lines[error.lineno - 1][0]
        raise InputError(f"{location} line {line}: not JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{location}: the JSON is nested too deeply") from None


def _named(kind: FileKind, items: Iterable[tuple[str, Any]]) -> Records:
    """Each object must have the roles of the one before it."""
    roles = {"topic", "document"}
    for where, item in items:
        fields = item if isinstance(item, dict) else {}
        places, values = named_places(list(fields), kind.names), list(fields.values())
        cells = {role: values[place] for role, place in places.items()}
        if not roles <= cells.keys() or not all(isinstance(cell, str) for cell in cells.values()):
            keys = ", ".join(names[0] for names in kind.names.values())
            raise InputError(
                f"{where}: expected {kind.what} as JSON objects with {keys}, "
                f"and found {_shown(item)}"
            )
        require_value(where, kind, list(fields), places)
        roles = set(cells)
        yield record(where, cells)


def _nested(location: str, kind: FileKind, topics: tuple[tuple[str, Any], ...]) -> Records:
    role = kind.needs_one_of[0]
    if {"topic", "document"} <= named_places([key for key, _ in topics], kind.names).keys():
        raise InputError(
            f"{location}: expected {kind.what} by topic or by row, and found columns. "
            'From pandas, write it with to_json(orient="records").'
        )
    for topic, documents in topics:
        if not isinstance(documents, tuple):
            raise InputError(
                f"{location}[{topic!r}]: expected an object of each document's {role}, "
                f"and found {_shown(documents)}"
            )
        for document, value in documents:
            cell = value if isinstance(value, str) else json.dumps(value)
            cells = {"topic": topic, "document": document, role: cell}
            yield record(f"{location}[{topic!r}][{document!r}]", cells)


def _shown(value: Any) -> str:
    return repr((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:80])
