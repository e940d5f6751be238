"""Reading and writing word2vec's text and binary files. GloVe and fastText `.vec` are read too."""

import re
import tempfile
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_lists
from corpusmill.errors import InputError
from corpusmill.io.exports import ExportFormat
from corpusmill.io.lines import strings, write_lines
from corpusmill.vectors.keyed_vectors import KeyedVectors

_LONGEST_LINE, _LONGEST_WORD, _MOST_DIMENSIONS = 1 << 20, 1000, 20_000
_ROWS_AT_ONCE = 1 << 12
_COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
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
    first = next(lines, None)
    if first is None:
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
        found = _read_binary(stream, name, dimensions)
    else:
        rows = lines if header else chain([first], lines)
        found = (_parse_line(name, dimensions, *line) for line in rows)
    read = 0
    for where, word, vector in found:
        if not np.isfinite(vector).all():
            raise InputError(f"{name} {where}: the vector of {word[:50]!r} is not finite")
        read += 1
        yield word, vector
    if size not in (None, read):
        raise InputError(f"{name} has {read:,} vectors, and line 1 says {size:,}. Is it cut off?")


def _parse_line(name: str, dimensions: int, number: int, line: bytes) -> tuple[str, str, Array]:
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


def _read_binary(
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


def word2vec_format(vectors: KeyedVectors, location: str) -> ExportFormat:
    """The commonest word comes first, as gensim's `restrict_vocab` expects."""
    name = Path(location.lower())
    compression = _COMPRESSIONS.get(name.suffix)
    binary = Path(name.stem if compression else name).suffix == ".bin"

    def recognises(file: pa.NativeFile) -> bool:
        """The format has no room for a mark, so only its size and words tell whose a file is."""
        stream = BufferedReader(pa.input_stream(file, compression))
        if not stream.peek().startswith(_header(vectors)):
            return False
        expected = _words(vectors, vectors.rows_by_rank()[:_ROWS_AT_ONCE])
        found = islice(read_vectors(stream, location), len(expected))
        return [word for word, _ in found] == expected

    write = partial(_write_words, vectors, compression, binary)
    return ExportFormat("matching word vector", write, recognises)


def _header(vectors: KeyedVectors) -> bytes:
    return b"%d %d\n" % (vectors.stored.rows, vectors.dimensions)


def _words(vectors: KeyedVectors, rows: Array) -> list[str]:
    return [vectors.words[row].replace(" ", "_") for row in rows]


def _write_words(vectors: KeyedVectors, compression: str | None, binary: bool, path: Path) -> None:
    order = vectors.rows_by_rank()
    with (
        tempfile.TemporaryFile(dir=path.parent) as spill,
        pa.output_stream(path, compression) as out,
    ):
        for rows in vectors.batches():
            spill.write(rows.data)
        spill.flush()
        matrix = np.memmap(spill, np.float32, "r", shape=(len(order), vectors.dimensions))
        out.write(_header(vectors))
        for start in range(0, len(order), _ROWS_AT_ONCE):
            batch = order[start : start + _ROWS_AT_ONCE]
            words = _words(vectors, batch)
            if binary:
                pairs = zip(words, matrix[batch].astype("<f4"), strict=True)
                out.write(b"".join(b"%b %b\n" % (w.encode(), v.tobytes()) for w, v in pairs))
            else:
                numbers = pc.binary_join(to_lists(matrix[batch]).cast(pa.list_(pa.string())), " ")
                write_lines(out, strings(words), " ", numbers, "\n")
