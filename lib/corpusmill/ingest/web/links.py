"""From the anchors of a page to its links. A page has hundreds, so each step takes them all."""

from itertools import compress

from corpusmill.corpus.document import Document
from corpusmill.ingest.link_columns import LinkColumns
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.page_text.anchors import Anchors
from corpusmill.ingest.web.urls import NO_PAGE, targets_of

NOFOLLOW = "links dropped as nofollow"

_ANCHOR_CHARACTERS = 1000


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
    unfollowed = len(anchors.hrefs) - len(hrefs)
    hrefs = [href.partition("#")[0] for href in hrefs]
    target_of = targets_of(dict.fromkeys(hrefs), base, settings.strip_extension)
    targets = list(map(target_of.__getitem__, hrefs))
    if malformed := targets.count(""):
        hrefs, texts, targets = [list(compress(each, targets)) for each in (hrefs, texts, targets)]
    texts = [" ".join(text[:_ANCHOR_CHARACTERS].split()) for text in texts]
    page.links = LinkColumns(targets, [""] * len(targets), texts)
    page.remarks = [NOFOLLOW] * unfollowed + [NO_PAGE] * malformed
    return [None if href == target else href for href, target in zip(hrefs, targets, strict=True)]
