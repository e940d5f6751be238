"""Which format a file has, and which files beside a corpus are no part of it."""

import re
from collections.abc import Callable, Collection, Iterable
from mimetypes import types_map

import webencodings

from corpusmill.corpus.document import Record
from corpusmill.ingest.formats.fields import Textless
from corpusmill.ingest.formats.format import formats

ARCHIVES = ("tar", "zip")
DATA_FORMATS = ("json", "jsonl", "csv", "tsv", "parquet", "arrow")
HEAD_BYTES = 4096
SAMPLE_RECORDS = 100

_NEVER_CORPUS = ("image/", "audio/", "video/", "font/", "text/css", "text/x-", "application/pdf")
_PROLOGUE = rb"\s*(?:<[?!][^>]*>\s*)*"
_BY_START = {
    name: re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for name, pattern in {
        "warc": rb"\s*WARC/\d|filedesc://",
        "parquet": rb"(?-i:PAR1)",
        "arrow": rb"(?-i:ARROW1)\0\0",
        "tar": rb".{257}ustar[\0 ][0 ]",
        "mediawiki": _PROLOGUE + rb"<mediawiki\b",
        "trec": _PROLOGUE + rb"(?:<\w+>\s*)?<DOC(?:\s[^<>]*)?>.*<(?:DOCNO|TEXT)>",
        "smart": rb"\s*\.I[ \t]+\S+\s*[\r\n]\.[A-Z]\s",
        "html": rb"\s*(?:<\?[^>]*>\s*|<!--.*?-->\s*)*+<(?:!doctype html|html)\b",
        "jsonl": rb'\s*\{[ \t]*"[^\n]*(?:\}[ \t\r]*(?:\n|$)|$)',
        "json": rb'\s*(?:\[\s*\{|\{\s*")',
    }.items()
}

LITTER = re.compile(
    r"(^|/)(\.|__MACOSX/|_(temporary|tmp|logs|spark_metadata|impala_insert_staging)/|__magic[^/]*/|"
    r"_(SUCCESS|(common_)?metadata|(committed|started)_\w+)$)|_\$folder\$$|\._COPYING_$"
)
"""What editors, archivers, Hadoop and Spark leave beside data. `_index.html` is data."""

NOTES = re.compile(
    r"(^|/)((readme|licen[cs]e)(\.\w+)?|dataset_(infos?|dict)\.json)$", re.IGNORECASE
)
COMPANIONS = re.compile(
    r"(^|/)(qrels?/|[^/]*qrel[^/]*$|(topics|queries)([._-][^/]*)?$|[^/]*\.qry(\.\w+)?$)|"
    + NOTES.pattern,
    re.IGNORECASE,
)
"""The queries, judgments and notes that come with a collection."""

SITE_NOTICE = re.compile(r"(^|/)(robots|humans|(app-)?ads|security|sitemap)\.txt$", re.IGNORECASE)
EDGE_NAME = re.compile(r"(links|edges)\.(tsv|csv|txt)", re.IGNORECASE)

_WACZ_ARCHIVE = re.compile(r"(.*/|)(?:archive/[^/]+\.warc(?:\.\w+)?|[^/]+\.wacz)")
_WACZ_METADATA = re.compile(r"(.*/|)(?:datapackage(?:-digest)?\.json|(?:pages|indexes|logs)/[^/]+)")


def holds_no_text(first_records: Iterable[Record]) -> bool:
    """Beside the pages of a saved site, such a file is data for its scripts."""
    return all(isinstance(record, Textless) for record in first_records)


def wacz_metadata(names: Collection[str]) -> set[str]:
    """Which of these paths are the page lists, indexes and logs of a WACZ, zipped or unpacked."""
    packages = {n.removesuffix("datapackage.json") for n in names if n.endswith("datapackage.json")}
    if not packages:
        return set()
    packages &= {found[1] for found in map(_WACZ_ARCHIVE.fullmatch, names) if found}
    matches = map(_WACZ_METADATA.fullmatch, names)
    return {found[0] for found in matches if found and found[1] in packages}


def extension_of(name: str) -> str:
    return name.rpartition("/")[2].lower().rpartition(".")[2]


def is_media_or_code(name: str) -> bool:
    extension = extension_of(name)
    return extension == "js" or types_map.get(f".{extension}", "").startswith(_NEVER_CORPUS)


def format_by_extension(extension: str) -> str | None:
    """Empty if such a file is no corpus, and None if its first bytes must tell."""
    for format in formats().values():
        if extension in format.extensions:
            return format.name
    return "" if is_media_or_code(f".{extension}") else None


def detect_format(name: str, head: Callable[[], bytes]) -> str:
    """Name the format by the extension, or else by the first bytes. Empty if neither tells."""
    extension = extension_of(name)
    if (format := format_by_extension(extension)) is not None:
        return format
    return format_by_start(head()[:HEAD_BYTES]) or ("json" if extension == "json" else "")


def format_by_start(start: bytes) -> str:
    if start.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")):
        start = webencodings.decode(start, "utf-8")[0].encode()
    return next((format for format, pattern in _BY_START.items() if pattern.match(start)), "")
