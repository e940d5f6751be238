"""Refusing a page that would take the parser or the extractor too much time or memory."""

from resiliparse.parse.html import HTMLTree

from corpusmill.corpus.document import Rejected
from corpusmill.ingest.files.rejections import too_deep
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.html_cost import estimate_cost

_NS_PER_CHARACTER = 1200
_LEAST_CHARACTERS, _MOST_CHARACTERS = 1_000_000, 10_000_000
"""A shorter page has the budget of the first length, and a longer one that of the second."""
_ELEMENTS_PER_TAG = 3
"""At most: `<td>` may bring a row and a table body with it."""
_USUAL_ADDRESS, _MOST_TARGET_BYTES = 1000, 30_000_000
_TOO_COSTLY = "too many unclosed, misnested or crowded tags to be read in bounded time and memory"


def parse_within_limits(
    markup: str, address: str, position: int, settings: InputSettings
) -> HTMLTree | Rejected:
    if len(address) > _USUAL_ADDRESS and len(address) * markup.count("<") > _MOST_TARGET_BYTES:
        return Rejected(position, "its address is too long to be repeated in so many links")
    budget_ns = min(max(len(markup), _LEAST_CHARACTERS), _MOST_CHARACTERS) * _NS_PER_CHARACTER
    if len(markup) > _MOST_CHARACTERS and markup.count("<") > _MOST_CHARACTERS // 2:
        return Rejected(position, _TOO_COSTLY)  # even the table of its tags would be too large
    written = estimate_cost(markup)
    is_deep = written.block_depth > settings.max_nesting
    parsing_ns = written.searching_ns + written.copying_ns
    if parsing_ns > budget_ns:
        return too_deep(position, settings) if is_deep else Rejected(position, _TOO_COSTLY)
    tree = HTMLTree.parse(markup)
    if not is_deep and parsing_ns + written.extraction_ns * _ELEMENTS_PER_TAG <= budget_ns:
        return tree

    # The page may be merely sloppy. Its tree is written out well nested, so that estimate is close.
    assert tree.document is not None
    parsed = estimate_cost(tree.document.html)
    if parsed.block_depth > settings.max_nesting:
        return too_deep(position, settings)
    if written.searching_ns + parsed.extraction_ns > budget_ns:
        return Rejected(position, _TOO_COSTLY)
    return tree
