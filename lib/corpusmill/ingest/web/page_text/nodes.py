"""The nodes of a parsed page's body as one table, read from its serialisation.

The parser writes its tree out well nested, with quoted attributes and five escapes, so that one
pass over the bytes recovers it. Asking for each node from Python takes many times as long.
"""

from typing import Any, NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.byte_search import count_byte, find_byte
from corpusmill.ingest.web.html_tags import (
    comment_end,
    hashed,
    is_letter,
    key_of,
    padded_bytes,
    raw_text_end,
    read_name,
)
from corpusmill.ingest.web.page_text import vocabulary as known
from corpusmill.ingest.web.page_text.vocabulary import slot_of
from corpusmill.kernels.jit import Bytes, Matrix, kernel, subroutine

PARENT, NAME, ROLES, MARKS, STYLE, CONTAINER, ANCHOR, START, END, REL_START, REL_END = range(11)
"""The columns of a table of nodes. The style is a hash of the tags from the root down, and of the
element's classes. The container is the nearest block element and the anchor the nearest link, the
node itself included, or else row 0. Start and end delimit a text node, or the `href` of a link."""

_LESS, _GREATER, _SLASH, _EQUALS, _QUOTE, _SPACE, _SEMICOLON = b'<>/=" ;'
_CLASS, _ID, _ROLE, _ITEMPROP = map(key_of, ("class", "id", "role", "itemprop"))
_HREF, _REL, _STYLE, _HIDDEN = map(key_of, ("href", "rel", "style", "hidden"))
_PRE = key_of("pre")
_PANELS = (key_of("tabpanel"), key_of("region"))
"""The roles of a tab and of an accordion's answer, which a click shows."""
_HIDING = (key_of("display:none"), key_of("visibility:hidden"))
_UNTIL_FOUND_BYTES = len("until-found")
_BANG, _S, _COLON = b"!S:"
_PATH_BITS = 24
_PATH_MASK = (1 << _PATH_BITS) - 1
"""The low bits of a style hash the tags alone, and are what its children start from."""


class Nodes(NamedTuple):
    data: Array
    """The serialised body, in UTF-8."""
    table: Array
    """A row for the document, then one for each element and text node, in document order."""


def read_nodes(tree: Any) -> Nodes:
    data, size = padded_bytes("" if tree.body is None else tree.body.html)
    return Nodes(data, _scan(data, size, known.name_table()))


@subroutine
def _word_marks(data: Array, start: int, end: int, names: Array) -> int:
    """The marks of the words of an attribute. A capital after a small letter starts one too."""
    marks = key = 0
    for at in range(start, end + 1):
        byte = data[np.uint64(at)]
        if key and (not is_letter(byte) or (byte < 97 <= data[at - 1])):
            marks |= names[slot_of(names, key), known.WORD_MARKS]
            key = 0
        if is_letter(byte):
            key = hashed(key, byte | 32)
    return marks


@subroutine
def _hides(data: Array, start: int, end: int) -> bool:
    """Whether a declaration of a `style` attribute hides its element."""
    key = 0
    for at in range(start, end + 1):
        byte = data[at]
        if at == end or byte in (_SEMICOLON, _BANG):
            if key == _HIDING[0] or key == _HIDING[1]:
                return True
            key = 0
        elif byte > _SPACE:
            key = hashed(key, byte | 32 * is_letter(byte))
    return False


@subroutine
def _class_hash(data: Array, start: int, end: int) -> int:
    """Digits are left out, since they number elements of one kind."""
    key = 0
    for at in range(start, end):
        if is_letter(data[at]):
            key = hashed(key, data[at])
    return key % 1_000_000_007


@subroutine
def _read_attributes(data: Array, at: int, size: int, names: Array, node: Array) -> int:
    """Fill in the row of an element, from the end of its name. Returns the end of the tag."""
    is_hidden = is_streamed = is_panel = False
    # In code, classes such as `comment` are for colours.
    has_purpose = not node[ROLES] & known.PREFORMATTED or node[NAME] == _PRE
    while at < size and data[at] == _SPACE:
        name, at = read_name(data, at + 1, _EQUALS)
        start = end = at
        if data[at] == _EQUALS and data[at + 1] == _QUOTE:
            start, end = at + 2, find_byte(data, at + 2, size, _QUOTE)
            at = end + 1
        if node[ROLES] & known.WHOLE_PAGE:
            continue
        is_own_id = name == _ID and not node[ROLES] & known.TERM
        if has_purpose and (name in (_CLASS, _ROLE, _ITEMPROP) or is_own_id):
            node[MARKS] |= _word_marks(data, start, end, names)
        if name == _CLASS:
            node[STYLE] |= _class_hash(data, start, end) << _PATH_BITS
        elif name == _ROLE:
            is_panel = read_name(data, start, _QUOTE)[0] in _PANELS
        elif name == _HREF:
            node[START], node[END] = start, end
        elif name == _REL:
            node[REL_START], node[REL_END] = start, end
        elif name == _ID:
            # React sends parts of a page as `<div hidden id="S:1">`, which a script puts in place.
            is_streamed = data[start] == _S and data[start + 1] == _COLON
        elif name == _HIDDEN:
            is_hidden |= end - start != _UNTIL_FOUND_BYTES
        elif name == _STYLE:
            is_hidden |= _hides(data, start, end)
    if is_hidden and not is_streamed and not is_panel:
        node[ROLES] |= known.HIDDEN
    return find_byte(data, at, size, _GREATER) + 1


@subroutine
def _add_node(table: Array, row: int, parent: int, roles: int, start: int, end: int) -> None:
    table[row, PARENT], table[row, START], table[row, END] = parent, start, end
    table[row, ROLES] = roles | table[parent, ROLES] & known.INHERITED
    table[row, CONTAINER] = row if roles & known.BLOCK else table[parent, CONTAINER]
    table[row, ANCHOR] = table[parent, ANCHOR]
    table[row, NAME] = table[row, MARKS] = table[row, STYLE] = 0
    table[row, REL_START] = table[row, REL_END] = 0


@kernel
def _scan(data: Bytes, size: int, names: Matrix) -> Array:
    # A tag starts at most one element, and is followed by at most one text node.
    table = np.empty((2 * count_byte(data, _LESS) + 2, REL_END + 1), np.int64)
    return table[: _fill(data, size, names, table)]


@subroutine
def _fill(data: Array, size: int, names: Array, table: Array) -> int:
    """Fill the table, and return the number of its rows.

    An end tag that does not name the open element is ignored. It belongs to an SVG element with
    the name of a void one, or comes from the unescaped text of an SVG style.
    """
    for column in range(table.shape[1]):
        table[0, column] = 0
    count, at, parent = 1, 0, 0
    while at < size:
        if data[at] != _LESS:
            end = find_byte(data, at, size, _LESS)
            _add_node(table, count, parent, known.TEXT, at, end)
            count, at = count + 1, end
        elif data[at + 1] == _SLASH:
            name, at = read_name(data, at + 2, _GREATER)
            at += 1
            if name == table[parent, NAME]:
                parent = table[parent, PARENT]
        elif not is_letter(data[at + 1]):
            at = comment_end(data, at, size)
        else:
            name, at = read_name(data, at + 1, _GREATER)
            slot, node = slot_of(names, name), table[count]
            roles = names[slot, known.ROLES]
            _add_node(table, count, parent, roles, 0, 0)
            node[NAME], node[MARKS] = name, names[slot, known.TAG_MARKS]
            node[STYLE] = ((table[parent, STYLE] & _PATH_MASK) * 1_000_003 + name) & _PATH_MASK
            at = _read_attributes(data, at, size, names, node)
            if roles & known.LINK and node[START]:
                node[ANCHOR] = count
            if not roles & known.VOID:
                parent = count
            count += 1
            if roles & known.RAW:
                end = raw_text_end(data, at, size, name, (roles & known.SCRIPT) != 0)
                _add_node(table, count, parent, known.TEXT | known.RAW, at, end)
                count, at = count + 1, end
    return count
