"""Writing the records of WARC, WET and WAT files."""

import gzip
import json

DAY_1, DAY_2, DAY_3 = (f"2024-03-0{day}T12:00:00Z" for day in (1, 2, 3))
END = b"\r\n\r\n"


def header(kind, url, content_type, length, date=DAY_1):
    return (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {length}\r\n\r\n"
    ).encode()


def record(kind, url, content_type, block, date=DAY_1):
    return header(kind, url, content_type, len(block), date) + block + END


def response_head(url, length, content_type, status=200, location=None, date=DAY_1):
    """What precedes a body of this length. `END` must follow it."""
    moved = f"Location: {location}\r\n" if location else ""
    http = f"HTTP/1.1 {status} Status\r\nContent-Type: {content_type}\r\n{moved}\r\n".encode()
    kind = "application/http; msgtype=response"
    return header("response", url, kind, len(http) + length, date) + http


def response(url, body="", content_type="text/html", **options):
    body = body.encode() if isinstance(body, str) else body
    return response_head(url, len(body), content_type, **options) + body + END


def html(text, *links, head=""):
    """A link is an address, or the whole of an `a` element."""
    anchors = "".join(a if a.startswith("<") else f'<a href="{a}">link</a>' for a in links)
    return f"<html><head>{head}</head><body><p>{text}</p><nav>{anchors}</nav></body></html>"


def page(url, text, *links, head="", **options):
    return response(url, html(text, *links, head=head), **options)


def redirect(url, location, status=301, **options):
    return response(url, status=status, location=location, **options)


def revisit(url, date):
    return record("revisit", url, "application/http", b"HTTP/1.1 200 OK\r\n\r\n", date)


def wet(url, text, date=DAY_1):
    return record("conversion", url, "text/plain", text.encode(), date)


def wat(url, title, *links, date=DAY_1):
    anchors = [{"path": "A@/href", "url": link, "text": "link"} for link in links]
    metadata = {"HTML-Metadata": {"Head": {"Title": title}, "Links": anchors}}
    envelope = {
        "WARC-Header-Metadata": {"WARC-Date": date},
        "Payload-Metadata": {"HTTP-Response-Metadata": metadata},
    }
    block = json.dumps({"Envelope": envelope}).encode()
    return record("metadata", url, "application/json", block, DAY_3)


def gzipped(*records):
    """A gzip member for each record, as crawlers write them."""
    return b"".join(gzip.compress(record, 6, mtime=0) for record in records)
