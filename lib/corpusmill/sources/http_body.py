"""Undoing the transfer and content encodings of an archived HTTP body.

Crawlers often store a body decoded and leave its headers as they were, so each encoding is undone
only if the bytes show it.
"""

import io
import re
import zlib
from contextlib import suppress

import brotli
from resiliparse.parse.http import iterate_http_chunks

from corpusmill.sources.compression import DAMAGE, Expansion, is_compressed

_CHUNK_SIZE_LINE = re.compile(rb"[0-9a-fA-F]{1,8}[ \t]*(;[^\r\n]*)?\r\n")
_COMPRESSIONS = re.compile("br|deflate|gzip|zstd|compress")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")


def decode_body(body: bytes, transfer: str, content: str, limit_bytes: int) -> bytes:
    """At most a little over `limit_bytes`. A body that the crawler cut short gives what it has."""
    if "chunked" in transfer.lower() and _CHUNK_SIZE_LINE.match(body):
        chunks: list[bytes] = []
        with suppress(OSError, ValueError):
            chunks.extend(iterate_http_chunks(io.BytesIO(body)))
        body = b"".join(chunks) or body
    stored = io.BufferedReader(io.BytesIO(body))
    if is_compressed(stored):
        return _decompressed(Expansion(limit_bytes, 2).decompressed(stored), limit_bytes)
    content = content.lower()
    if "br" in content:
        with suppress(brotli.error):
            if plain := brotli.Decompressor().process(body, output_buffer_limit=limit_bytes + 1):
                return plain
    elif "deflate" in content:
        for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it wrapped or bare
            with suppress(zlib.error):
                if plain := zlib.decompressobj(window_bits).decompress(body, limit_bytes + 1):
                    return plain
    if _COMPRESSIONS.search(content) and _CONTROL_BYTE.search(body, 0, 256):
        raise OSError(f"it is neither text nor {content}")
    return body


def _decompressed(stream: io.BufferedIOBase, limit_bytes: int) -> bytes:
    """Some servers send a line end or a footer after the compressed data."""
    decoded = bytearray()
    try:
        while len(decoded) <= limit_bytes and (chunk := stream.read1(1 << 20)):
            decoded += chunk
    except DAMAGE:
        if not decoded:
            raise
    return bytes(decoded)
