"""Writing web archive records, tar and zip archives, as bytes."""

import gzip
import io
import json
import tarfile
import zipfile

DATE = "2024-03-15T12:00:00Z"


def record(kind, url, block, content_type, date=DATE):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {date}\r\n"
        f"Content-Type: {content_type}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def response(url, body=b"", status=200, date=DATE, kind="response", **headers):
    """Headers are spelled as keywords: `content_encoding="br"`."""
    headers = {"content_type": "text/html", **headers}
    lines = [f"{name.replace('_', '-').title()}: {value}\r\n" for name, value in headers.items()]
    head = f"HTTP/1.1 {status} Reason\r\n{''.join(lines)}\r\n".encode()
    block = head + (body.encode() if isinstance(body, str) else body)
    return record(kind, url, block, "application/http; msgtype=response", date)


def wet(url, text, date=DATE):
    return record("conversion", url, text.encode(), "text/plain", date)


def wat(url, title, links, date=DATE):
    """`links` are pairs of href and anchor text. The record itself is dated later than `date`."""
    anchors = [{"path": "A@/href", "url": href, "text": text} for href, text in links]
    page = {"HTML-Metadata": {"Head": {"Title": title}, "Links": anchors}}
    envelope = {
        "WARC-Header-Metadata": {"WARC-Date": date},
        "Payload-Metadata": {"HTTP-Response-Metadata": page},
    }
    block = json.dumps({"Envelope": envelope}).encode()
    return record("metadata", url, block, "application/json", "2030-01-01T00:00:00Z")


def gzip_members(records):
    return [gzip.compress(each, mtime=0) for each in records]


def tar(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
