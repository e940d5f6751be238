"""JSON: an object on each line, or an array of objects, or objects one after another."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate
from math import inf
from typing import Any

from pydantic_core import from_json

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.compression import DAMAGE
from corpusmill.ingest.files.lines import read_lines
from corpusmill.ingest.files.rejections import not_utf8, too_deep, too_large
from corpusmill.ingest.files.streams import CHUNK_BYTES, as_utf8
from corpusmill.ingest.formats.fields import FieldReader, Textless
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.encoding import UNDECODED_BYTE

# pandas writes NaN for null.
_TYPED = json.JSONDecoder(parse_constant={"Infinity": inf, "-Infinity": -inf}.get, strict=False)
_SPELLED = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|([][{}])', re.DOTALL)
_SPACE = " \t\r\n"
_NESTED = {dict, list}
_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")


def read_jsonl(reading: Reading) -> Iterator[Record]:
    fields = FieldReader(reading.split.file, reading.settings)
    for lines in read_lines(reading):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from (_line(at, line, fields) for at, line in lines.numbered())


def _line(number: int, line: bytes, fields: FieldReader) -> Record:
    line = line.removeprefix(codecs.BOM_UTF8)  # files joined with `cat` keep their marks
    try:
        value = _decode_line(line, fields.settings)
        return _record(number, value, line.decode, fields, lambda: _SPELLED.decode(line.decode()))
    except UnicodeDecodeError:
        return not_utf8(number)
    except json.JSONDecodeError as error:
        text = line.decode()
        reason = f"not JSON: {error.msg}, column {error.colno} (found: {text[:40]!r})"
        if text.strip() in ("[", "{"):
            reason += ". For JSON over several lines use --format json."
        return Rejected(number, reason)
    except RecursionError:
        return too_deep(number, fields.settings)


def _decode_line(line: bytes, settings: InputSettings) -> Any:
    """pydantic's parser is the quicker, and shares keys among records, but takes no NaN."""
    if settings.typed:
        try:
            return from_json(line, allow_inf_nan=False, cache_strings="keys")
        except ValueError:
            pass
    text = line.decode()
    value, end = _decode(text, len(text) - len(text.lstrip(_SPACE)), settings)
    if text[end:].strip(_SPACE):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def _decode(text: str, start: int, settings: InputSettings) -> tuple[Any, int]:
    try:
        return (_TYPED if settings.typed else _SPELLED).raw_decode(text, start)
    except json.JSONDecodeError:
        raise
    except ValueError:  # Python refuses an integer of thousands of digits
        return _SPELLED.raw_decode(text, start)


def _record(
    at: int, value: Any, text: Callable[[], str], fields: FieldReader, spelled: Callable[[], Any]
) -> Record:
    """`text` gives the JSON of the value. Few records need it, and decoding it takes time.

    It is empty for a member of a wrapped list. `spelled` is as in `FieldReader.document`.
    """
    if not isinstance(value, dict) and fields.settings.whole_records:
        value = {"text": value}
    if not isinstance(value, dict):
        return Textless(at, f"not a JSON object (found: {text()[:40]!r})")
    is_flat = _NESTED.isdisjoint(map(type, value.values()))
    if not is_flat and _is_deeper(text(), fields.settings.max_nesting):
        return too_deep(at, fields.settings)
    return fields.document(at, value, spelled=spelled)


def _is_deeper(text: str, most: int) -> bool:
    if len(text) <= most or text.count("[") + text.count("{") <= most:
        return False
    steps = (1 if mark in "[{" else -1 for mark in _STRING_OR_BRACKET.findall(text) if mark)
    return max(accumulate(steps)) > most


def read_json(reading: Reading) -> Iterator[Record]:
    """Positions count the objects. A lone object that wraps one list of objects is that list."""
    settings = reading.settings
    fields = FieldReader(reading.split.file, settings)
    position = 0
    try:
        for value, text in _values(reading):
            if len(text) > settings.max_record_bytes or UNDECODED_BYTE.search(text):
                position += 1
                large = len(text) > settings.max_record_bytes
                yield too_large(position, settings) if large else not_utf8(position)
                continue
            spelled = cache(partial(_SPELLED.decode, text))
            key = _key_of_records(value, fields)
            if key is None:
                position += 1
                yield _record(position, value, partial(str, text), fields, spelled)
                continue
            for at, member in enumerate(value[key]):
                position += 1
                yield _record(
                    position, member, lambda: "", fields, partial(_item, spelled, key, at)
                )
    except RecursionError:
        raise OSError(too_deep(0, settings).reason) from None
    except json.JSONDecodeError as error:
        found = error.doc[error.pos : error.pos + 40]
        raise OSError(f"not JSON: {error.msg} (found: {found!r})") from None


def _key_of_records(value: Any, fields: FieldReader) -> str | None:
    if not isinstance(value, dict) or fields.field_map(tuple(value)).sources["text"]:
        return None
    keys = [key for key, member in value.items() if _is_list_of_objects(member)]
    if len(keys) == 1 and fields.field_map(tuple(value[keys[0]][0])).sources["text"]:
        return keys[0]
    return None


def _item(wrapper: Callable[[], Any], key: str, at: int) -> Any:
    return wrapper()[key][at]


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


class _Text:
    """A read gives all that precedes damage before one raises, and is empty only at the end."""

    def __init__(self, reading: Reading) -> None:
        self._stream = as_utf8(reading)
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._failure: Exception | None = None

    def read(self, size_bytes: int) -> str:
        more = bytearray()
        try:
            while not self._failure and len(more) < size_bytes:
                if not (chunk := self._stream.read1(CHUNK_BYTES)):
                    break
                more += chunk
        except DAMAGE as error:
            self._failure = error
        if self._failure and not more:
            raise self._failure
        return self._decoder.decode(more, len(more) < size_bytes)


def _values(reading: Reading) -> Iterator[tuple[Any, str]]:
    """The members of outermost arrays and any other outermost value, each with its text."""
    settings = reading.settings
    source = _Text(reading)
    text, at, ended, in_array = "", 0, False, False
    while True:
        at = _BETWEEN_VALUES.match(text, at).end()  # type: ignore[union-attr]
        if text.startswith("]" if in_array else "[", at):
            at, in_array = at + 1, not in_array
            continue
        if ended and at == len(text) and not in_array:
            return
        try:
            value, end = _decode(text, at, settings)
        except json.JSONDecodeError as error:
            # Only a fault at the end of what has been read may go away with more of the file.
            unfinished = error.pos > len(text) - 16 or error.msg.startswith("Unterminated")
            if ended or not unfinished:
                raise
        else:
            yield value, text[at:end]
            at = end
            continue
        text, at = text[at:], 0
        if len(text) > settings.max_record_bytes:
            raise OSError(f"a record is {too_large(0, settings).reason}")
        held = len(text)
        text += source.read(CHUNK_BYTES + min(held, settings.max_record_bytes - held))
        ended = len(text) == held
