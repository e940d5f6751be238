"""Topics in TREC, SMART, JSON and delimited forms, or as bare queries."""

import csv
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import unescape

from corpusmill.errors import InputError
from corpusmill.evaluation.columns import HEADER_WITHIN, is_filler, json_object, named_places, split
from corpusmill.evaluation.files import Line, read_lines

_NAMES = {
    "id": ("queryid", "qid", "topicid", "id", "num", "number", "docno", "no", "topic"),
    "title": ("text", "query", "querytext", "title", "question", "queries"),
    "desc": ("desc", "description"),
    "narr": ("narr", "narrative"),
}
_TOPIC_TAG = re.compile(r"<(top|topic|doc)(\s[^<>]*)?>", re.IGNORECASE)
_TAG = re.compile(r"<(/?[A-Za-z][\w-]*)(?:\s[^<>]*)?>")
_LABEL = re.compile(r"\A\s*(number|topic|description|narrative)\s*:", re.IGNORECASE)
_SMART_FIELD = re.compile(r"\.(I(?=\s)|[A-Z](?=\s*$))(.*)", re.IGNORECASE)

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class _Entry:
    line: int
    parts: Mapping[str, str]
    """By the keys of `_NAMES`. Empty if the topic cannot be read."""


def read_topics(
    location: str, ids: str = "file", field: str = "title", endpoint: str | None = None
) -> dict[str, str]:
    """The query of each topic, in the file's order. `field` may join several, as `title,desc`."""
    if ids not in ("file", "position"):
        raise InputError(f"topic ids must be file or position, not {ids!r}")
    fields = re.split(r"\s*[,+]\s*", field.strip().lower())
    if not set(fields) <= {"title", "desc", "narr"}:
        raise InputError(f"a topic field must be title, desc or narr, not {field!r}")
    entries = list(_entries(location, list(read_lines(location, "topics", endpoint))))
    if not entries:
        raise InputError(f"{location} holds no topics")
    for name in fields:
        if not any(name in entry.parts for entry in entries):
            raise InputError(
                f"{location}: no topic has a field named {' or '.join(_NAMES[name][:4])}. "
                "Rename it, or choose another with --topic-field."
            )
    if ids == "file" and not any(entry.parts.get("id") for entry in entries):
        raise InputError(
            f"{location}: the topics have no ids. Put an id and a tab before each query, "
            "or number them with --topic-ids position."
        )
    topics: dict[str, str] = {}
    for position, entry in enumerate(entries, 1):
        name = str(position) if ids == "position" else entry.parts.get("id", "").strip()
        if not name or not entry.parts:
            log.warning("%s line %d is left out: it is no topic with an id", location, entry.line)
            continue
        query = " ".join(" ".join(entry.parts.get(field, "") for field in fields).split())
        if topics.setdefault(name, query) != query:
            raise InputError(f"{location} line {entry.line}: topic {name!r} has a second query")
    return topics


def _entries(location: str, lines: list[Line]) -> Iterator[_Entry]:
    filled = [line for line in lines if not is_filler(line[1])]
    starts = [line.strip() for _, line in filled[:HEADER_WITHIN]]
    if any(line.startswith("<") and _TOPIC_TAG.search(line) for line in starts):
        return _tagged("\n".join(line for _, line in lines))
    if any(re.match(r"\.[Ii]\s+\S+$", line) for line in starts):
        return _smart(lines)
    if starts and (re.match(r'\[\s*(\{|$)|\{\s*("|$)', starts[0]) or any(map(json_object, starts))):
        return _json(location, filled)
    return _delimited(location, filled)


def _named(line: int, record: Mapping[str, object]) -> _Entry:
    values = list(record.values())
    found = {role: values[at] for role, at in named_places(list(record), _NAMES).items()}
    # JSON can spell half of a character, which no file could hold again.
    texts = {r: v.encode(errors="replace").decode() for r, v in found.items() if isinstance(v, str)}
    return _Entry(line, texts)


def _tagged(markup: str) -> Iterator[_Entry]:
    """TREC's SGML, whose fields are not closed, its later XML, and queries as `<DOC>`s."""
    markup = re.sub(r"<!\[CDATA\[|\]\]>", "", markup)
    chunks = _TOPIC_TAG.split(markup)
    line = 1 + chunks[0].count("\n")
    for kind, attributes, content in zip(chunks[1::3], chunks[2::3], chunks[3::3], strict=True):
        record = dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", attributes or ""))
        loose, *parts = _TAG.split(content)
        for tag, text in zip(parts[::2], parts[1::2], strict=True):
            if tag.startswith("/"):
                loose += f" {text}"
            else:
                record.setdefault(tag, _LABEL.sub("", text))
        entry = _named(line, {name: unescape(text) for name, text in record.items()})
        if kind.lower() == "doc" or loose.strip():
            entry = _Entry(line, {"title": unescape(loose), **entry.parts})
        yield entry
        line += f"{attributes}{content}".count("\n")


def _smart(lines: list[Line]) -> Iterator[_Entry]:
    """The query is the title and the words; authors and sources are not part of it."""
    records: list[tuple[int, str, list[str]]] = []
    field = ""
    for number, line in lines:
        if start := _SMART_FIELD.match(line.strip()):
            field = start[1].upper()
            if field == "I":
                records.append((number, start[2], []))
        elif records and field in "ITW":
            records[-1][2].append(line)
    return (_Entry(at, {"id": name, "title": " ".join(text)}) for at, name, text in records)


def _json(location: str, lines: list[Line]) -> Iterator[_Entry]:
    """An object a line, a list of objects, or one object of queries by id."""
    try:
        whole = json.loads("\n".join(line for _, line in lines), parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        records = [(number, json_object(line)) for number, line in lines]
        if not any(record for _, record in records):
            raise InputError(f"{location}: not JSON: {error}") from None
        return (_named(number, record or {}) for number, record in records)
    if isinstance(whole, dict):
        one = named_places(list(whole), _NAMES)
        whole = [whole] if one else [{"id": key, "text": text} for key, text in whole.items()]
    return (_named(lines[0][0], item if isinstance(item, dict) else {}) for item in whole)


def _delimited(location: str, lines: list[Line]) -> Iterator[_Entry]:
    for at, (_, line) in enumerate(lines[:HEADER_WITHIN]):
        for separator in "\t,;| ":
            header = split(line, separator)
            places = named_places(header, _NAMES)
            if len(places) > 1 and (separator != " " or len(header) == 2):
                return _below_header(lines[at + 1 :], separator, header)
    for separator in "\t,;|: ":
        # Other marks occur within queries, so the id before one must have a digit.
        start = re.compile(
            r"[^\t]*\t" if separator == "\t" else rf'\s*"?(?=[\w.#-]*\d)[\w.#-]+"? *[{separator}]'
        )
        fitting = [bool(start.match(line)) for _, line in lines]
        if sum(fitting) * 2 >= len(lines) > 0:
            numbered = [line.partition(separator)[0].strip().isdigit() for _, line in lines]
            if len(lines) > 2 and all(numbered[1:]) and re.fullmatch(r"\D+\t[^\d\s]+", lines[0][1]):
                fitting[0] = False  # a header in other words, which would shift every position
            for number, line in lines[: fitting.index(True)]:
                log.warning("%s line %d is taken for a heading: %r", location, number, line[:80])
            return _below_header(lines[fitting.index(True) :], separator, ["id", "text"])
    headed = bool(lines) and "title" in named_places([lines[0][1]], _NAMES)
    return (_Entry(number, {"title": line}) for number, line in lines[headed:])


def _below_header(lines: list[Line], separator: str, header: list[str]) -> Iterator[_Entry]:
    """Separators beyond the last column belong to its text."""
    last = len(header) - 1
    for number, cells in _rows(lines, separator):
        if [cell.strip() for cell in cells] == header:  # joined files repeat it
            continue
        cells[last:] = [separator.join(cells[last:]).rstrip(separator)] if cells[last:] else []
        if len(cells) == 1 and len(cells[0].split()) > 1:
            yield _Entry(number, {})
        else:
            yield _named(number, dict(zip(header, cells, strict=False)))


def _rows(lines: list[Line], separator: str) -> Sequence[tuple[int, list[str]]]:
    """Quotes in a query may mark a phrase, or be left open. Only CSV takes them for its own."""
    if separator in ": ":
        return [(number, line.strip().split(separator)) for number, line in lines]
    if separator == "\t" and not any(line.startswith('"') or '""' in line for _, line in lines):
        return [(number, line.split("\t")) for number, line in lines]
    texts = (line + "\n" for _, line in lines)
    padded = any(f'{separator} "' in line for _, line in lines)
    reader = csv.reader(texts, delimiter=separator, strict=True, skipinitialspace=padded)
    with suppress(csv.Error):
        rows = [(lines[reader.line_num - 1][0], cells) for cells in reader]
        runaway = re.compile(rf"\n[\w.#-]*\d[{separator}]")  # an open quote has taken in a row
        if not any(runaway.search(cell) for _, cells in rows for cell in cells):
            return rows
    return [(number, split(line, separator)) for number, line in lines]
