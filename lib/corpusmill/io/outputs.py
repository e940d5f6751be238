"""Files that a user asks for. Each appears whole, where it was meant to go, or the call fails."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.io.locations import OBJECT_STORES, absolute, bucket_and_key, locate

_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}


@contextmanager
def failures_of_writing(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error).partition("\n")[0]
        raise CorpusmillError(f"cannot write {location}: {cause}") from None


def existing_bytes(location: str, endpoint: str | None) -> int:
    """The size of what an output would replace. Anything but a file is refused."""
    target = absolute(location)
    if "://" in target and not target.startswith(OBJECT_STORES):
        raise InputError(f"{location}: an output goes to a file, or to s3:// or gs://")
    filesystem, path = locate(target, endpoint)
    with failures_of_writing(location):
        found = filesystem.get_file_info(path)
    if found.type != fs.FileType.NotFound and not found.is_file:
        raise InputError(f"cannot write {location}: it is a folder or a device. Name a file.")
    return found.size or 0


@contextmanager
def drafting(location: str, endpoint: str | None) -> Iterator[Path]:
    """A local file that takes the place of `location` when the block ends without an error."""
    existing_bytes(location, endpoint)
    target = absolute(location)
    is_remote = "://" in target
    # Beside a local output, so that one rename puts it in place.
    folder = Path(tempfile.gettempdir()) if is_remote else Path(target).resolve().parent
    draft = folder / f".corpusmill-{uuid.uuid4().hex}.tmp"
    with failures_of_writing(location):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise InputError(f"cannot write {location}: {folder} is not a folder") from None
        try:
            yield draft
            with draft.open("rb") as written:
                if is_remote:
                    bucket, key = bucket_and_key(target, endpoint)
                    bucket.upload(key, written)
                else:
                    os.fsync(written.fileno())
                    draft.replace(os.path.realpath(target))
        finally:
            with suppress(OSError):
                draft.unlink()


@contextmanager
def writing(location: str, endpoint: str | None) -> Iterator[pa.NativeFile]:
    """As `drafting`, as a stream. A name that ends in .gz, .bz2, .zst or .lz4 is compressed."""
    codec = _CODECS.get(os.path.splitext(location)[1])
    with drafting(location, endpoint) as draft, pa.output_stream(draft, codec) as stream:
        yield stream
