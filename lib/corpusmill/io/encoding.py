"""The encoding of a text file. A byte-order mark decides it, whoever reads the file."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Any, TypeAlias

import webencodings

from corpusmill.errors import InputError

Stream: TypeAlias = "io.BufferedReader[Any]"

UNMARKED_UTF16 = re.compile(rb"(?:[^\0]\0){3}|(?:\0[^\0]){3}")
"""Without a byte-order mark, English in UTF-16 is valid UTF-8 with every other byte zero."""
UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
"""What `surrogateescape` makes of a byte that cannot be decoded."""


def has_undecoded_byte(text: str) -> bool:
    return not text.isascii() and bool(UNDECODED_BYTE.search(text))


def encoding_of(stream: Stream, location: str, default: str = "utf-8") -> str:
    """Python's name for the encoding of a stream at its start. It decodes a mark as U+FEFF."""
    codec, start = codecs.lookup(default), stream.peek(16)[:16]
    if codec.name.startswith("utf-32"):  # the library would take its mark for that of UTF-16
        return codec.name
    text, encoding = webencodings.decode(start, webencodings.Encoding(default, codec), "replace")
    if UNMARKED_UTF16.match(text.encode(errors="replace")):
        raise InputError(
            f"{location} is UTF-16 without a byte-order mark, or UTF-32. Save the file as UTF-8, "
            f"or for documents and links set input.encoding=utf-16-{'le' if start[0] else 'be'}."
        )
    return encoding.codec_info.name.removesuffix("-sig")


def decode_lines(stream: Stream, location: str, keep_undecoded: bool = False) -> Iterator[str]:
    """Yield the lines of a file with their ends. Bytes that are not text are an error.

    With `keep_undecoded` they stay, for a caller that can do without the record that has them.
    """
    encoding = encoding_of(stream, location)
    try:
        for number, line in enumerate(io.TextIOWrapper(stream, encoding, "surrogateescape", ""), 1):
            if "\0" in line or (not keep_undecoded and has_undecoded_byte(line)):
                raise InputError(
                    f"{location} line {number}: not {encoding.upper()} (UTF-16 without a mark, a "
                    "Windows code page or a workbook, perhaps). Save the file as UTF-8."
                )
            yield line.lstrip("\ufeff")  # joined files have several marks
    except UnicodeDecodeError as error:
        raise InputError(f"{location} is damaged {encoding.upper()}: {error.reason}") from None
