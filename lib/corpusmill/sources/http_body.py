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

from corpusmill.sources.compression import Expansion

_CHUNK_SIZE_LINE = re.compile(rb"[0-9a-fA-F]{1,8}[ \t]*(;[^\r\n]*)?\r\n")


def decode_body(body: bytes, transfer: str, content: str, limit_bytes: int) -> bytes:
    """At most a little over `limit_bytes`. A body that the crawler cut short gives what it has."""
    if "chunked" in transfer.lower() and _CHUNK_SIZE_LINE.match(body):
        chunks: list[bytes] = []
        with suppress(OSError, ValueError):
            chunks.extend(iterate_http_chunks(io.BytesIO(body)))
        body = b"".join(chunks) or body
    content = content.lower()
    if "br" in content:
        with suppress(brotli.error):
            return brotli.Decompressor().process(body, output_buffer_limit=limit_bytes + 1) or body
    elif "deflate" in content:
        for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it wrapped or bare
            with suppress(zlib.error):
                return zlib.decompressobj(window_bits).decompress(body, limit_bytes + 1) or body
    elif "gzip" in content or "zstd" in content:
        stream = Expansion(limit_bytes, 2).decompressed(io.BufferedReader(io.BytesIO(body)))
        decoded = bytearray()
        with suppress(EOFError):
            while len(decoded) <= limit_bytes and (chunk := stream.read1(1 << 20)):
                decoded += chunk
        return bytes(decoded)
    return body
