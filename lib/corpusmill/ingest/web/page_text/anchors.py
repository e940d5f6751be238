"""The links of a page, with their text. Those in hidden parts count, as a menu's do."""

from typing import NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.ingest.web.page_text import nodes as node
from corpusmill.ingest.web.page_text import vocabulary as known
from corpusmill.ingest.web.page_text.nodes import Nodes
from corpusmill.kernels.jit import Bytes, Matrix, kernel, subroutine

_ESCAPES = {"&lt;": "<", "&gt;": ">", "&quot;": '"', "&nbsp;": "\xa0", "&amp;": "&"}
"""The ampersand comes last, or it would make new escapes."""
_SPACE = ord(" ")


class Anchors(NamedTuple):
    """Each list has an item for each link."""

    hrefs: list[str]
    rels: list[str]
    texts: list[str]


def read_anchors(nodes: Nodes) -> Anchors:
    """A link inside another ends the other's text."""
    joined = _gather(*nodes).tobytes().decode(errors="replace")
    if "&" in joined:
        for escape, character in _ESCAPES.items():
            joined = joined.replace(escape, character)
    parts = joined.split("\0")
    return Anchors(parts[1::3], parts[2::3], parts[3::3])


@subroutine
def _copy(data: Array, start: int, end: int, out: Array, at: int) -> int:
    for index in range(start, end):
        out[at] = data[index] or _SPACE
        at += 1
    return at


@kernel
def _gather(data: Bytes, nodes: Matrix) -> Array:
    """The three parts of each link, each after a zero byte."""
    out = np.empty(len(data), np.uint8)
    return out[: _fill(data, nodes, out)]


@subroutine
def _fill(data: Array, nodes: Array, out: Array) -> int:
    at = anchor = container = 0
    for row in range(1, len(nodes)):
        own = nodes[row]
        if own[node.ANCHOR] == row and not own[node.ROLES] & known.INERT:
            anchor = row
            for start in (node.START, node.REL_START):
                out[at] = 0
                at = _copy(data, own[start], own[start + 1], out, at + 1)
            out[at] = 0
            at += 1
        elif anchor and own[node.ANCHOR] == anchor:
            # What is hidden in a link that is shown is no part of its text.
            left_out = known.NO_TEXT | known.UNSEEN & ~nodes[anchor, node.ROLES]
            if own[node.ROLES] & left_out:
                continue
            if own[node.CONTAINER] != container:
                out[at] = _SPACE
                at += 1
            if own[node.ROLES] & known.TEXT:
                at = _copy(data, own[node.START], own[node.END], out, at)
        else:
            continue
        container = own[node.CONTAINER]
    return at
