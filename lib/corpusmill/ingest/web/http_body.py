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

from corpusmill.ingest.files.compression import DAMAGE, Expansion, is_compressed

_CHUNK_SIZE_LINE = re.compile(rb"[0-9a-fA-F]{1,8}[ \t]*(;[^\r\n]*)?\r\n")
_LAST_CHUNK = re.compile(rb"\n0+[ \t]*(;[^\r\n]*)?(\r\n|\Z)")
_TRAILER_BYTES = 4096
_LENGTH = re.compile("[0-9]{1,18}")
_COMPRESSIONS = re.compile("br|deflate|gzip|zstd|compress")
_CONTROL_BYTE = re.compile(rb"[\x01-\x08\x0e-\x1a]")


def decode_body(body: bytes, transfer: str, content: str, limit_bytes: int) -> tuple[bytes, bool]:
    """Return the body, up to a little over `limit_bytes`, and whether its encodings are complete.

    A body that the crawler cut short gives what it has.
    """
    is_whole = True
    if "chunked" in transfer.lower() and _CHUNK_SIZE_LINE.match(body):
        is_whole = bool(_LAST_CHUNK.search(body, max(len(body) - _TRAILER_BYTES, 0)))
        chunks: list[bytes] = []
        with suppress(OSError, ValueError):
            chunks.extend(iterate_http_chunks(io.BytesIO(body)))
        body = b"".join(chunks) or body
    plain, has_ended = _decompressed(body, content.lower(), limit_bytes)
    return plain, is_whole and has_ended


def is_cut_short(body: bytes, length: str, transfer: str, content: str) -> bool:
    """Compare with Content-Length, unless the body was encoded: it may be stored decoded."""
    is_encoded = "chunked" in transfer.lower() or _COMPRESSIONS.search(content.lower())
    return not is_encoded and bool(_LENGTH.fullmatch(length)) and len(body) < int(length)


def _decompressed(body: bytes, content: str, limit_bytes: int) -> tuple[bytes, bool]:
    stored = io.BufferedReader(io.BytesIO(body))
    if is_compressed(stored):
        return _read_all(Expansion(limit_bytes, 2).decompressed(stored), limit_bytes)
    if "br" in content:
        with suppress(brotli.error):
            decoder = brotli.Decompressor()
            if plain := decoder.process(body, output_buffer_limit=limit_bytes + 1):
                return plain, decoder.is_finished()
    elif "deflate" in content:
        for window_bits in (zlib.MAX_WBITS, -zlib.MAX_WBITS):  # servers send it wrapped or bare
            with suppress(zlib.error):
                inflater = zlib.decompressobj(window_bits)
                if plain := inflater.decompress(body, limit_bytes + 1):
                    return plain, inflater.eof
    if _COMPRESSIONS.search(content) and _CONTROL_BYTE.search(body, 0, 256):
        raise OSError(f"it is neither text nor {content}")
    return body, True


def _read_all(stream: io.BufferedIOBase, limit_bytes: int) -> tuple[bytes, bool]:
    """Some servers send a line end or a footer after the compressed data."""
    decoded = bytearray()
    try:
        while len(decoded) <= limit_bytes and (chunk := stream.read1(1 << 20)):
            decoded += chunk
    except DAMAGE as error:
        if not decoded:
            raise
        return bytes(decoded), not isinstance(error, EOFError)
    return bytes(decoded), True
