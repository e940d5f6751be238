"""JSON Lines: an object on each line."""

import json
from collections.abc import Iterator

from corpusmill.corpus.document import Record, Rejected
from corpusmill.sources.fields import FieldReader
from corpusmill.sources.files import Split
from corpusmill.sources.settings import InputSettings
from corpusmill.sources.streams import Stream, not_utf8, read_lines

# Numbers keep their spelling, so that an id of any size survives. pandas writes NaN for null.
_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)


def read_jsonl(stream: Stream, split: Split, settings: InputSettings) -> Iterator[Record]:
    fields = FieldReader(split.file, settings)
    for lines in read_lines(stream, split, settings):
        if isinstance(lines, Rejected):
            yield lines
        else:
            yield from (_record(number, line, fields) for number, line in lines.numbered())


def _record(number: int, line: bytes, fields: FieldReader) -> Record:
    try:
        # Files joined with `cat` keep their byte-order marks.
        value = _DECODER.decode(line.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        return not_utf8(number)
    except json.JSONDecodeError as error:
        start = line[:40].decode(errors="replace")
        return Rejected(number, f"not JSON: {error.msg}, column {error.colno} (found: {start!r})")
    except RecursionError:
        return Rejected(number, "the JSON is nested too deeply")
    if not isinstance(value, dict):
        return Rejected(
            number, f"not a JSON object (found: {line[:40].decode(errors='replace')!r})"
        )
    return fields.document(number, value)
