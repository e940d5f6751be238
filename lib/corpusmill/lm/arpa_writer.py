"""A language model in the ARPA text form.

A line has an n-gram's probability and its backoff as a context, which the model stores in
different tables. The contexts of each order wait in a temporary file for their lines.
"""

import json
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, contiguous, string_buffers
from corpusmill.io.exports import ExportFormat
from corpusmill.io.lines import strings
from corpusmill.kernels.jit import (
    Bytes,
    Int64s,
    Int64sOut,
    Matrix,
    inline,
    kernel,
    load_word,
    prefetch,
    store_word,
)
from corpusmill.kernels.strings import padded
from corpusmill.lm.adjust_counts import same_context
from corpusmill.lm.arpa_reader import LOG_ZERO, SIGNATURE
from corpusmill.lm.markers import LIKE_A_MARKER, MARKERS
from corpusmill.lm.model import NgramModel
from corpusmill.lm.packed_rows import BACKOFF, PROB, as_floats, pack_rows
from corpusmill.lm.symbols import FIRST_WORD, PAD

_AHEAD = 12
_NUMBER_BYTES = 12
"""A sign, two digits, the point, six decimals and a separator, with one to spare."""


def arpa_format(model: NgramModel, location: str) -> ExportFormat:
    compression = "gzip" if location.lower().endswith(".gz") else None

    def recognises(file: pa.NativeFile) -> bool:
        head = pa.input_stream(file, compression).read(len(SIGNATURE))
        return head == SIGNATURE.encode()

    return ExportFormat("ARPA", partial(_write, model, compression), recognises)


def _write(model: NgramModel, compression: str | None, path: Path) -> None:
    counts = [f"ngram {order}={rows}" for order, rows in enumerate(model.ngrams, 1)]
    head = [SIGNATURE + json.dumps(asdict(model.vocabulary.text)), "\\data\\", *counts, ""]
    spellings = _spellings(model)

    def write_lines(rows: Array, fields: Array) -> None:
        stream.write(_lines(rows, fields, *spellings).data)

    # While one block is spelt out and written, the next is read.
    with pa.output_stream(path, compression) as stream, ThreadPoolExecutor(1) as thread:
        written = thread.submit(stream.write, "\n".join(head).encode())
        for order in model.orders:
            written.result()
            stream.write(f"\n\\{order}-grams:\n".encode())
            fields = model.shape.layout.fields[[*range(order - 2, -1, -1), -1]]
            with tempfile.TemporaryFile(dir=path.parent) as contexts:
                for rows in _with_backoffs(model, order, contexts):
                    written.result()
                    written = thread.submit(write_lines, rows, fields)
        written.result()
        stream.write(b"\n\\end\\\n")


def _spellings(model: NgramModel) -> tuple[Array, Array]:
    """Return the bytes of all symbols, and their offsets."""
    words = contiguous(model.vocabulary.stored.read(["word"])["word"])
    escaped = pc.replace_substring_regex(words, f"^({LIKE_A_MARKER})$", r"\\\1")
    markers = strings([MARKERS.get(id, "") for id in range(-FIRST_WORD, 0)])
    data, offsets = string_buffers(pa.concat_arrays([markers, escaped]))
    return padded(data), offsets


def _blocks(model: NgramModel, order: int) -> Iterator[Array]:
    groups = model.orders[order].batches() if order in model.orders else ()
    return (pack_rows(model.shape, order, [group], len(group)) for group in groups)


def _with_backoffs(model: NgramModel, order: int, file: IO[bytes]) -> Iterator[Array]:
    """Yield the n-grams, each with its own backoff in place of its context's."""
    layout = model.shape.layout
    masks = layout.masks(order)
    sizes = np.zeros(model.shape.symbols + 1, np.int64)
    for rows in _blocks(model, order + 1):
        file.write(_contexts(rows, masks, layout.shifts[0], sizes[1:]).data)
    file.flush()
    contexts = np.empty((0, layout.width + 1), np.int64)
    if sizes.any():
        contexts = np.memmap(file, np.int64, "r").reshape(-1, layout.width + 1)
    ends = np.cumsum(sizes)
    cursors = ends[:-1].copy()
    # Where each word of an n-gram lies in its key, and where in the key of it as a context.
    moves = np.hstack([layout.fields[[-1, *range(order - 1)]], layout.fields[:order]])
    for rows in _blocks(model, order):
        as_floats(rows)[:, BACKOFF] = _backoffs(rows, moves, contexts, masks, cursors, ends[1:])
        yield rows


@kernel
def _contexts(keys: Matrix, masks: Int64s, shift: int, sizes: Int64sOut) -> Array:
    """Return each context with its backoff. `sizes` counts them by their nearest word."""
    width, size = len(masks), 0
    contexts = np.empty((len(keys), width + 1), np.int64)
    for at in range(len(keys)):
        for word in range(width):
            contexts[size, word] = keys[at, word] & masks[word]
        contexts[size, width] = keys[at, width]
        new = at == 0 or not same_context(keys, at, masks, keys, at - 1)
        sizes[keys[at, 0] >> shift] += new
        size += new
    return contexts[:size]


@kernel
def _backoffs(
    keys: Matrix, moves: Matrix, contexts: Matrix, masks: Int64s, cursors: Int64sOut, ends: Int64s
) -> Array:
    """The n-grams that end in one word come in the order of its contexts, so a cursor serves."""
    found, key = np.zeros(len(keys), np.float32), np.empty(len(masks), np.int64)
    flat, floats = contexts.reshape(-1), contexts.view(np.float32)
    for at in range(len(keys) if len(contexts) else 0):
        if at + _AHEAD < len(keys):
            prefetch(flat, cursors[keys[at + _AHEAD, -2] & moves[0, 2]] * contexts.shape[1])
        key[:] = 0
        for move in range(len(moves)):
            symbol = (keys[at, moves[move, 0]] >> moves[move, 1]) & moves[move, 2]
            key[moves[move, 3]] |= symbol << moves[move, 4]
        last = keys[at, -2] & moves[0, 2]
        while cursors[last] < ends[last]:
            sign = 0
            for word in range(len(masks)):
                sign = sign or contexts[cursors[last], word] - key[word]
            if sign <= 0:
                cursors[last] += 1
            if sign >= 0:
                found[at] = floats[cursors[last] - 1, BACKOFF] if sign == 0 else 0
                break
    return found


@inline
def _put_number(text: Array, at: int, value: float) -> int:
    millionths = np.uint32(min(abs(np.float64(value)), -LOG_ZERO) * 1e6 + 0.5)
    text[at] = ord("-")
    at += value < 0
    whole, rest = millionths // np.uint32(1_000_000), np.uint32(millionths % np.uint32(1_000_000))
    text[at] = 48 + whole // 10
    at += int(whole >= 10)
    text[at], text[at + 1] = 48 + whole % 10, ord(".")
    for place in range(7, 1, -1):
        text[at + place] = 48 + rest % np.uint32(10)
        rest = np.uint32(rest // np.uint32(10))
    return at + 8


@kernel
def _lines(keys: Matrix, fields: Matrix, data: Bytes, offsets: Int64s) -> Array:
    probs, backoffs = keys.view(np.float32)[:, PROB], keys.view(np.float32)[:, BACKOFF]
    spans = np.empty((len(keys), len(fields), 2), np.int64)
    size = 8 + len(keys) * (2 * _NUMBER_BYTES + len(fields))
    for row in range(len(keys)):
        for place in range(len(fields)):
            symbol = np.uint64((keys[row, fields[place, 0]] >> fields[place, 1]) & fields[place, 2])
            start, end = offsets[symbol], offsets[symbol + np.uint64(1)]
            spans[row, place, 0], spans[row, place, 1] = start, end
            size += end - start
    text, at = np.empty(size, np.uint8), 0
    for row in range(len(keys)):
        if keys[row, -2] & fields[-1, 2] == PAD:
            continue
        at = _put_number(text, at, min(probs[row], 0))
        for place in range(len(fields)):
            text[at] = ord(" ") if place else ord("\t")
            start, end = spans[row, place, 0], spans[row, place, 1]
            for step in range(0, end - start, 8):
                store_word(text, at + 1 + step, load_word(data, start + step))
            at += 1 + end - start
        if backoffs[row] != 0:
            text[at] = ord("\t")
            at = _put_number(text, at + 1, backoffs[row])
        text[at] = ord("\n")
        at += 1
    return text[:at]
