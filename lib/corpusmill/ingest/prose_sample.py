"""A sample of a text's prose, without its code, tables and addresses, to tell its language by."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

_GLANCE_CHARACTERS = 56
_PASSAGE_CHARACTERS = range(160, 1000)
_WINDOW_CHARACTERS = 140
_WINDOWS = 3
WHOLE_CHARACTERS = _WINDOWS * _WINDOW_CHARACTERS
"""A text up to this length is sampled whole."""
_PLACES = tuple(n / 12 for n in (6, 2, 10, 0, 12, 4, 8, 1, 11, 5, 7, 3, 9))
"""Where the windows lie, from 0 to 1. The first three stand for the thirds of a text and avoid its
ends, which hold most of the boilerplate. The others make up for windows that are no prose."""
_ROOMY_CHARACTERS = 1000
"""From this length on, a text has room for a window at every place."""

_MARKS = {b"$": b"#$&*+/<=>@[\\]^_`{|}~", b"0": b"0123456789"}
_AS_MARKS = bytes.maketrans(
    b"".join(_MARKS.values()), b"".join(mark * len(some) for mark, some in _MARKS.items())
)
_FEW_SYMBOLS, _FEW_DIGITS = 0.01, 0.12
"""Shares of a window's bytes. With no more, its lines need no closer look."""
_MOST_SYMBOLS, _MOST_DIGITS = 0.08, 0.3
"""Shares of a line's bytes."""
_LEAST_ITEM_BYTES = 24

_ADDRESS = re.compile(rb"(?<![!-~])[!-~]*?(?:://|www\.|@\w|\w/[\w-]+/)[!-~]*", re.IGNORECASE)
_NAME_FROM_CODE = re.compile(rb"(?<![!-~])[!-~]*?(?:\w_\w|\w\(\d?\))[!-~]*")
_SENTENCE_BYTES = 90
"""Few lines of code are so long. A sentence that mentions a name from code mostly is."""
_CODE = re.compile(
    rb"""
    [{}]\s*$ | \);\s*$ | ^\s*[a-z-]+:[ ][^;]{1,40};\s*$    # a block, a statement, a style rule
    | \(\) | \.\w+\( | \w_\w | [ ][=!+]?=[ ]\D             # a call, an identifier, an assignment
    | ^\s*/[/*] | ^\s+\#[ ]                                # a comment
    """,
    re.VERBOSE,
)
_ENCODED_DATA = re.compile(rb"[0-9A-Za-z+/]{50}")

_VISIBLE_ASCII = bytes(range(33, 127))
_CONTROLS = bytes([*range(9), *range(11, 32), 127])
_CONTROLS_AS_SPACES = bytes.maketrans(_CONTROLS, b" " * len(_CONTROLS))
_REFUSED = re.compile(
    "[\x80-\x9f\ud800-\udfff\ufdd0-\ufdef"
    + "".join(chr(plane << 16 | 0xFFFE) + chr(plane << 16 | 0xFFFF) for plane in range(17))
    + "]"
)
"""With the ASCII controls, the code points that are not for interchange. CLD2 raises on them."""


def prose_sample(text: str, every_window: bool = False) -> bytes:
    """Return three windows of `text`, or every window, as UTF-8 that is fit for interchange.

    A long text must have a window's worth of running text, since stray lines are comments or
    labels. Failing that, its lists of short items are taken.
    """
    if len(text) <= WHOLE_CHARACTERS:
        return _prose(_encoded(text))
    running, lists = [], []
    found = 0.0  # in windows
    for window in _windows(text):
        prose = _prose(window)
        if is_list(prose):
            lists.append(prose)
        elif prose:
            running.append(prose)
            found += len(prose) / len(window)
            if found > _WINDOWS - 1 and not every_window:
                break
    return b" ".join(running if found >= 1 else lists[:_WINDOWS])


def glance(text: str) -> bytes:
    """Return a part of each half of a passage, if they are plain ASCII prose; otherwise nothing."""
    if len(text) not in _PASSAGE_CHARACTERS:
        return b""
    first = (len(text) // 2 - _GLANCE_CHARACTERS) // 2
    second = first + len(text) // 2
    parts = (
        f"{text[first : first + _GLANCE_CHARACTERS]} {text[second : second + _GLANCE_CHARACTERS]}"
    )
    if not parts.isascii():
        return b""
    sample = parts.encode().translate(_CONTROLS_AS_SPACES)
    return b"" if _has_more(sample, _FEW_SYMBOLS, _FEW_DIGITS) else sample


def is_list(sample: bytes) -> bool:
    """Whether commas, semicolons and line ends part it into items too short for clauses."""
    breaks = len(sample) - len(sample.translate(None, b",;\n"))
    if len(sample) >= _LEAST_ITEM_BYTES * breaks:
        return False
    return len(sample) < _LEAST_ITEM_BYTES * (breaks - sample.count(b"\n\n"))


def _windows(text: str) -> Iterator[bytes]:
    """Their ends are trimmed, or a cut URL would pass for words."""
    for place in _places_apart(min(len(text), _ROOMY_CHARACTERS)):
        start = int(place * (len(text) - _WINDOW_CHARACTERS))
        yield _encoded(text[start : start + _WINDOW_CHARACTERS]).strip(_VISIBLE_ASCII)


@cache
def _places_apart(characters: int) -> list[float]:
    """The places of the windows that overlap by half at most, in a text of this length."""
    starts: dict[float, int] = {}
    for place in _PLACES:
        start = int(place * (characters - _WINDOW_CHARACTERS))
        is_apart = all(abs(start - other) >= _WINDOW_CHARACTERS / 2 for other in starts.values())
        if is_apart or len(starts) < _WINDOWS:
            starts[place] = start
    return list(starts)


def _encoded(text: str) -> bytes:
    """CLD2 lowers the case itself, but does not know all capitals, nor decomposed accents."""
    if text.isascii():
        return text.encode().translate(_CONTROLS_AS_SPACES)
    text = unicodedata.normalize("NFKC", text).replace("İ", "i").lower()
    if not text.replace("\n", " ").isprintable():
        text = _REFUSED.sub(" ", text)
    return text.encode().translate(_CONTROLS_AS_SPACES)


def _prose(window: bytes) -> bytes:
    """Return the lines that are prose. Among much code they are comments, and are left out."""
    if not _has_more(window, _FEW_SYMBOLS, _FEW_DIGITS) and b";\n " not in window:
        return window
    prose, code_bytes = [], 0
    for line in window.split(b"\n"):
        if len(line) >= _SENTENCE_BYTES and not line[:1].isspace():
            line = _NAME_FROM_CODE.sub(b"", line)
        line = _ADDRESS.sub(b"", line)
        if _CODE.search(line) or _ENCODED_DATA.search(line) or _has_more(line, _MOST_SYMBOLS, 1):
            code_bytes += len(line)
        elif line.strip() and not _has_more(line, 1, _MOST_DIGITS):
            prose.append(line)
    kept = b"\n".join(prose)
    return kept if len(kept) > 2 * code_bytes else b""


def _has_more(content: bytes, symbols: float, digits: float) -> bool:
    """Whether symbols or digits exceed these shares of it."""
    marks = content.translate(_AS_MARKS)
    return marks.count(b"$") > symbols * len(marks) or marks.count(b"0") > digits * len(marks)
