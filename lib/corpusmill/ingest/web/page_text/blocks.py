"""Cutting the text of a page into blocks: the runs of text between block elements and `br`."""

from functools import cache
from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.html_tags import hashed, is_space
from corpusmill.ingest.web.page_text import nodes as node
from corpusmill.ingest.web.page_text import vocabulary as known
from corpusmill.ingest.web.page_text.nodes import Nodes
from corpusmill.kernels.jit import Bytes, Int32s, Matrix, kernel, subroutine

START, END, ELEMENT, DIGEST, LAST_KIND = range(5)
"""The first columns of a table of blocks: where its text is, the innermost element that holds all
of it, a hash of it, and the kind of its last character other than a quotation mark or bracket."""
LENGTH, LINKED, CLICKABLE, BOLD, ITALIC, ON_SUBJECT = range(5, 11)
"""Lengths leave out blanks, and count a Chinese, Japanese or Korean character as three. The last
is of characters that end a run of four which the title or description of the page has too."""
STOPS, COMMAS, COLONS, DIGITS, SYMBOLS, CURRENCIES = range(11, 17)
"""Counts of characters. The number of each column is also that of the kind of character."""
LINKS, ELEMENTS, IMAGES, CONTROLS = range(17, 21)
"""Counts of the elements that start after the end of the block before, and before its own end."""

_BLANK, _CLOSING, _WIDE, _INVISIBLE = 1, 2, 3, 4
_CHARACTERS_OF_KIND = {
    _BLANK: " \t\n\r\f\v\x85\xa0\u2002\u2003\u2009\u2028\u2029\u202f\u3000",
    _CLOSING: "\"')]’”“」』）",
    _INVISIBLE: "\u200b\u200e\u200f\u2060\ufeff",
    STOPS: ".!?。．！？｡।॥؟۔։።፧။។៕།",
    COMMAS: ",;，、；،؛፣၊",
    COLONS: ":：",
    DIGITS: "0123456789０１２３４５６７８９٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹०१२३४५६७८९",
    SYMBOLS: "|©®@#>»«›‹→←·•…/｜",
    CURRENCIES: "$€£¥₹₽₩₺₫฿￥",
}
_WIDE_RANGES = ((0x3040, 0xA000), (0xAC00, 0xD7A4), (0xF900, 0xFB00))
_WIDE_LENGTH = 3
_RUN, _RUN_SHIFT, _RUN_MASK, _LOWER_CASE = 4, 4, 0xFFFF, 32
_AMPERSAND, _SPACE, _NEWLINE, _RETURN, _A, _L, _G = b"& \n\ralg"
_LESS, _GREATER = b"<>"


class Blocks(NamedTuple):
    text: Array
    """In UTF-8, without escapes. Outside `pre`, a run of blanks is one space."""
    table: Array
    """A row for each block that has a visible character, in document order."""
    hidden_bytes: int
    """How much text was left out."""

    def texts(self) -> list[str]:
        text = self.text.tobytes()
        return [text[start:end].decode() for start, end in self.table[:, START : END + 1]]


def cut_blocks(nodes: Nodes, subject: str = "", left_out: int = known.UNSEEN) -> Blocks:
    """The blocks without the text that has one of the roles `left_out`."""
    spelled = "".join(subject.split()).encode("utf-32-le", "replace")
    return Blocks(*_cut(*nodes, _kinds(), np.frombuffer(spelled, "<i4"), left_out))


@cache
def _kinds() -> Array:
    """By code point. Those beyond the table have the kind of its last."""
    kinds = np.zeros(1 << 16, np.uint8)
    for start, end in _WIDE_RANGES:
        kinds[start:end] = _WIDE
    for kind, characters in _CHARACTERS_OF_KIND.items():
        kinds[list(map(ord, characters))] = kind
    return kinds


@subroutine
def _character(data: Array, at: int, is_raw: bool) -> tuple[int, int]:
    """The code point at `at`, up to 0xFFFF, and how many bytes spell it."""
    byte = data[np.uint64(at)] + 0  # widened, as the other results are
    if byte == _AMPERSAND and not is_raw:
        letter = data[at + 1]
        if letter == _A:
            return _AMPERSAND, len("&amp;")
        if letter in (_L, _G):
            return _LESS if letter == _L else _GREATER, len("&lt;")
        return _SPACE, len("&nbsp;")
    if byte < 0xC0:
        return byte, 1
    if byte < 0xE0:
        return (byte & 31) << 6 | data[at + 1] & 63, 2
    if byte < 0xF0:
        return (byte & 15) << 12 | (data[at + 1] & 63) << 6 | data[at + 2] & 63, 3
    return 0xFFFF, 4


@subroutine
def _extended(run: int, code: int) -> int:
    """The hash of the last four characters."""
    return (run << _RUN_SHIFT ^ (code | _LOWER_CASE)) & _RUN_MASK


@subroutine
def _clear(block: Array) -> None:
    for column in range(CONTROLS + 1):
        block[column] = 0


@subroutine
def _break_line(text: Array, out: int, start: int, end: int) -> int:
    """In `pre`. Blanks at the end of a line go, as do blank lines at the start or after another."""
    if end == start:
        return end
    is_blank_line = out > end and text[end] == _NEWLINE
    text[end] = _NEWLINE
    if is_blank_line:
        text[end + 1] = _NEWLINE
    return end + 1 + is_blank_line


@subroutine
def _append(
    data: Array, source: Array, kinds: Array, runs: Array, text: Array, out: int, block: Array
) -> int:
    """Write a text node at `out` and count it. The block's END stays behind trailing blanks."""
    roles, at, stop = source[node.ROLES], source[node.START], source[node.END]
    is_raw, keeps_blanks = (roles & known.RAW) != 0, (roles & known.PREFORMATTED) != 0
    end, digest, last_kind = block[END], block[DIGEST], block[LAST_KIND]
    length = on_subject = run = 0
    while at < stop:
        code, size = _character(data, at, is_raw)
        kind = kinds[np.uint64(code)]
        at += size
        if kind == _BLANK and keeps_blanks:
            if code == _NEWLINE:
                out = _break_line(text, out, block[START], end)
            elif code != _RETURN:
                text[out] = code if code < 0x80 else _SPACE
                out += 1
        elif kind == _BLANK:
            if out == end and out > block[START]:
                text[np.uint64(out)] = _SPACE
                out += 1
        else:
            if code < 0x80:
                text[np.uint64(out)] = code
                out += 1
            else:
                for index in range(at - size, at):
                    text[out] = data[index]
                    out += 1
            end = out
            if kind != _INVISIBLE:
                width = _WIDE_LENGTH if kind == _WIDE else 1
                length, digest = length + width, hashed(digest, code)
                run = _extended(run, code)
                on_subject += runs[run] * width
                last_kind = last_kind if kind == _CLOSING else kind
                if kind >= STOPS:
                    block[kind] += 1
    block[END], block[DIGEST], block[LAST_KIND] = end, digest, last_kind
    block[ON_SUBJECT] += on_subject
    block[LENGTH] += length
    block[LINKED] += length * (source[node.ANCHOR] != 0)
    block[CLICKABLE] += length * ((roles & known.CLICKABLE) != 0)
    block[BOLD] += length * ((roles & known.BOLD) != 0)
    block[ITALIC] += length * ((roles & known.ITALIC) != 0)
    return out


@kernel
def _cut(
    data: Bytes, nodes: Matrix, kinds: Bytes, subject: Int32s, left_out: int
) -> tuple[Array, Array, int]:
    """The fields of `Blocks`. `runs` flags the hash of each run of characters in the subject."""
    runs, run, text_nodes = np.zeros(_RUN_MASK + 1, np.uint8), 0, 0
    for at in range(len(subject)):
        run = _extended(run, subject[at])
        runs[run] |= at + 1 >= _RUN
    for row in range(len(nodes)):
        text_nodes += nodes[row, node.ROLES] & known.TEXT != 0
    text, blocks = np.empty(len(data), np.uint8), np.empty((text_nodes + 1, CONTROLS + 1), np.int64)
    count, hidden_bytes = _fill(data, nodes, kinds, runs, left_out, text, blocks)
    return text[: blocks[count - 1, END] if count else 0], blocks[:count], hidden_bytes


@subroutine
def _fill(
    data: Array, nodes: Array, kinds: Array, runs: Array, left_out: int, text: Array, blocks: Array
) -> tuple[int, int]:
    """Fill `text` and `blocks`. Returns the count of blocks, and hidden bytes."""
    _clear(blocks[0])
    count = out = container = common = hidden_bytes = 0
    for row in range(1, len(nodes)):
        source, block = nodes[row], blocks[count]
        roles, parent = source[node.ROLES], source[node.PARENT]
        # In document order, the least parent since a node is its common ancestor with this one.
        common = min(common, parent)
        if nodes[parent, node.ROLES] & known.NO_TEXT:
            continue
        if roles & left_out:
            if roles & known.TEXT:
                for at in range(source[node.START], source[node.END]):
                    hidden_bytes += not is_space(data[at])
            continue

        is_code_line = roles & known.PREFORMATTED and roles & known.VOID and roles & known.BLOCK
        if is_code_line:
            out = _break_line(text, out, block[START], block[END])
        elif source[node.CONTAINER] != container:
            container = source[node.CONTAINER]
            out = block[END] if block[LENGTH] else block[START]
            if block[LENGTH]:
                count += 1
                block = blocks[count]
                _clear(block)
            block[START] = block[END] = out

        if roles & known.TEXT:
            length_before = block[LENGTH]
            out = _append(data, source, kinds, runs, text, out, block)
            if block[LENGTH] > length_before:
                common = common if length_before else parent
                block[ELEMENT] = common
        else:
            block[ELEMENTS] += 1
            block[LINKS] += source[node.ANCHOR] == row
            block[IMAGES] += (roles & known.IMAGE) != 0
            block[CONTROLS] += (roles & known.CONTROL) != 0
            if roles & known.CONTROL and block[LENGTH] and out == block[END]:
                text[out] = _SPACE
                out += 1
    return count + (blocks[count, LENGTH] > 0), hidden_bytes
