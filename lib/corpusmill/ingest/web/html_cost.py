"""An estimate, meant to err upwards, of the time that a page will take, from its tags alone.

The parser's rules for misnested tags are not copied here. An element counts as open until an end
tag closes it with nothing else open inside, which holds whatever the parser makes of the rest. So
the estimate is close for well-nested markup, and the sloppier a page, the more it is too high.

The prices are nanoseconds, measured with resiliparse 2.1. They are constants so that a page has
the same outcome on every machine. The benchmark `odd_pages` checks them.
"""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web import html_tags as html
from corpusmill.ingest.web.html_tags import ATTRIBUTES, CATEGORIES, END, NAME, TEXT_BYTES
from corpusmill.kernels.jit import Matrix, kernel, subroutine

_STEP_NS = 7
"""For the parser to pass one open element or one attribute, in search of another."""
_OPTION_STEP_NS = 40
"""For each `option`, the parser goes over all elements of its `select`."""
_NODE_NS, _ATTRIBUTE_NS, _SELECTED_NS, _LINK_NS = 3000, 1000, 12_000, 18_000
_COPIED_BYTE_NS, _MOVED_BYTE_NS = 40, 4
"""These two stand for memory."""
_USUAL_TAG_BYTES, _ESCAPED_BYTE_NS = 40, 240
"""Each copy of a long tag is also serialised, where an escape makes six bytes of one."""
_TEXT_BYTE_NS = 10
_EMPTY_SHAPE = html.DRAWING | html.SELF_CLOSING
_KNOWN_CONTENT = html.INLINE | html.BLOCK | html.OPTIONAL_END
_MOST_IDENTICAL = 3
"""The parser keeps no more formatting elements than these with the same name and attributes."""

_NAME, _BUCKET, _LAST_REQUIRED, _DEPTH, _BLOCKS, _FORMATTING_NS, _ANCHOR_NS = range(7)
"""The columns of the stack of open elements. The third is the nearest row whose end tag is not
optional. Those after it are totals over the rows up to this one."""


class Cost(NamedTuple):
    searching_ns: int
    """The parser's searches among open elements, attributes, names and options."""
    copying_ns: int
    """The copies that the parser makes of unclosed formatting elements, and of growing text."""
    extraction_ns: int
    """Taking text, headings and links from the elements, beyond the price of those copies."""
    block_depth: int


def estimate_cost(markup: str) -> Cost:
    return Cost(*map(int, _estimate(html.find_tags(markup))))


@subroutine
def _push(stack: Array, top: int, tag: Array, identical: Array) -> int:
    """Returns the new top. `identical` counts the open formatting elements by their spelling."""
    categories, row = tag[CATEGORIES], stack[top + 1]
    for column in range(len(row)):
        row[column] = stack[top, column]
    row[_NAME], row[_BUCKET] = tag[NAME], tag[html.SPELLING] % html.BUCKETS
    if not categories & html.OPTIONAL_END:
        row[_LAST_REQUIRED] = top + 1
        row[_DEPTH] += 1
    if categories & html.BLOCK:
        row[_BLOCKS] += 1
    copy_ns = _NODE_NS + tag[ATTRIBUTES] * _ATTRIBUTE_NS + tag[html.SIZE_BYTES] * _COPIED_BYTE_NS
    copy_ns += max(tag[html.SIZE_BYTES] - _USUAL_TAG_BYTES, 0) * _ESCAPED_BYTE_NS
    if categories & html.ANCHOR:  # each ends the one before it, so only one is copied at a time
        row[_ANCHOR_NS] = max(row[_ANCHOR_NS], copy_ns)
    elif categories & html.FORMATTING and identical[row[_BUCKET]] < _MOST_IDENTICAL:
        identical[row[_BUCKET]] += 1
        row[_FORMATTING_NS] += copy_ns
    return top + 1


@subroutine
def _pop(stack: Array, top: int, tag: Array, identical: Array) -> int:
    """Returns the new top, which is the old one unless the end tag surely closes its element."""
    closed = stack[top, _LAST_REQUIRED] if tag[CATEGORIES] & html.BLOCK else top
    if not closed or stack[closed, _NAME] != tag[NAME]:
        return top
    if stack[closed, _FORMATTING_NS] > stack[closed - 1, _FORMATTING_NS]:
        identical[stack[closed, _BUCKET]] -= 1
    return closed - 1


@subroutine
def _searching_ns(tag: Array, around: Array) -> float:
    """The cost of searching the open elements, the tag's attributes and the page's names."""
    categories, attributes = tag[CATEGORIES], tag[ATTRIBUTES]
    steps = attributes * attributes / 2
    is_formatted = around[_FORMATTING_NS] or around[_ANCHOR_NS]
    if categories & END or not categories & html.INLINE or is_formatted:
        steps += around[_DEPTH]
    if categories & html.FORMATTING:  # it is compared with each open one, attribute by attribute
        steps += (1 + attributes) * (around[_FORMATTING_NS] / _ATTRIBUTE_NS)
    return steps * _STEP_NS + (1 + attributes) * tag[html.NAMES_SO_FAR]


@subroutine
def _extraction_ns(tag: Array, is_node: bool) -> float:
    """The cost of the tag's element and of the text that follows it."""
    categories = tag[CATEGORIES]
    nodes = int(is_node) + int(tag[TEXT_BYTES] > 0)
    cost_ns = nodes * _NODE_NS + tag[TEXT_BYTES] * _TEXT_BYTE_NS
    cost_ns += tag[ATTRIBUTES] * _ATTRIBUTE_NS
    if is_node and categories & html.SELECTED:
        cost_ns += _SELECTED_NS + (_LINK_NS if categories & html.LINK else 0)
    return cost_ns


@subroutine
def _merging_ns(tags: Array) -> float:
    """The attributes of a repeated `html` or `body` tag are each sought among all before them."""
    attributes = 0.0
    for row in range(len(tags)):
        if tags[row, CATEGORIES] & html.MERGED:
            attributes += tags[row, ATTRIBUTES]
    return attributes * attributes * _STEP_NS


@subroutine
def _appending_ns(tags: Array) -> float:
    """The parser moves a text node each time that it appends to it, and keeps the old memory.

    It appends when it has dropped the tags in between, and when words stand in a table outside
    any cell, since it gathers those before the table.
    """
    moved_bytes, node_bytes, gathered_bytes, tables = 0.0, 0, 0, 0
    in_cell = is_dropping = False
    for row in range(len(tags)):
        categories, text_bytes = tags[row, CATEGORIES], tags[row, TEXT_BYTES]
        is_start = tags[row, NAME] != 0 and not categories & END
        is_dropping |= (categories & html.DROPS_TAGS) != 0 and not tables
        if categories & html.TABLE and is_start:
            tables, in_cell = tables + (in_cell or not tables), False
        elif categories & html.TABLE:
            tables, in_cell = max(tables - 1, 0), tables > 1
        elif categories & html.TABLE_PART and tables:
            in_cell, node_bytes = is_start and (categories & html.CELL) != 0, 0
        elif is_start and categories & _KNOWN_CONTENT and not in_cell:
            gathered_bytes = 0
        if is_start and not categories & html.IGNORABLE and not is_dropping:
            node_bytes = 0

        if is_start and categories & html.RAW_TEXT:
            continue
        if tables and not in_cell and categories & html.BEFORE_WORDS:
            moved_bytes += gathered_bytes
            gathered_bytes += text_bytes
        elif text_bytes:
            moved_bytes += node_bytes
            node_bytes += text_bytes
    return moved_bytes * _MOVED_BYTE_NS


@subroutine
def _base_ns(tags: Array) -> float:
    """The target of each link may repeat the page's `base`."""
    links = base_bytes = 0
    for row in range(len(tags)):
        if (tags[row, CATEGORIES] & (html.LINK | END)) == html.LINK:
            links += 1
        elif tags[row, CATEGORIES] & html.BASE:
            base_bytes = max(base_bytes, tags[row, html.SIZE_BYTES])
    return float(links) * base_bytes * _COPIED_BYTE_NS


@kernel
def _estimate(tags: Matrix) -> tuple[float, float, float, int]:
    """The fields of `Cost`. The sums are floats, which cannot overflow."""
    stack, identical = np.zeros((len(tags) + 1, 7), np.int64), np.zeros(html.BUCKETS, np.uint8)
    return _add_up(tags, stack, identical)


@subroutine
def _add_up(tags: Array, stack: Array, identical: Array) -> tuple[float, float, float, int]:
    searching_ns, copying_ns, extraction_ns = _merging_ns(tags), _appending_ns(tags), _base_ns(tags)
    top = block_depth = in_select = open_selects = 0
    in_svg = False
    for row in range(len(tags)):
        tag = tags[row]
        categories, before = tag[CATEGORIES], top
        searching_ns += _searching_ns(tag, stack[top])
        is_empty_shape = in_svg and (categories & _EMPTY_SHAPE) == _EMPTY_SHAPE
        if categories & END:
            top = _pop(stack, top, tag, identical)
        elif not categories & html.VOID and not is_empty_shape:
            top = _push(stack, top, tag, identical)
        is_closing = top < before
        # HTML ignores the slash of `<path/>`, and all but a few tags may lead back to HTML.
        if not categories & html.DRAWING or (categories & END and not is_closing):
            in_svg = (categories & (html.SVG | END | html.SELF_CLOSING)) == html.SVG
        extraction_ns += _extraction_ns(tag, not is_closing)
        block_depth = max(block_depth, stack[top, _BLOCKS])

        # Such a tag may close the open formatting elements, so that what follows needs copies.
        if not categories & html.INLINE or (categories & END and not is_closing):
            around = stack[min(top, before)]
            copying_ns += around[_FORMATTING_NS] + around[_ANCHOR_NS]
            if around[_ANCHOR_NS]:
                extraction_ns += _SELECTED_NS + _LINK_NS

        if categories & html.SELECT:
            open_selects += top - before
        in_select = in_select + (not is_closing) if open_selects else 0
        if categories & html.OPTION and not categories & END:
            searching_ns += in_select * _OPTION_STEP_NS
    return searching_ns, copying_ns, extraction_ns, block_depth
