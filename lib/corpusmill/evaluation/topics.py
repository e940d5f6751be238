"""The query of each topic, from memory or from a file in any form in which topics are published."""

import logging
import os
import re
from collections.abc import Iterator

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import is_json
from corpusmill.evaluation.files import read_lines
from corpusmill.evaluation.in_memory import Source, is_file, topic_rows
from corpusmill.evaluation.topic_records import (
    NAMES,
    Entry,
    has_topic_tag,
    json_entries,
    smart_entries,
    tagged_entries,
)
from corpusmill.evaluation.topic_tables import table_entries
from corpusmill.io.delimited import HEADER_WITHIN, Line, is_filler
from corpusmill.io.encoding import has_undecoded_byte

log = logging.getLogger("corpusmill")


class Topics(dict[str, str]):
    """The query of each topic, by id."""

    left_out: tuple[str, ...] = ()
    """The ids of the topics that could not be read. One that has none is an empty string."""


def read_topics(
    source: Source, ids: str = "file", field: str = "title", endpoint: str | None = None
) -> Topics:
    """Read the query of each topic, in their order. `field` may join several, as `title,desc`."""
    if ids not in ("file", "position"):
        raise InputError(f"topic ids must be file or position, not {ids!r}")
    fields = re.split(r"\s*[,+]\s*", field.strip().lower())
    if not set(fields) <= {"title", "desc", "narr"}:
        raise InputError(f"a topic field must be title, desc or narr, not {field!r}")
    if is_file(source):
        location = os.fspath(source)
        lines = list(read_lines(location, "topics", endpoint, keep_undecoded=True))
        entries = list(_entries(location, lines))
    else:
        location, entries = "topics", _entries_in_memory(source, fields, ids == "position")
    if not entries:
        raise InputError(f"{location} holds no topics")
    for name in fields:
        if not any(name in entry.fields for entry in entries):
            raise InputError(
                f"{location}: no topic has a field named {' or '.join(NAMES[name][:4])}. "
                "Rename it, or choose another with --topic-field."
            )
    if ids == "file" and not any(entry.fields.get("id") for entry in entries):
        if not any("answer" in entry.fields for entry in entries):
            raise InputError(
                f"{location}: the topics have no ids. Put an id and a tab before each query, "
                "or number them with --topic-ids position."
            )
        log.warning("%s has questions and answers but no ids: the questions count from 1", location)
        ids = "position"
    return _queries(location, entries, fields, ids == "position")


def _queries(location: str, entries: list[Entry], fields: list[str], by_position: bool) -> Topics:
    """A topic that cannot be read is reported, and keeps its position."""
    topics = Topics()
    faults: list[tuple[int, str, str]] = []
    for position, entry in enumerate(entries, 1):
        name = str(position) if by_position else entry.fields.get("id", "").strip()
        query = " ".join(" ".join(entry.fields.get(field, "") for field in fields).split())
        if has_undecoded_byte(name + query):
            faults.append((entry.line, name, "not UTF-8. Save the file as UTF-8."))
        elif not name or not entry.fields:
            faults.append((entry.line, name, "it is no topic with an id and a query"))
        else:
            name, query = _without_surrogates(name), _without_surrogates(query)
            if topics.setdefault(name, query) != query:
                raise InputError(f"{location} line {entry.line}: topic {name!r} has a second query")
    if not topics:
        raise InputError(f"{location} line {faults[0][0]}: {faults[0][2]}")
    for line, name, fault in faults:
        which = f" (topic {name!r})" if name else ""
        log.warning("%s line %d is left out%s: %s", location, line, which, fault)
    topics.left_out = tuple("" if has_undecoded_byte(name) else name for _, name, _ in faults)
    return topics


def _without_surrogates(text: str) -> str:
    """JSON can spell half of a character, which no file could hold again."""
    return text.encode(errors="replace").decode()


def _entries_in_memory(source: Source, fields: list[str], by_position: bool) -> list[Entry]:
    """A program can mend its table, so no topic is left out as one of a file may be."""
    roles = fields if by_position else ["id", *fields]
    entries: dict[str, Entry] = {}
    for at, (where, cells) in enumerate(topic_rows(source, {r: NAMES[r] for r in roles})):
        name = str(at) if by_position else cells["id"].strip()
        if name in entries:
            raise InputError(f"{where}: topic {name!r} is listed twice")
        entries[name] = Entry(at, cells)
    return list(entries.values())


def _entries(location: str, lines: list[Line]) -> Iterator[Entry]:
    filled = [line for line in lines if not is_filler(line[1])]
    starts = [line.strip() for _, line in filled[:HEADER_WITHIN]]
    if any(map(has_topic_tag, starts)) or (starts and starts[0].startswith(("<?xml", "<!--"))):
        return tagged_entries("\n".join(line for _, line in lines))
    if any(re.match(r"\.[Ii]\s+\S+$", line) for line in starts):
        return smart_entries(lines)
    if is_json(starts):
        return json_entries(location, filled)
    return table_entries(location, filled)
