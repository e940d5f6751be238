"""Topics whose fields have names: in SGML, XML, SMART and JSON."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape, unescape

from corpusmill.errors import InputError
from corpusmill.evaluation.cells import json_object, named_places
from corpusmill.io.delimited import Line

NAMES = {
    "id": (
        "queryid",
        "qid",
        "topicid",
        "questionid",
        "id",
        "num",
        "number",
        "docno",
        "no",
        "topic",
    ),
    "title": (
        "text",
        "query",
        "querytext",
        "question",
        "questiontext",
        "title",
        "content",
        "queries",
    ),
    "desc": ("desc", "description"),
    "narr": ("narr", "narrative"),
    "answer": ("answer", "answers", "goldenanswers"),
}
_TOPIC = re.compile(r"<(/?(?:top|topic|doc))(\s[^<>]*)?>", re.IGNORECASE)
_QUERY = re.compile(r"<(/?query)(\s[^<>]*)?>", re.IGNORECASE)
"""In TREC's web track a `query` is a field of a `topic`. In NTCIR's it is the topic."""
_TAG = re.compile(r"<(/?[A-Za-z][\w-]*)(?:\s[^<>]*)?>")
_NOT_MARKUP = re.compile(r"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->", re.DOTALL)
_LABEL = re.compile(r"\A\s*(number|topic|description|narrative)\s*:", re.IGNORECASE)
_NO_OBJECT = re.compile(r"[][,\s]*(//|$)")
_SMART_FIELD = re.compile(r"\.(I(?=\s)|[A-Z](?=\s*$))(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    """One topic as a file gives it."""

    line: int
    fields: Mapping[str, str]
    """The text for each key of `NAMES` that it has. It has none if it cannot be read."""


def named_entry(line: int, record: Mapping[str, object]) -> Entry:
    """Of an answer, only the fact that there is one is kept."""
    places, values = named_places(list(record), NAMES), list(record.values())
    if "answer" in places:  # then a `text` may be the passage that gives it
        places |= named_places(list(record), {"title": ("question",)})
        values[places["answer"]] = ""
    found = {role: values[at] for role, at in places.items()}
    return Entry(line, {role: text for role, text in found.items() if isinstance(text, str)})


def has_topic_tag(line: str) -> bool:
    return line.lstrip().startswith("<") and bool(_TOPIC.search(line) or _QUERY.search(line))


def tagged_entries(markup: str) -> Iterator[Entry]:
    """Read TREC's SGML, whose fields are not closed, the web tracks' XML, or `<DOC>`s."""
    markup = _NOT_MARKUP.sub(
        lambda found: escape(found[1]) if found[1] else "\n" * found[0].count("\n"), markup
    )
    boundary = _TOPIC if _TOPIC.search(markup) else _QUERY
    # What follows a closing tag is a topic too, if it has an id and has lost its opening tag.
    chunks = ["/", "", *boundary.split(markup)]
    line = 1
    for kind, attributes, content in zip(chunks[::3], chunks[1::3], chunks[2::3], strict=True):
        record = dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", attributes or ""))
        loose, *parts = _TAG.split(content)
        for tag, text in zip(parts[::2], parts[1::2], strict=True):
            if tag.startswith("/"):
                loose += f" {text}"
            else:
                record.setdefault(tag, _LABEL.sub("", text))
        entry = named_entry(line, {name: unescape(text) for name, text in record.items()})
        if kind.startswith("/"):
            if {"id", "title"} <= entry.fields.keys():
                yield entry
        elif kind.lower() == "doc" or loose.strip():
            yield Entry(line, {"title": unescape(loose), **entry.fields})
        else:
            yield entry
        line += f"{attributes}{content}".count("\n")


def smart_entries(lines: list[Line]) -> Iterator[Entry]:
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
    return (Entry(at, {"id": name, "title": " ".join(text)}) for at, name, text in records)


def json_entries(location: str, lines: list[Line]) -> Iterator[Entry]:
    """Read an object a line, a list of objects, or one object of queries by id."""
    try:
        whole = json.loads("\n".join(line for _, line in lines), parse_int=str, parse_float=str)
    except (ValueError, RecursionError) as error:
        records = [(number, json_object(text.strip("[], \t"))) for number, text in _objects(lines)]
        if not any(record for _, record in records):
            raise InputError(f"{location}: not JSON: {error}") from None
        return (named_entry(number, record or {}) for number, record in records)
    if isinstance(whole, dict):
        is_one_topic = bool(named_places(list(whole), NAMES))
        whole = [whole] if is_one_topic else [{"id": k, "text": text} for k, text in whole.items()]
    return (named_entry(lines[0][0], item if isinstance(item, dict) else {}) for item in whole)


def _objects(lines: list[Line]) -> list[Line]:
    """Cut what is not one JSON value into its objects: at each line, unless they are indented."""
    opening = next((line.rstrip() for _, line in lines if line.strip("[ \t")), "")
    if opening.strip() != "{":
        return [line for line in lines if not _NO_OBJECT.match(line[1])]
    objects: list[Line] = []
    for number, line in lines:
        if line.rstrip() == opening:
            objects.append((number, line))
        elif objects:
            objects[-1] = objects[-1][0], objects[-1][1] + line
    return objects
