"""The host of a URL, its registered domain, and the reversed spelling that both are sorted by."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc
from ada_url import parse_url
from publicsuffixlist import PublicSuffixList

from corpusmill.arrays import Column, contiguous

_ORIGIN = r"^\s*(?P<origin>(?i:https?|ftp)://[/\\]*[^/\\?#]*)"
_IP_ADDRESS = re.compile(r"[0-9.]+|\[.*\]")


def host_of(url: str) -> str | None:
    """Return the host as WHATWG spells it, without a final dot; None if the URL is malformed."""
    try:
        return parse_url(url, ("hostname",))["hostname"].rstrip(".") or None
    except ValueError:
        return None


def reversed_host(url: str) -> str | None:
    origin = re.match(_ORIGIN, url)
    host = host_of(origin["origin"]) if origin else None
    return reverse(host) if host else None


def reversed_document_host(id: str, url: str | None) -> str | None:
    """The host in a document's id, or else in its URL."""
    return reversed_host(id) or reversed_host(url or "")


def reversed_hosts(urls: Column) -> pa.Array:
    """The reversed host of each URL, or null. Each distinct origin is parsed once."""
    origins = pc.struct_field(pc.extract_regex(contiguous(urls), _ORIGIN), "origin")
    distinct = origins.dictionary_encode()
    names = pa.array(list(map(reversed_host, distinct.dictionary.to_pylist())), pa.string())
    return names.take(distinct.indices)


def document_hosts(ids: Column, urls: Column) -> pa.Array:
    """The host in each document's id, or else in its URL, as it is usually spelled."""
    hosts = pc.coalesce(reversed_hosts(ids), reversed_hosts(urls)).dictionary_encode()
    names = pa.array(list(map(reverse, hosts.dictionary.to_pylist())), pa.string())
    return names.take(hosts.indices)


def domain_of(host: str) -> str:
    """The registered domain. An IP address, or a public suffix such as `co.uk`, is its own."""
    if _IP_ADDRESS.fullmatch(host):
        return host
    return _suffixes().privatesuffix(host) or host


def reverse(name: str) -> str:
    """Reverse the labels of a name. An IP address already has its most significant part first."""
    return name if _IP_ADDRESS.fullmatch(name) else ".".join(name.split(".")[::-1])


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(only_icann=True)
