"""Wiki markup as plain text, with its headings and its links to articles."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from html import unescape

import mwparserfromhell
from mwparserfromhell.definitions import is_single
from mwparserfromhell.nodes import ExternalLink, Heading, HTMLEntity, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from corpusmill.corpus.document import Link
from corpusmill.ingest.formats.wiki_templates import template_text

_NAMES_EVERYWHERE = {"file", "image", "media", "category", "template", "help", "special", "user"}
_SISTER_PROJECT = re.compile(r"[a-z]{1,3}(-[a-z]+)*|simple|wikt|wik[it]\w+|commons|meta|species")
_TAG = re.compile(r"<(/?)([A-Za-z]\w*+)[^<>]*+(?<!/)>")
_SILENT_TAGS = {"ref", "references", "gallery", "math", "chem", "timeline", "imagemap", "score"}
_BLOCK_TAGS = {"table", "tr", "td", "th", "li", "dt", "dd", "br", "p", "div", "blockquote", "hr"}


@dataclass
class Site:
    """What a dump's header says about its titles."""

    base: str = ""
    capitalises: bool = True
    namespaces: set[str] = field(default_factory=_NAMES_EVERYWHERE.copy)

    def article(self, target: str) -> str | None:
        """The title that a link names, or None if that is no article of this wiki."""
        title = " ".join(unescape(target).partition("#")[0].replace("_", " ").split()).lstrip(": ")
        prefix, colon, _ = title.partition(":")
        if colon and (
            prefix.strip().lower() in self.namespaces or _SISTER_PROJECT.fullmatch(prefix)
        ):
            return None
        first = title[:1].upper() if self.capitalises and len(title[:1].upper()) == 1 else title[:1]
        return first + title[1:] or None


def redirect_target(source: str) -> str | None:
    """Older dumps do not mark redirects outside the text."""
    match = re.match(r"\s*#REDIRECT\s*:?\s*\[\[([^]|]+)", source, re.IGNORECASE)
    return match[1] if match else None


def unclosed(source: str) -> int:
    """Count unclosed brackets or tags. The parser seeks the end of each, in quadratic time."""
    pairs = (("{", "}"), ("[", "]"), ("<", ">"))
    tags = Counter[str]()
    for slash, name in _TAG.findall(source):
        tags[name.lower()] += -1 if slash else 1
    return max(
        *(source.count(start) - source.count(end) for start, end in pairs),
        sum(count for name, count in tags.items() if count > 0 and not is_single(name)),
    )


def render(source: str, site: Site) -> tuple[str, str, list[Link]]:
    """Text, headings and links. References and most templates give their links, but no text."""
    code = mwparserfromhell.parse(source, skip_style_tags=True)
    links = [
        Link(title, "", " ".join(_plain(link.text or link.title, site).split()))
        for link in code.filter_wikilinks()
        if (title := site.article(str(link.title)))
    ]
    headings = (_plain(heading.title, site).strip() for heading in code.filter_headings())
    text = re.sub(r"\n\s*\n\s*", "\n\n", re.sub(r"__[A-Z]+__", "", _plain(code, site)))
    return text.strip(), "\n\n".join(headings), links


def _plain(code: Wikicode, site: Site) -> str:
    chunks = []
    for node in code.nodes:
        if isinstance(node, Text):
            chunks.append(re.sub(r"'{2,}", "", node.value))
        elif isinstance(node, HTMLEntity):
            chunks.append(node.normalize())
        elif isinstance(node, Template):
            chunks.append(template_text(node, partial(_plain, site=site)))
        elif isinstance(node, Heading):
            chunks.append(f"\n\n{_plain(node.title, site).strip()}\n\n")
        elif isinstance(node, ExternalLink) and node.title:
            chunks.append(_plain(node.title, site))
        elif isinstance(node, Wikilink) and _is_shown(node, site):
            chunks.append(_plain(node.text or node.title, site).lstrip(":"))
        elif isinstance(node, Tag) and (name := str(node.tag).lower()) not in _SILENT_TAGS:
            inner = _plain(node.contents, site) if node.contents else ""
            chunks.append(f"\n\n{inner}\n\n" if name in _BLOCK_TAGS else inner)
    return "".join(chunks)


def _is_shown(link: Wikilink, site: Site) -> bool:
    """Files, categories and other languages stand outside the running text."""
    target = str(link.title).strip()
    if target.startswith((":", "#")) or site.article(target):
        return True
    return bool(link.text) and target.partition(":")[0].strip().lower() not in site.namespaces
