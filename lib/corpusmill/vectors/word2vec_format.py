"""Files of word vectors: word2vec text and binary, GloVe text and fastText `.vec`."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain, count
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError

_LONGEST_LINE, _LONGEST_WORD, _MOST_DIMENSIONS = 1 << 20, 1000, 20_000
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_HEADER = re.compile(rb"(\d+)\s+(\d+)")
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"\s*\S+(?:[ \t]+[-+.\deE]+){2,}[ \t\r]*\n")
_ENDS_IN_NUMBER = re.compile(rb"\s[-+]?\d*\.?\d+([eE][-+]?\d+)?$")


def read_vectors(stream: "BufferedReader[Any]", name: str) -> Iterator[tuple[str, Array]]:
    """The form follows from the content: a header or none, and then text or raw floats."""
    if stream.peek(4)[:4] == _FASTTEXT_MODEL:
        raise InputError(f"{name} is a fastText model. Give the .vec file that comes with it.")
    lines = (
        (number, line)
        for number, raw in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), 1)
        if (line := raw.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n"))
    )
    if (first := next(lines, None)) is None:
        raise InputError(f"{name} is empty; expected word vectors")
    header = _HEADER.fullmatch(first[1])
    size, dimensions = map(int, header.groups()) if header else (None, len(first[1].split()) - 1)
    if not 1 <= dimensions <= _MOST_DIMENSIONS:
        raise InputError(
            f"{name} line {first[0]}: expected the numbers of words and dimensions, or a word and "
            f"from 1 to {_MOST_DIMENSIONS:,} numbers with spaces between, not {first[1][:50]!r}"
        )
    ahead = stream.peek(1 << 16)[: 1 << 16]
    # Words from the web can hold control characters too.
    if header and _CONTROL.search(ahead) and not _TEXT_ROW.match(ahead):
        found = _binary(stream, name, dimensions)
    else:
        found = (_text(name, dimensions, *line) for line in chain([first] * (not header), lines))
    read = 0
    for place, word, vector in found:
        if not np.isfinite(vector).all():
            raise InputError(f"{name} {place}: the vector of {word[:50]!r} is not finite")
        read += 1
        yield word, vector
    if size not in (None, read):
        raise InputError(f"{name} has {read:,} vectors, and line 1 says {size:,}. Is it cut off?")


def _text(name: str, dimensions: int, number: int, line: bytes) -> tuple[str, str, Array]:
    """A few words of the GloVe files hold spaces, so numbers are taken from the right."""
    word, *cells = line.rsplit(None, dimensions)
    try:
        if len(cells) < dimensions or _ENDS_IN_NUMBER.search(word):
            raise ValueError(f"it has {len(line.split()) - 1} numbers, and not {dimensions}")
        with np.errstate(over="ignore"):
            return f"line {number}", word.decode(), np.array(cells, np.float32)
    except UnicodeDecodeError:
        raise InputError(f"{name} line {number}: not UTF-8") from None
    except ValueError as error:
        raise InputError(f"{name} line {number}: {str(error)[:100]}") from None


def _binary(
    stream: "BufferedReader[Any]", name: str, dimensions: int
) -> Iterator[tuple[str, str, Array]]:
    """The word2vec tool cuts long words in the middle of a character, so those are mended."""
    for number in count(1):
        word = bytearray()
        while (byte := stream.read(1)) not in (b" ", b"") and len(word) < _LONGEST_WORD:
            word += byte
        if not byte and not word.strip():
            return
        values = stream.read(4 * dimensions)
        if byte != b" " or len(values) < 4 * dimensions:
            raise InputError(f"{name} vector {number}: the file is damaged or cut off")
        spelt = word.lstrip(b"\n").decode(errors="replace")
        yield f"vector {number}", spelt, np.frombuffer(values, "<f4")
