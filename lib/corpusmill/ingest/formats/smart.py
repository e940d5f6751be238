"""SMART collections: `.I id` starts a record, and a line such as `.T` or `.W` starts a field."""

import re
from collections.abc import Iterator

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.rejections import not_utf8
from corpusmill.ingest.formats.blocks_of_lines import Block, read_blocks
from corpusmill.ingest.formats.fields import FieldReader
from corpusmill.ingest.formats.reading import Reading

RECORD_START = re.compile(rb"^\.I[ \t]+\S", re.MULTILINE)
_FIELD_START = re.compile(r"^\.(I(?=[ \t])|[A-Z](?=[ \t]*$))", re.MULTILINE)
_NAMES = {"I": "id", "T": "title", "W": "text", "A": "author", "B": "bib", "K": "keywords"}


def read_smart(reading: Reading) -> Iterator[Record]:
    fields = FieldReader(reading.split.file, reading.settings)
    for block in read_blocks(reading, RECORD_START, "a SMART collection: there is no .I line"):
        yield block if isinstance(block, Rejected) else _record(block, fields)


def _record(block: Block, fields: FieldReader) -> Record:
    try:
        parts = _FIELD_START.split(block.content.decode())
    except UnicodeDecodeError:
        return not_utf8(block.line)
    texts: dict[str, list[str]] = {"text": [], "title": []}
    for letter, content in zip(parts[1::2], parts[2::2], strict=True):
        texts.setdefault(_NAMES.get(letter, letter.lower()), []).append(content.strip())
    record = {name: "\n\n".join(filter(None, some)) for name, some in texts.items()}
    return fields.document(block.line, record | {"title": " ".join(record["title"].split())})
