"""Web archives: WARC, Common Crawl's WET and WAT, and ARC. Positions count records from 1.

Records are told apart here because FastWARC and warcio cannot go back to those that a wrong length
has swallowed. An odd record, or a run of bytes that is no record, costs one reject.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.lookahead import Lookahead
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.web.captures import interpret
from corpusmill.ingest.web.html import UnreadPage
from corpusmill.ingest.web.warc_batch import Batch, Interpreted
from corpusmill.ingest.web.warc_block import Block, WrongLengthError
from corpusmill.ingest.web.warc_entry import WarcEntry
from corpusmill.ingest.web.warc_headers import ARC, WARC, Syntax

_USUAL_HEADER_BYTES = 2 << 10
_MOST_HEADER_BYTES = 32 << 10
_PARSED_HEADER_BYTES = 1 << 20
"""A header that is too long is still asked for its length, or its block might pass for records."""
_LENGTH = re.compile("[0-9]{1,18}")
_LONG_HEADER = f"the record's URL or header is longer than {_MOST_HEADER_BYTES >> 10} kB"


def read_warc(reading: Reading) -> Iterator[Record]:
    with closing(Lookahead(reading.stream)) as source:
        syntax = ARC if ARC.start.match(_next_bytes(source)) else WARC
        batch = Batch(reading.settings)
        try:
            for position, start in enumerate(iter(partial(_next_bytes, source), b""), 1):
                batch.add(_read_record(position, start, source, syntax, reading))
                if batch.is_due:
                    yield from batch.take()
        except EOFError as error:
            yield from batch.take()
            raise source.damage or error from None
        yield from batch.take()
        if source.damage:
            raise source.damage


def _next_bytes(source: Lookahead) -> bytes:
    """Skip blank space, and peek at what follows. Empty at the end of the file."""
    while (start := source.peek(_USUAL_HEADER_BYTES))[:1].isspace():
        source.skip(len(start) - len(start.lstrip()))
    return start


def _read_record(
    position: int, start: bytes, source: Lookahead, syntax: Syntax, reading: Reading
) -> Interpreted | Rejected:
    """Leaves the source at the next record, or at junk after a sound one."""
    end = syntax.header_end.search(start)
    if end is None:
        start = source.peek(_PARSED_HEADER_BYTES)
        end = syntax.header_end.search(start)
    is_cut_off = end is None and len(start) < _PARSED_HEADER_BYTES
    is_record = syntax.start.match(start)
    if is_cut_off and (is_record or syntax.cut_start.fullmatch(start)):
        raise EOFError("a record's header is cut off")
    if not is_record:
        what = "no record starts here" if position > 1 else "not a web archive"
        return _reject(position, f"{what} (it starts with {start[:40]!r})", source, syntax)
    if end is None:
        source.skip(1)
        return _reject(position, _LONG_HEADER, source, syntax)

    header = start[: end.end()]
    fields = syntax.fields(header)
    if header.count(b"\nWARC-Type:") > 1 and (other := syntax.next_start.search(header, 1)):
        source.skip(other.start(1))
        return Rejected(position, "the record's header breaks off")
    source.skip(len(header))
    length = fields.get("content-length", "")
    if not _LENGTH.fullmatch(length):
        return _reject(position, "the record gives no Content-Length", source, syntax)

    line_end = b"\r\n" if header.endswith(b"\r\n") else b"\n"
    block = Block(source, syntax, int(length), fields.get("warc-block-digest", ""), line_end)
    entry = WarcEntry(fields, block, unchecked=reading.stream.seekable())
    record: Record | UnreadPage = Rejected(position, _LONG_HEADER)
    try:
        if len(header) <= _MOST_HEADER_BYTES:
            record = interpret(position, entry, reading.settings)
        block.finish()
    except WrongLengthError:
        reason = f"the record does not end where its Content-Length ({length}) says"
        return _reject(position, reason, source, syntax)
    return Interpreted(record, entry)


def _reject(position: int, reason: str, source: Lookahead, syntax: Syntax) -> Rejected:
    """Skip to the next record, and return the reject for what was skipped."""
    if not syntax.start.match(source.peek(_USUAL_HEADER_BYTES)):
        source.skip_to(syntax.next_start, sys.maxsize)
    return Rejected(position, reason)
