"""From the anchors of a page to its links. A page has hundreds, so each step takes them all."""

from functools import partial
from itertools import compress, repeat

from corpusmill.corpus.document import Document, Link
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.page_text.anchors import Anchors
from corpusmill.ingest.web.urls import NO_PAGE, name_of, normal_urls

NOFOLLOW = "links dropped as nofollow"

_ANCHOR_CHARACTERS = 1000
_as_link = partial(tuple.__new__, Link)
"""As `Link._make`, without a call in Python."""


def add_links(
    page: Document, anchors: Anchors, base: str, nofollow: bool, settings: InputSettings
) -> list[str | None]:
    """Set the page's links and remarks. Returns each link's href, or None if that is its target."""
    hrefs, texts = anchors.hrefs, anchors.texts
    if not settings.nofollow_links and (nofollow or any(anchors.rels)):
        is_followed = [
            not (nofollow or (rel and "nofollow" in rel.lower())) for rel in anchors.rels
        ]
        hrefs, texts = list(compress(hrefs, is_followed)), list(compress(texts, is_followed))
    hrefs = [href.partition("#")[0] for href in hrefs]
    distinct = dict.fromkeys(hrefs)
    names = (url and name_of(url, settings.strip_extension) for url in normal_urls(distinct, base))
    target_of = dict(zip(distinct, names, strict=True))
    targets = list(map(target_of.__getitem__, hrefs))
    texts = [" ".join(text[:_ANCHOR_CHARACTERS].split()) for text in texts]
    page.links = list(map(_as_link, compress(zip(targets, repeat(""), texts), targets)))
    unfollowed, malformed = len(anchors.hrefs) - len(hrefs), len(hrefs) - len(page.links)
    page.remarks = [NOFOLLOW] * unfollowed + [NO_PAGE] * malformed
    pairs = zip(hrefs, targets, strict=True)
    return [None if href == target else href for href, target in pairs if target]
