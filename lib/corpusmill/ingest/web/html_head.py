"""What a page says about itself, outside its text."""

import re
from typing import Any

from resiliparse.parse.html import TEXT

_SELECTOR = (
    'meta[content],base[href],link[rel~=canonical i][href],script[type="application/ld+json"],'
    "[itemtype]:not(meta):not(base):not(link)"
)
_JSON_TYPE = re.compile(r'@type"\s*:[\s\[]*"(\w+)')
_IMMEDIATE_REFRESH = re.compile(r"(?is)\s*0+(?:\.\d*)?\s*[;,\s]\s*(?:url\s*=)?(.+)")
_RUBY_MARKUP = re.compile(r"(?i)<r[tp]>[^<]*(?=</?r(?:[tpb]|uby)>)|</?ruby>|</r[tpb]>|<rb>")
"""The parser takes tags in a `title` for text."""


class Head:
    """From the `title`, `meta`, `base` and `link` elements of a tree. References are as written."""

    def __init__(self, tree: Any) -> None:
        self.title = " ".join(_RUBY_MARKUP.sub("", tree.title or "").split())
        self.metas: dict[str, str] = {}
        self.robots: list[str] = []
        self.base: str | None = None
        self.canonical: str | None = None
        self.refresh: str | None = None
        """Where the page sends a browser at once."""
        self.types: set[str] = set()
        """The types of schema.org that it uses, in JSON-LD or as microdata."""
        # The slice is taken in one pass. Iterating the library's list runs the query at each step.
        for element in tree.document.query_selector_all(_SELECTOR)[:]:
            if element.tag == "meta":
                self._take_meta(element)
            elif element.tag == "base":
                self.base = self.base or element["href"]
            elif element.tag == "link":
                self.canonical = self.canonical or element["href"]
            elif element.tag == "script":
                # Only its own text, since in SVG one script can hold another.
                if (content := element.first_child) is not None and content.type == TEXT:
                    self.types.update(_JSON_TYPE.findall(content.text))
            else:
                self.types.add(element["itemtype"].rpartition("/")[2])

    def _take_meta(self, meta: Any) -> None:
        name = (meta.getattr("name") or meta.getattr("property") or "").strip().lower()
        self.metas.setdefault(name, meta["content"])
        header = meta.getattr("http-equiv", "").strip().lower()
        if name == "robots" or header == "x-robots-tag":
            self.robots.append(meta["content"])
        # Within noscript, it is a page's way out for the few browsers that cannot show it.
        elif header == "refresh" and meta.parent.tag != "noscript":
            at_once = _IMMEDIATE_REFRESH.match(meta["content"])
            self.refresh = self.refresh or (at_once[1].strip().strip("'\"") if at_once else None)
