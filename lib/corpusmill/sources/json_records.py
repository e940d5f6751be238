"""JSON: an object on each line, or an array of objects, or objects one after another."""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from corpusmill.corpus.document import Record, Rejected
from corpusmill.sources.fields import FieldReader
from corpusmill.sources.reading import Reading
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import CHUNK_BYTES, not_utf8, read_lines, too_deep, too_large

# Numbers keep their spelling, so that an id of any size survives. pandas writes NaN for null.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{}])', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def read_jsonl(reading: Reading) -> Iterator[Record]:
    fields = FieldReader(reading.split.file, reading.settings)
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from (_line(at, line, fields, reading.settings) for at, line in lines.numbered())


def _line(number: int, line: bytes, fields: FieldReader, settings: InputSettings) -> Record:
    try:
        text = line.decode().removeprefix("\ufeff")  # files joined with `cat` keep their marks
        return _record(number, _DECODER.decode(text), text, fields, settings)
    except UnicodeDecodeError:
        return not_utf8(number)
    except json.JSONDecodeError as error:
        return Rejected(
            number, f"not JSON: {error.msg}, column {error.colno} (found: {text[:40]!r})"
        )
    except RecursionError:
        return too_deep(number, settings)


def _record(at: int, value: Any, text: str, fields: FieldReader, settings: InputSettings) -> Record:
    if not isinstance(value, dict):
        return Rejected(at, f"not a JSON object (found: {text[:40]!r})")
    nested = any(isinstance(member, dict | list) for member in value.values())
    if nested and text.count("[") + text.count("{") > settings.max_nesting:
        steps = (1 if mark in "[{" else -1 for mark in _STRING_OR_BRACKET.findall(text) if mark)
        if max(accumulate(steps)) > settings.max_nesting:
            return too_deep(at, settings)
    return fields.document(at, value)


def read_json(reading: Reading) -> Iterator[Record]:
    """Positions count the objects. A lone object that wraps one list of objects is that list."""
    settings, position = reading.settings, 0
    fields = FieldReader(reading.split.file, settings)
    try:
        for value, text in _values(reading):
            members = [value]
            if isinstance(value, dict) and not fields.field_map(tuple(value)).sources["text"]:
                lists = [
                    v
                    for v in value.values()
                    if isinstance(v, list) and v and isinstance(v[0], dict)
                ]
                if len(lists) == 1 and fields.field_map(tuple(lists[0][0])).sources["text"]:
                    members, text = lists[0], ""
            for member in members:
                position += 1
                yield _record(position, member, text, fields, settings)
    except RecursionError:
        raise OSError(too_deep(0, settings).reason) from None
    except UnicodeError:
        raise OSError(not_utf8(0).reason) from None
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 40]
        raise OSError(f"not JSON: {error.msg} (found: {found!r})") from None


def _values(reading: Reading) -> Iterator[tuple[Any, str]]:
    """The members of outermost arrays and any other outermost value, each with its text."""
    settings = reading.settings
    decoder = codecs.getincrementaldecoder(settings.encoding)()
    text, at, ended, in_array = "", 0, False, False
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        if text.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        if ended and at == len(text) and not in_array:
            return
        try:
            value, end = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # Only a fault at the end of what has been read may go away with more of the file.
            unfinished = error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            if ended or not unfinished:
                raise
            if len(text) - at > settings.max_record_bytes:
                raise OSError(f"a record is {too_large(0, settings).reason}") from None
            more = reading.stream.read(max(CHUNK_BYTES, len(text) - at))
            text, at, ended = text[at:] + decoder.decode(more, not more), 0, not more
            continue
        yield value, text[at:end]
        at = end
