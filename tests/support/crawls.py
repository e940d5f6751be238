"""Writing the records of WARC, WET and WAT files."""

import gzip
import hashlib
import json

DAY_1, DAY_2, DAY_3 = (f"2024-03-0{day}T12:00:00Z" for day in (1, 2, 3))
END = b"\r\n\r\n"


def _lines(headers):
    return "".join(f"{name}: {value}\r\n" for name, value in dict(headers).items() if value)


def record_id(url, date):
    return f"<urn:test:{hashlib.md5(f'{url} {date}'.encode()).hexdigest()}>"


def header(kind, url, content_type, length, date=DAY_1, warc=()):
    own = {"WARC-Type": kind, "WARC-Target-URI": url, "WARC-Date": date}
    own |= {"WARC-Record-ID": record_id(url, date), **dict(warc), "Content-Type": content_type}
    return f"WARC/1.0\r\n{_lines(own)}Content-Length: {length}\r\n\r\n".encode()


def record(kind, url, content_type, block, date=DAY_1, warc=()):
    return header(kind, url, content_type, len(block), date, warc) + block + END


def response_head(
    url, length, content_type, status=200, location=None, date=DAY_1, http=(), warc=()
):
    """What precedes a body of this length. `END` must follow it."""
    headers = _lines({"Content-Type": content_type, "Location": location, **dict(http)})
    head = f"HTTP/1.1 {status} Status\r\n{headers}\r\n".encode()
    kind = "application/http; msgtype=response"
    return header("response", url, kind, len(head) + length, date, warc) + head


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


def revisit(url, date, body=None, record_of=None, fetch=None, status=200):
    """It names its original by the digest of `body`, or by one of two pairs of URL and date."""
    profile = "identical-payload-digest" if body else "server-not-modified"
    warc = {
        "WARC-Profile": f"http://netpreserve.org/warc/1.1/revisit/{profile}",
        "WARC-Payload-Digest": body and f"sha1:{hashlib.sha1(body.encode()).hexdigest()}",
        "WARC-Refers-To": record_of and record_id(*record_of),
        "WARC-Refers-To-Target-URI": fetch and fetch[0],
        "WARC-Refers-To-Date": fetch and fetch[1],
    }
    block = f"HTTP/1.1 {status} Status\r\n\r\n".encode()
    return record("revisit", url, "application/http", block, date, warc)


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
