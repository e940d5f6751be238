"""What a page declares about itself: its subject, and what kind of page it is."""

import re
from typing import Any, NamedTuple

_KINDS = (
    {"Article", "NewsArticle", "BlogPosting"},
    {"Product"},
    {"DiscussionForumPosting", "QAPage"},
    {"CollectionPage", "ItemList"},
)
"""Types of schema.org. Replies are content in a discussion, and not below an article."""
_JSON_TYPE = re.compile(r'@type"\s*:[\s\[]*"(\w+)')
_SELECTOR = 'meta[content],script[type="application/ld+json"],[itemtype]'
_MOST_ELEMENTS, _SUBJECT_CHARACTERS = 200, 300


class Declared(NamedTuple):
    subject: str = ""
    """Its title and description."""
    kinds: tuple[bool, ...] = (False,) * (len(_KINDS) + 3)


def read_declared(tree: Any) -> Declared:
    metas, types = dict[str, str](), set[str]()
    for element in tree.document.query_selector_all(_SELECTOR)[:_MOST_ELEMENTS]:
        if element.tag == "meta":
            name = element.getattr("property") or element.getattr("name") or ""
            metas.setdefault(name.lower(), element.getattr("content") or "")
        elif element.tag == "script":
            types.update(_JSON_TYPE.findall(element.text))
        else:
            types.add(element["itemtype"].rpartition("/")[2])
    open_graph = metas.get("og:type", "").lower()
    kinds = [open_graph == "article", "product" in open_graph, "article:published_time" in metas]
    kinds += [bool(types & names) for names in _KINDS]
    parts = (tree.title or "", metas.get("description", ""))
    return Declared(" ".join(part[:_SUBJECT_CHARACTERS] for part in parts), tuple(kinds))
