"""Addresses that usually name one page, although no standard says so.

They differ in scheme, `www.`, a trailing slash, an index file, tracking and session parameters, or
the order of parameters.
"""

import re
from collections.abc import Callable
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_numpy
from corpusmill.ingest.web.urls import WEB_ADDRESS, normal_url, plain_url

_NOISE = (
    r"(?i:(?:utm_\w*|fbclid|gclid|gclsrc|dclid|gbraid|wbraid|msclkid|yclid|twclid|ttclid|igshid|"
    r"srsltid|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok|jsessionid|phpsessid|aspsessionid\w*|"
    r"sessionid|sessid|cfid|cftoken)=[^&;/?]*|sid=[0-9a-f]{32}\b)"
)
"""A parameter for tracking or for a session. A short `sid` is as often that of a story."""
_NOISY_PARAMETER, _NOISE_IN_PATH = re.compile(_NOISE), re.compile(f";{_NOISE}")
_INDEX_FILE = r"/(?i:(index|default)\.(s?html?|php|aspx?|jsp))"
_SCHEME_AND_WWW = r"^\w+://(?:[^/]*@)?(?:www\.)?"
_FOLDER_END = rf"(?:{_INDEX_FILE}|/)(\?|$)"
_PLAIN = r"^https?://([a-z0-9-]+\.)+[a-z]+(/|(/[\w~-][\w.~:,()-]*)+/?)$"
"""Most addresses, which neither `normal_url` nor `_without_noise` would change."""
_PLAIN_QUERY = re.compile(r"[\w.=&+-]*", re.ASCII)
_FLAWS = (
    rf"[?&;]{_NOISE}|[?&]$",
    rf"{_INDEX_FILE}(\?|$)",
    r"^(http|ftp):",
    r"^\w+://www\.",
    r"^[^?]*[^/?](\?|$)",
)
"""The worst first. The last is a path without the slash that servers redirect to."""
_FINAL_DOT_OF_HOST = re.compile(r"^(\w+://[^/]*?)\.(?=(:\d+)?/)")
_LENGTH_BITS = 20


def variant_keys(names: Column) -> pa.Array:
    """One string for all variants of an address, such as `example.org/tea`. Null for other ids."""
    stems = _stems(names, _without_noise)
    # Matching is several times as fast as replacing, and few addresses have such an end.
    ends_as_folder = pc.match_substring_regex(stems, _FOLDER_END).fill_null(False)
    cut = pc.replace_substring_regex(
        stems.filter(ends_as_folder), _FOLDER_END, r"\3", max_replacements=1
    )
    return pc.replace_with_mask(stems, ends_as_folder, cut) if len(cut) else stems


def from_host_on(names: Column) -> pa.Array:
    """Each address in its normal form, without scheme and `www.`. Null for other ids."""
    return _stems(names, _normal)


def hosts_in(stems: Column) -> Column:
    """The host, without its port, of what `from_host_on` gives."""
    return pc.replace_substring_regex(stems, r"(?s)(:\d+)?/.*", "", max_replacements=1)


def url_priority(urls: Column) -> Array:
    """A priority for each address: higher for fewer flaws, and among equals for a shorter one."""
    priorities = np.zeros(len(urls), np.int64)
    for flaw in _FLAWS:
        priorities = 2 * priorities + ~to_numpy(pc.match_substring_regex(urls, flaw))
    shortness = np.maximum((1 << _LENGTH_BITS) - 1 - to_numpy(pc.binary_length(urls)), 0)
    return priorities << _LENGTH_BITS | shortness


def _stems(names: Column, respell: Callable[[str], str | None]) -> pa.Array:
    """Only addresses that are not plain go through Python."""
    names = contiguous(names)
    urls = pc.if_else(pc.match_substring_regex(names, WEB_ADDRESS), names, None)
    odd = pc.invert(pc.match_substring_regex(urls, _PLAIN)).fill_null(False)
    if odd.true_count:
        respelled = pa.array(list(map(respell, urls.filter(odd).to_pylist())), pa.string())
        urls = pc.replace_with_mask(urls, odd, respelled)
    return pc.replace_substring_regex(urls, _SCHEME_AND_WWW, "", max_replacements=1)


def _normal(address: str) -> str | None:
    url = plain_url(address, "") or normal_url(address)
    return url and _FINAL_DOT_OF_HOST.sub(r"\1", url)


def _without_noise(address: str) -> str | None:
    url = _normal(address)
    if url is None:
        return None
    path, _, query = url.partition("?")
    kept = [each for each in query.split("&") if each and not _NOISY_PARAMETER.fullmatch(each)]
    # The order of the values of one parameter may well have a meaning.
    kept.sort(key=lambda parameter: parameter.partition("=")[0])
    if not _PLAIN_QUERY.fullmatch(query):
        kept = [quote(unquote(each, "latin-1"), "=+", "latin-1") for each in kept]
    query = "&".join(kept)
    path = _NOISE_IN_PATH.sub("", path)
    return f"{path}?{query}" if query else path
