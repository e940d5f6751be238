"""Kernels that cut UTF-8 text into units: words, and markers that bear on where sentences end.

A word is a span of bytes. A marker is a negative number in place of the span's start.
A chunk is a run of text between whitespace. Those that are not ASCII are cut in Python.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import (
    Bools,
    Bytes,
    BytesOut,
    Int32s,
    Int32sOut,
    Int64s,
    inline,
    kernel,
    load_word,
)

FULL_STOP = -1
TERMINATOR = -2
CONTINUATION = -3
"""A comma or the like, which shows that the punctuation before it ended no sentence."""
BREAK = -4
TEXT_END = -5

ABBREVIATION = 1
"""A flag of a word: a full stop after it ends no sentence."""
ENDS_SENTENCE = 2
"""A flag of a word that carries its own sentence punctuation."""

# The classes of UAX #29 that ASCII has, as bits.
_LETTER, _DIGIT, _UNDERSCORE, _MID_LETTER, _MID_NUMBER, _SPACE = 1, 2, 4, 8, 16, 32
_WORD = _LETTER | _DIGIT | _UNDERSCORE
_HIGH_BITS = -0x7F7F7F7F7F7F7F80  # the top bit of each of 8 bytes


def byte_classes(split_on_whitespace: bool) -> Array:
    classes = np.full(256, _LETTER if split_on_whitespace else 0, np.uint8)
    if not split_on_whitespace:
        letters = bytes(range(65, 91)) + bytes(range(97, 123))
        kinds = {_LETTER: letters, _DIGIT: b"0123456789", _UNDERSCORE: b"_"}
        for bit, members in (kinds | {_MID_LETTER: b":.'", _MID_NUMBER: b",;.'"}).items():
            classes[list(members)] |= bit
    classes[list(b" \t\n\r\v\f")] = _SPACE
    return classes


@kernel
def lower_ascii(data: BytesOut) -> None:
    for at in range(len(data)):
        data[at] |= np.uint8(32) if np.uint8(data[at] - np.uint8(65)) < 26 else np.uint8(0)


@kernel
def non_ascii_chunks(
    data: Bytes, offsets: Int64s, classes: Bytes, every: bool
) -> tuple[Array, Array]:
    """The spans between whitespace that hold a byte beyond ASCII, or every one."""
    starts = np.empty(offsets[-1] // 2 + len(offsets), np.int64)
    ends = np.empty(len(starts), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            if not every and load_word(data, at) & _HIGH_BITS == 0:
                at += 8
            elif classes[data[at]] == _SPACE if every else data[at] < 128:
                at += 1
            else:
                start = at
                while start > offsets[text] and classes[data[start - 1]] != _SPACE:
                    start -= 1
                while at < end and classes[data[at]] != _SPACE:
                    at += 1
                starts[size], ends[size] = start, at
                size += 1
    return starts[:size], ends[:size]


@inline
def _class_at(data: Array, classes: Array, at: int) -> int:
    return classes[data[np.uint64(at)]]


@kernel
def scan_units(
    data: Bytes,
    offsets: Int64s,
    classes: Bytes,
    line_ends_sentence: bool,
    chunk_starts: Int64s,
    chunk_ends: Int64s,
    chunk_codes: Int32s,
    ready_blank: Bools,
    ready_offsets: Int64s,
    ready_starts: Int64s,
    ready_ends: Int64s,
) -> tuple[Array, Array]:
    """The units of each text. Those of the given chunks are ready-made, and only copied."""
    capacity = offsets[-1] + len(offsets)
    for code in chunk_codes:
        capacity += ready_offsets[code + 1] - ready_offsets[code]
    starts, ends = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    size = chunk = 0
    for text in range(len(offsets) - 1):
        at, text_end = offsets[text], offsets[text + 1]
        line_breaks = 0
        while at < text_end:
            end = min(chunk_starts[chunk], text_end) if chunk < len(chunk_starts) else text_end
            while at < end:
                kind = _class_at(data, classes, at)
                if kind & _WORD:
                    start, seen = at, kind
                    at += 1
                    while at < end:
                        after = _class_at(data, classes, at)
                        if not after & _WORD:
                            # Punctuation joins two letters, or two digits, as its class allows.
                            if not (after >> 3) & kind & 3 or at + 1 == end:
                                break
                            if _class_at(data, classes, at + 1) != kind:
                                break
                        else:
                            kind = after
                            seen |= after
                        at += 1
                    line_breaks = 0
                    if seen != _UNDERSCORE:
                        starts[size], ends[size] = start, at
                        size += 1
                    if at < end and data[at] == 32:
                        at += 1
                    continue
                byte = data[at]
                at += 1
                marker = 0
                if kind == _SPACE:
                    if byte == 10 or (byte == 13 and (at == end or data[at] != 10)):
                        line_breaks += 1
                        marker = BREAK if line_ends_sentence or line_breaks == 2 else 0
                else:
                    line_breaks = 0
                    if byte == 44 or byte == 58 or byte == 59:
                        marker = CONTINUATION
                    elif at == end or not _class_at(data, classes, at) & (_LETTER | _DIGIT):
                        if byte == 46:
                            marker = FULL_STOP
                        elif byte == 33 or byte == 63:
                            marker = TERMINATOR
                if marker:
                    starts[size] = marker
                    size += 1
            if at < text_end:
                code = chunk_codes[chunk]
                for unit in range(ready_offsets[code], ready_offsets[code + 1]):
                    starts[size], ends[size] = ready_starts[unit], ready_ends[unit]
                    size += 1
                at, line_breaks = chunk_ends[chunk], line_breaks * ready_blank[code]
                chunk += 1
        starts[size] = TEXT_END
        size += 1
    return starts[:size], ends[:size]


@kernel
def cut_sentences(units: Int32s, flags: Bytes, by_punctuation: bool) -> tuple[Array, Array, Array]:
    """The word codes, and for each sentence that has words its text's number and its length."""
    tokens = np.empty(len(units), np.int32)
    texts, lengths = np.empty(len(units), np.int32), np.empty(len(units), np.int32)
    size = sentences = sentence_start = text = 0
    ended, flag = False, 0
    for unit in units:
        if size > sentence_start and (unit <= BREAK or (unit >= 0 and ended and by_punctuation)):
            texts[sentences], lengths[sentences] = text, size - sentence_start
            sentences, sentence_start = sentences + 1, size
        if unit >= 0:
            tokens[size] = unit
            size += 1
            flag = flags[unit]
            ended = flag == ENDS_SENTENCE
            continue
        if unit == TERMINATOR or (unit == FULL_STOP and flag != ABBREVIATION):
            ended = True
        elif unit == CONTINUATION:
            ended = False
        elif unit == TEXT_END:
            text += 1
        flag = 0
    return tokens[:size].copy(), texts[:sentences].copy(), lengths[:sentences].copy()


@kernel
def recode(codes: Int32sOut, new_codes: Int32s) -> Array:
    """In place, and returns the count of each new code. NumPy would widen the codes, twice."""
    counts = np.zeros(len(new_codes), np.int32)
    for at in range(len(codes)):
        codes[at] = new_codes[np.uint32(codes[at])]
        counts[np.uint32(codes[at])] += 1
    return counts
