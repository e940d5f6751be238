"""The title and links that a WAT record gives for a page."""

import json
from html import unescape

from corpusmill.corpus.document import Document, Kind, Record, Rejected, Skipped
from corpusmill.ingest.formats.dates import read_date
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.web.links import add_links
from corpusmill.ingest.web.page_text.anchors import Anchors
from corpusmill.ingest.web.robots import read_robots
from corpusmill.ingest.web.urls import normal_url


def fill_from_wat(page: Document, content: bytes, settings: InputSettings) -> Record:
    try:
        envelope = json.loads(content.decode(errors="replace"), strict=False).get("Envelope", {})
        response = envelope.get("Payload-Metadata", {}).get("HTTP-Response-Metadata", {})
        status = str(response.get("Response-Message", {}).get("Status", "200"))
        if "HTML-Metadata" not in response or status not in ("200", "203"):
            return Skipped(page.position, "metadata record")
        # The record's own date is when the WAT file was made.
        if captured := envelope.get("WARC-Header-Metadata", {}).get("WARC-Date"):
            page.date = read_date(captured, None)
        head = response["HTML-Metadata"].get("Head", {})
        page.kind, page.title = Kind.METADATA, " ".join(unescape(head.get("Title", "")).split())
        headers = response.get("Headers", {})
        rules = [value for name, value in headers.items() if name.lower() == "x-robots-tag"]
        metas = [meta for meta in head.get("Metas", ()) if meta.get("name", "").lower() == "robots"]
        rules += [meta.get("content", "") for meta in metas]
        robots = read_robots(map(str, rules))
        if robots.noindex and not settings.noindex_pages:
            page.kind, page.title = Kind.NOINDEX, ""
            return page
        links = [
            link
            for link in response["HTML-Metadata"].get("Links", ())
            if link.get("path", "A@/href").upper() in ("A@/HREF", "AREA@/HREF")
        ]
        anchors = Anchors(
            [link.get("url", link.get("href", "")) for link in links],
            [link.get("rel", "") for link in links],
            [unescape(link.get("text", "")) for link in links],
        )
        base = normal_url(head.get("Base", ""), page.id) or page.id
        add_links(page, anchors, base, robots.nofollow, settings)
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        return Rejected(page.position, f"not WAT metadata: {error}")
    return page
