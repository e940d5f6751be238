"""Cutting text into words and marks, much as spaCy does for English.

Punctuation at the ends of a chunk is peeled off as marks, of which a run of `.`, `-`, `=` or `/` is
one. Inside it stays, as in `3.14` and `AT&T`, except for an ellipsis, a hyphen between digits, and
a dash, slash or the like before a letter. An abbreviation keeps its full stop, a clitic such as
`n't` stands alone, and a web address is one word.
"""

import unicodedata
from functools import cache

import numpy as np

from corpusmill.arrays import Array
from corpusmill.kernels.jit import Bytes, Int32s, Int64s, kernel, subroutine

_SPACE, _WORD, _LETTER, _CAPITAL, _DIGIT = 1, 2, 4, 8, 16
_PARTS_WORDS, _APOSTROPHE, _RUNS = 32, 64, 128
_WORD_SPACES = "\N{ETHIOPIC WORDSPACE}"


def _packed(*strings: str) -> tuple[int, ...]:
    return tuple(int.from_bytes(string.encode(), "big") for string in strings)


_TITLES = _packed("Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Jr", "Inc", "Ltd", "vs")
_CLITICS = _packed("s", "m", "d", "ll", "re", "ve")
_WWW, _HTTP, _HTTPS = _packed("www.", "http://", "https://")
_N, _T, _FULL_STOP, _SLASH, _HYPHEN, _ELLIPSIS = map(ord, "nt./-…")


@cache
def _class_of(character: str) -> int:
    category = unicodedata.category(character)
    has = {
        _SPACE: character.isspace() or character in _WORD_SPACES,
        _WORD: category[0] in "LMN" or category == "Cf",
        _LETTER: category[0] == "L",
        _CAPITAL: category == "Lu",
        _DIGIT: category == "Nd",
        _PARTS_WORDS: character in "-–—/:,<>=",
        _APOSTROPHE: character in "'’",
        _RUNS: character in ".-=/",
    }
    return sum(bit for bit, is_set in has.items() if is_set)


def word_spans(data: Array, offsets: Array) -> tuple[Array, Array, Array]:
    """Where each word or mark of some UTF-8 strings starts and ends, and how many each has."""
    points = np.frombuffer(data.tobytes().decode().encode("utf-32-le"), np.int32)
    used = np.flatnonzero(np.bincount(points))
    classes = np.zeros(used.max(initial=0) + 1, np.int32)
    classes[used] = [_class_of(chr(point)) for point in used.tolist()]
    return _scan(data, offsets, points, classes[points])


@kernel
def _scan(
    data: Bytes, offsets: Int64s, points: Int32s, kinds: Int32s
) -> tuple[Array, Array, Array]:
    byte_at = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    starts, ends = np.empty(len(points), np.int64), np.empty(len(points), np.int64)
    counts = np.zeros(len(offsets) - 1, np.int32)
    size = at = limit = 0
    for string in range(len(counts)):
        while byte_at[limit] < offsets[string + 1]:
            limit += 1
        while at < limit:
            if kinds[at] & _SPACE:
                at += 1
                continue
            clitic, end = _next_word(points, kinds, at, limit)
            for start, stop in ((at, clitic), (clitic, end)):
                if start < stop:
                    starts[size], ends[size] = byte_at[start], byte_at[stop]
                    size += 1
                    counts[string] += 1
            at = end
    return starts[:size], ends[:size], counts


@subroutine
def _next_word(points: Array, kinds: Array, start: int, limit: int) -> tuple[int, int]:
    """Where its clitic starts, and where it ends. Without a clitic, the two are the same."""
    end = start + 1
    if not kinds[start] & _WORD:
        while kinds[start] & _RUNS and end < limit and points[end] == points[start]:
            end += 1
        return end, end
    if _starts_address(points, start, limit):
        while end < limit and not kinds[end] & _SPACE:
            end += 1
        while not kinds[end - 1] & _WORD and points[end - 1] != _SLASH:
            end -= 1
        return end, end
    end = _word_end(points, kinds, start, limit)
    if end < limit and points[end] == _FULL_STOP and _is_abbreviation(points, kinds, start, end):
        return end + 1, end + 1
    return _clitic_start(points, kinds, start, end), end


@subroutine
def _ascii(points: Array, start: int, end: int) -> int:
    """Up to 8 characters, packed as the constants above are. Others match none of those."""
    packed = 0
    for at in range(start, end):
        packed = packed << 8 | min(points[at], 127)
    return packed


@subroutine
def _starts_address(points: Array, start: int, limit: int) -> bool:
    for prefix, length in ((_WWW, 4), (_HTTP, 7), (_HTTPS, 8)):
        if start + length <= limit and _ascii(points, start, start + length) == prefix:
            return True
    return False


@subroutine
def _word_end(points: Array, kinds: Array, start: int, limit: int) -> int:
    end = start + 1
    for at in range(start + 1, limit):
        is_ellipsis = points[at] == _ELLIPSIS or points[at] == points[at - 1] == _FULL_STOP
        if kinds[at] & _SPACE or is_ellipsis:
            break
        if kinds[at] & _LETTER and kinds[at - 1] & _PARTS_WORDS:
            break
        if points[at - 1] == _HYPHEN and kinds[at - 2] & kinds[at] & _DIGIT:
            break
        if kinds[at] & _WORD:
            end = at + 1
    return end


@subroutine
def _is_abbreviation(points: Array, kinds: Array, start: int, end: int) -> bool:
    """An initial, a title, or letters with a full stop between each two."""
    if end - start == 1:
        return kinds[start] & _CAPITAL != 0
    if end - start <= 4 and _ascii(points, start, end) in _TITLES:
        return True
    for at in range(start, end, 2):
        if not kinds[at] & _LETTER or points[at + 1] != _FULL_STOP:
            return False
    return True


@subroutine
def _clitic_start(points: Array, kinds: Array, start: int, end: int) -> int:
    for at in range(max(end - 3, start + 1), end - 1):
        if kinds[at] & _APOSTROPHE:
            if _ascii(points, at + 1, end) == _T and points[at - 1] == _N:
                return at - 1
            if _ascii(points, at + 1, end) in _CLITICS:
                return at
    return end
