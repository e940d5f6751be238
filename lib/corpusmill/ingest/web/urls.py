"""One spelling for each address, and the target that a link names."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import join_url

from corpusmill.corpus.document import Link

NO_PAGE = "links dropped as malformed or not to a page (such as javascript: or mailto:)"

WEB_ADDRESS = r"^(?i:https?|ftp)://"
_OTHER_SCHEME = r"^(javascript|mailto|tel):"
NOT_AN_ID = f"{WEB_ADDRESS}|{_OTHER_SCHEME}"
ADDRESS_OR_PATH = rf"{WEB_ADDRESS}|^(\.{{0,2}}/|[#?])|\.(?i:x?html?|php|aspx?|md|txt)([#?].*)?$"
"""What is written as a URL or a path, rather than as an id."""

_WEB_ADDRESS = re.compile(WEB_ADDRESS)
_ADDRESS_OR_PATH = re.compile(ADDRESS_OR_PATH)
_NOT_A_PAGE = re.compile(_OTHER_SCHEME)
_PLAIN_END = r"(?:/[\w~-][\w.~:,()-]*+)*+/?(?:\?[\w=&.-]++)?"
_PLAIN = re.compile(rf"(https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++)?(?=/){_PLAIN_END}", re.ASCII)
_PLAIN_RELATIVE = re.compile(rf"((?:\.\.?/)*+)([\w~-][\w.~,()-]*+{_PLAIN_END})", re.ASCII)
"""The steps to a folder, and a path from there."""
_ESCAPE = re.compile(
    "%(?:[a-f][0-9a-fA-F]|[0-9A-F][a-f]|2[DE]|3[0-9]|[46][1-9A-F]|[57][0-9A]|5F|7E)"
)
"""Those that change: in lower case, or of an unreserved character."""
_STRAY_PERCENT = re.compile("%(?![0-9a-fA-F]{2})")
_FOLDER = "http://folder.invalid/"
"""Stands for the input folder, so that paths in it resolve as URLs do. It is never stored."""


def is_web_address(text: str) -> bool:
    return bool(_WEB_ADDRESS.match(text))


def normal_url(reference: str, base: str = _FOLDER) -> str | None:
    """The URL as WHATWG spells it, with escapes as RFC 3986 does, and without its fragment.

    None unless it leads to a page.
    """
    try:
        url = join_url(base, reference).partition("#")[0]
    except ValueError:
        return None
    return _normal_escapes(url) if url.startswith(("http://", "https://", "ftp://")) else None


def _normal_escapes(url: str) -> str:
    """Unreserved characters stand for themselves, and other escapes are in upper case."""
    if "%" not in url or _STRAY_PERCENT.search(url):  # decoding could complete a stray one
        return url
    return _ESCAPE.sub(lambda escape: quote(bytes.fromhex(escape[0][1:]), safe=""), url)


def plain_url(reference: str, origin: str) -> str | None:
    """What `normal_url` gives, for the most common links, which are in normal form already."""
    match = _PLAIN.fullmatch(reference)
    return match and (reference if match[1] else origin + reference)


def normal_urls(references: Iterable[str], base: str) -> Iterator[str | None]:
    """`normal_url` of each. Most need no parser, or only for the folder that they start from."""
    origin, folders = "/".join(base.split("/", 3)[:3]), dict[str, str | None]()
    for reference in references:
        if match := _PLAIN_RELATIVE.fullmatch(reference):
            steps, path = match.groups()
            if steps not in folders:
                folders[steps] = _folder(steps, base)
            folder = folders[steps]
            yield folder and folder + path
        else:
            yield plain_url(reference or base, origin) or normal_url(reference, base)


def _folder(steps: str, base: str) -> str | None:
    """Where steps such as `../../` lead."""
    if not (match := _PLAIN.fullmatch(base)) or not match[1]:
        return normal_url(steps or "./", base)
    scheme, _, host, *folders, _ = base.split("/")
    kept = folders[: max(len(folders) - steps.count(".."), 0)]
    return "/".join([scheme, "", host, *kept, ""])


def targets_of(references: Collection[str], base: str, strip_extension: bool) -> dict[str, str]:
    """The name of each reference's target, which is empty unless that is a page."""
    names = [
        name_of(url, strip_extension) if url and url.startswith(_FOLDER) else url or ""
        for url in normal_urls(references, base)
    ]
    return dict(zip(references, names, strict=True))


def folder_url(path: str) -> str:
    return _FOLDER + quote(path.lstrip("/"), errors="replace")


def name_of(url: str, strip_extension: bool) -> str:
    """A URL as it stands, or the id of the file that it names in the input folder."""
    if not url.startswith(_FOLDER):
        return url
    path = unquote(url.removeprefix(_FOLDER).partition("?")[0])
    path += "index.html" if path.endswith("/") or not path else ""
    return posixpath.splitext(path)[0] if strip_extension else path


@lru_cache(maxsize=1 << 14)
def _absolute(target: str) -> str | None:
    return normal_url(target)


def record_link(target: str, anchor: str, record_id: str, url: str | None) -> Link | None:
    """A link of a record with fields, whose target may be an id, a URL or a relative path."""
    if _NOT_A_PAGE.match(target):
        return None
    if is_web_address(target):
        fallback = _absolute(target)
        if fallback is None:
            return None
    elif url is not None:
        fallback = normal_url(target, url)
    elif _ADDRESS_OR_PATH.search(target):
        fallback = normal_url(target, folder_url(record_id))
        fallback = fallback and name_of(fallback, strip_extension=False)
    else:
        fallback = None
    return Link(target, fallback if fallback and fallback != target else "", anchor)
