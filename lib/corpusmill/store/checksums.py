"""Checksums of table files, and reads that hand out only bytes that match them.

A manifest holds the checksum of each whole file. A query reads little of a large file, so such a
file also has a list with the checksum of each block. Parquet's own page checksums would leave out
page headers and the footer.
"""

import logging
import os
from functools import lru_cache

import pyarrow as pa
import xxhash

from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile

BLOCK_BYTES = 1 << 14

_DIGEST_BYTES = 16
_READ_BYTES = 8 << 20
_WRONG_CHECKSUM = "its checksum is wrong"

log = logging.getLogger("corpusmill")


class DamagedFile(OSError):
    """A file is not as it was written."""


class Checksums:
    """The checksums of a stream of bytes, as a whole and block by block."""

    def __init__(self) -> None:
        self.size_bytes = 0
        self._whole, self._block = xxhash.xxh3_128(), xxhash.xxh3_128()
        self._digests: list[bytes] = []

    def update(self, data: bytes | pa.Buffer) -> None:
        rest = memoryview(data)
        self._whole.update(rest)
        while rest:
            taken = rest[: BLOCK_BYTES - self.size_bytes % BLOCK_BYTES]
            self._block.update(taken)
            self.size_bytes += len(taken)
            rest = rest[len(taken) :]
            if self.size_bytes % BLOCK_BYTES == 0:
                self._digests.append(self._block.digest())
                self._block.reset()

    @property
    def whole(self) -> str:
        return self._whole.hexdigest()

    @property
    def blocks(self) -> bytes:
        last = self._block.digest() if self.size_bytes % BLOCK_BYTES else b""
        return b"".join(self._digests) + last


def block_list_path(file: DataFile) -> str | None:
    """A file of one block needs no list. Lists lie apart, so that a table's folder is Parquet."""
    if file.size_bytes <= BLOCK_BYTES:
        return None
    return f"checksums/{os.path.basename(file.path).removesuffix('.parquet')}.xxh"


def stored_paths(file: DataFile) -> list[str]:
    """All that has to be kept, moved or copied with a file."""
    block_list = block_list_path(file)
    return [file.path, block_list] if block_list else [file.path]


def write_block_list(storage: Storage, file: DataFile, blocks: bytes) -> None:
    if path := block_list_path(file):
        with storage.write(path) as stream:
            stream.write(blocks + _seal(file, blocks))


def read_block_list(storage: Storage, file: DataFile) -> bytes | None:
    """The digests of the file's blocks, or None if their list is missing or damaged."""
    path = block_list_path(file)
    if path is None:
        return bytes.fromhex(file.checksum)
    content = storage.read(path) or b""
    blocks = content[:-_DIGEST_BYTES]
    return blocks if content[-_DIGEST_BYTES:] == _seal(file, blocks) else None


def _seal(file: DataFile, blocks: bytes) -> bytes:
    """It vouches for the list, and ties it to the checksum in the manifest."""
    return xxhash.xxh3_128_digest(file.checksum.encode() + blocks)


def check_whole(storage: Storage, file: DataFile) -> bytes:
    """Read all of a file against its checksum, and return the digests of its blocks."""
    checksums = Checksums()
    with storage.open(file.path) as source:
        if source.size() != file.size_bytes:
            raise DamagedFile(f"it has {source.size():,} bytes, not {file.size_bytes:,}")
        while chunk := source.read_buffer(min(_READ_BYTES, file.size_bytes)):
            checksums.update(chunk)
    if checksums.whole != file.checksum:
        raise DamagedFile(_WRONG_CHECKSUM)
    return checksums.blocks


@lru_cache(maxsize=256)
def _block_digests(storage: Storage, file: DataFile) -> bytes:
    if blocks := read_block_list(storage, file):
        return blocks
    blocks = check_whole(storage, file)
    log.warning(
        "%s/%s is missing or damaged, so %s had to be checked whole. %s",
        *(storage.location, block_list_path(file), file.path, storage.how_to_mend()),
    )
    return blocks


class CheckedFile:
    """A table file as Arrow reads it. Every block that a read touches is checked first."""

    closed = False

    def __init__(self, storage: Storage, file: DataFile, source: pa.NativeFile) -> None:
        self._source, self._size_bytes = source, file.size_bytes
        self._digests = _block_digests(storage, file)
        self._position = 0
        self._held_from, self._held = 0, memoryview(b"")

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        self._position = offset + (0, self._position, self._size_bytes)[whence]

    def tell(self) -> int:
        return self._position

    def read(self, size_bytes: int) -> memoryview:
        start = self._position
        stop = self._position = min(start + size_bytes, self._size_bytes)
        # Small column chunks follow one another within the blocks of the last read.
        if not self._held_from <= start <= stop <= self._held_from + len(self._held):
            self._hold(start, stop)
        return self._held[start - self._held_from : stop - self._held_from]

    def close(self) -> None:
        """The source belongs to the caller, who closes it."""

    def _hold(self, start: int, stop: int) -> None:
        first, end = start // BLOCK_BYTES, -(-stop // BLOCK_BYTES)
        offset = first * BLOCK_BYTES
        size_bytes = min(end * BLOCK_BYTES, self._size_bytes) - offset
        self._source.seek(offset)
        data = memoryview(self._source.read_buffer(size_bytes))
        blocks = [data[at : at + BLOCK_BYTES] for at in range(0, len(data), BLOCK_BYTES)]
        found = b"".join(map(xxhash.xxh3_128_digest, blocks))
        if found != self._digests[first * _DIGEST_BYTES : end * _DIGEST_BYTES]:
            raise DamagedFile(_WRONG_CHECKSUM)
        self._held_from, self._held = offset, data


def copy_file(source: Storage, target: Storage, file: DataFile) -> None:
    """With its checksums, into a scratch root."""
    for path in stored_paths(file):
        with source.open(path) as reading, target.write(path, durable=False) as written:
            written.upload(reading)
