"""Kernels that cut UTF-8 text into units: words, and markers that bear on where sentences end.

A word is a span of bytes. A marker is a negative number in place of the span's start.
A chunk is a run of text between whitespace. Those that are not ASCII are cut in Python.
"""

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.byte_masks import MASK_BYTES, bit_count, bytes_between, first_bit
from corpusmill.kernels.jit import (
    Bools,
    Bytes,
    BytesOut,
    Int32s,
    Int32sOut,
    Int64s,
    kernel,
    load_word,
    subroutine,
)

FULL_STOP = -1
TERMINATOR = -2
CONTINUATION = -3
"""A comma or the like, which shows that the punctuation before it ended no sentence."""
UNDERSCORES = -4
"""A run of nothing else, which is no word and bears on nothing."""
BREAK = -5
TEXT_END = -6

ABBREVIATION = 1
"""A flag of a word: a full stop after it ends no sentence."""
ENDS_SENTENCE = 2
"""A flag of a word that carries its own sentence punctuation."""

_TAB, _LINE_FEED, _RETURN, _BLANK = b"\t\n\r "
_UNDERSCORE, _QUOTE, _COMMA, _SEMICOLON, _COLON, _STOP, _EXCLAMATION, _QUESTION = b"_',;:.!?"
_CAPITALS, _SMALL_LETTERS, _DIGITS = tuple(b"AZ"), tuple(b"az"), tuple(b"09")
_MARKER, _ALPHANUMERIC, _SPACE = 7, 8, 16
"""The bits of a byte's class. The lowest three hold the marker that it may be, negated."""
_HIGH_BITS = -0x7F7F7F7F7F7F7F80  # the top bit of each of 8 bytes
_WINDOW_STEP = MASK_BYTES - 4
"""Whether a word starts or ends at a byte depends on two on either side, so windows overlap."""
_FIRST_WINDOW = (1 << (MASK_BYTES - 2)) - 1
_LATER_WINDOW = _FIRST_WINDOW & ~3
"""Masks of the bytes that a window judges."""
_PLACES_AT_ONCE = 16


def byte_classes(split_on_whitespace: bool) -> Array:
    classes = np.full(256, _ALPHANUMERIC if split_on_whitespace else 0, np.uint8)
    if not split_on_whitespace:
        classes[[byte for byte in range(128) if chr(byte).isalnum()]] = _ALPHANUMERIC
        markers = {b".": FULL_STOP, b"!?": TERMINATOR, b",:;": CONTINUATION, b"_": UNDERSCORES}
        for members, marker in markers.items():
            classes[list(members)] = -marker
    classes[list(b" \t\v\f")] = _SPACE
    classes[list(b"\n\r")] = _SPACE | -BREAK
    return classes


@kernel
def lower_ascii(data: BytesOut) -> None:
    for at in range(len(data)):
        data[at] |= np.uint8(32) if np.uint8(data[at] - np.uint8(65)) < 26 else np.uint8(0)


@kernel
def non_ascii_chunks(
    data: Bytes, offsets: Int64s, classes: Bytes, every: bool
) -> tuple[Array, Array]:
    """The starts and ends of the chunks that hold a byte beyond ASCII, or of `every` chunk."""
    starts = np.empty(offsets[-1] // 2 + len(offsets), np.int64)
    ends = np.empty(len(starts), np.int64)
    size = 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            if not every and load_word(data, at) & _HIGH_BITS == 0:
                at += 8
            elif (classes[data[at]] & _SPACE != 0) if every else (data[at] < 128):
                at += 1
            else:
                start = at
                while start > offsets[text] and not classes[data[start - 1]] & _SPACE:
                    start -= 1
                while at < end and not classes[data[at]] & _SPACE:
                    at += 1
                starts[size], ends[size] = start, at
                size += 1
    return starts[:size], ends[:size]


@subroutine
def _equal(data: Array, at: int, byte: int) -> int:
    return bytes_between(data, at, byte, byte)


@subroutine
def _words_and_marks(data: Array, at: int, inside: int) -> tuple[int, int, int]:
    """Masks of the bytes of words by UAX #29, of underscores, and of punctuation that is a unit."""
    letters = bytes_between(data, at, *_CAPITALS) & inside
    letters |= bytes_between(data, at, *_SMALL_LETTERS) & inside
    digits = bytes_between(data, at, *_DIGITS) & inside
    underscores = _equal(data, at, _UNDERSCORE) & inside
    stops, quotes = _equal(data, at, _STOP), _equal(data, at, _QUOTE)
    colons = _equal(data, at, _COLON)
    commas = _equal(data, at, _COMMA) | _equal(data, at, _SEMICOLON)
    words = letters | digits | underscores
    words |= (stops | quotes | colons) & (letters << 1) & (letters >> 1)
    words |= (stops | quotes | commas) & (digits << 1) & (digits >> 1)
    # Punctuation that runs on into a letter or digit ends no sentence.
    ending = stops | _equal(data, at, _EXCLAMATION) | _equal(data, at, _QUESTION)
    ending &= ~((letters | digits) >> 1)
    return words, underscores, (ending | commas | colons) & ~words & inside


@subroutine
def _breaks(line_ends: int, visible: int, line_breaks: int) -> tuple[int, int]:
    """Mask the line ends that close a blank line. `line_breaks` counts those since visible text."""
    breaks = 0
    while line_ends:
        line_end = line_ends & -line_ends
        line_breaks = 1 if visible & (line_end - 1) else line_breaks + 1
        breaks |= line_end if line_breaks == 2 else 0
        line_ends, visible = line_ends ^ line_end, visible & -line_end
    return breaks, 0 if visible else line_breaks


@subroutine
def _list_places(mask: int, at: int, places: Array, size: int) -> int:
    """Append the places of the bits to `places[:size]`, and return the new size.

    It writes up to `_PLACES_AT_ONCE` past that, since a loop of fixed length is not mispredicted.
    """
    end = size + bit_count(mask)
    while size < end:
        for step in range(_PLACES_AT_ONCE):
            places[np.uint64(size + step)] = at + first_bit(mask)
            mask &= mask - 1
        size += _PLACES_AT_ONCE
    return end


@subroutine
def _marker(data: Array, classes: Array, at: int, end: int) -> int:
    """The marker of a unit that starts with no letter or digit, or `at` for a word such as `_a`."""
    after = at
    while data[np.uint64(after)] == _UNDERSCORE and after + 1 < end:
        after += 1
        if classes[data[after]] == _ALPHANUMERIC:
            return at
    return -int(classes[data[np.uint64(at)]] & _MARKER)


@kernel
def scan_units(
    data: Bytes,
    offsets: Int64s,
    classes: Bytes,
    on_whitespace: bool,
    line_ends_sentence: bool,
    chunk_starts: Int64s,
    chunk_ends: Int64s,
    chunk_codes: Int32s,
    ready_blank: Bools,
    ready_offsets: Int64s,
    ready_starts: Int64s,
    ready_ends: Int64s,
) -> tuple[Array, Array]:
    """The starts and ends of all units. Those of the given chunks are copied from `ready_*`.

    `data` has room for a whole window after the last text.
    """
    capacity = offsets[-1] + len(offsets) + _PLACES_AT_ONCE
    for code in chunk_codes:
        capacity += ready_offsets[code + 1] - ready_offsets[code]
    starts, ends = np.empty(capacity, np.int64), np.empty(capacity, np.int64)
    size = chunk = 0
    for text in range(len(offsets) - 1):
        at, text_end = offsets[text], offsets[text + 1]
        line_breaks = 0
        while at < text_end:
            end = min(chunk_starts[chunk], text_end) if chunk < len(chunk_starts) else text_end
            judged, ended = _FIRST_WINDOW, size
            for window in range(at, end, _WINDOW_STEP):
                inside = (1 << (end - window)) - 1 if end - window < MASK_BYTES else -1
                spaces = bytes_between(data, window, _TAB, _RETURN) | _equal(data, window, _BLANK)
                visible = ~spaces & inside
                words, underscores, marks = visible, 0, 0
                if not on_whitespace:
                    words, underscores, marks = _words_and_marks(data, window, inside)
                feeds = _equal(data, window, _LINE_FEED) & inside
                breaks = (feeds | _equal(data, window, _RETURN) & ~(feeds >> 1)) & inside & judged
                if not line_ends_sentence:
                    breaks, line_breaks = _breaks(breaks, visible & judged, line_breaks)

                firsts = (words & ~(words << 1) | marks | breaks) & judged
                lasts = (words & ~(words >> 1) | marks | breaks) & judged
                listed = _list_places(firsts, window, starts, size)
                ended = _list_places(lasts, window + 1, ends, ended)
                markers = firsts & (marks | breaks | underscores)
                while markers:
                    place = np.uint64(size + bit_count(firsts & (markers - 1) & ~markers))
                    starts[place] = _marker(data, classes, window + first_bit(markers), end)
                    markers &= markers - 1
                judged, size = _LATER_WINDOW, listed
            at = end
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
        flag = flag if unit == UNDERSCORES else 0
    return tokens[:size].copy(), texts[:sentences].copy(), lengths[:sentences].copy()


@kernel
def recode(codes: Int32sOut, new_codes: Int32s) -> Array:
    """Replace the codes in place, and count each new one. NumPy would widen them, twice."""
    counts = np.zeros(len(new_codes), np.int32)
    for at in range(len(codes)):
        codes[at] = new_codes[np.uint32(codes[at])]
        counts[np.uint32(codes[at])] += 1
    return counts
