"""Making an export appear whole, and only where it destroys nothing else."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.store.locations import OBJECT_STORES, locate


@dataclass(frozen=True)
class Format:
    kind: str
    write: Callable[[Path], None]
    """Writes the export to a local file. Temporary files may go beside it."""
    recognises: Callable[[pa.NativeFile], bool]
    """Whether a file is such an export. It may raise on one that is not."""


def write_export(format: Format, location: str, endpoint: str | None) -> int:
    """Returns the size in bytes."""
    if "://" in location and not location.startswith(OBJECT_STORES):
        raise InputError(f"{location}: an export goes to a file, or to s3:// or gs://")
    filesystem, path = locate(location, endpoint)
    try:
        _require_replaceable(format, filesystem, path, location)
        with _draft(location) as draft:
            format.write(draft)
            size_bytes = draft.stat().st_size
            _require_replaceable(format, filesystem, path, location)
            if "://" in location:  # an object appears only when its upload is complete
                local = fs.LocalFileSystem()
                fs.copy_files(
                    str(draft), path, source_filesystem=local, destination_filesystem=filesystem
                )
            else:
                with draft.open("rb") as written:
                    os.fsync(written.fileno())
                draft.replace(os.path.realpath(path))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error).partition("\n")[0]
        raise CorpusmillError(f"cannot write {location}: {cause}") from None
    return size_bytes


@contextmanager
def _draft(location: str) -> Iterator[Path]:
    """Beside a local output, so that one rename puts it in place."""
    folder = Path(tempfile.gettempdir() if "://" in location else Path(location).resolve().parent)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"cannot write {location}: {folder} is not a folder") from None
    draft = folder / f".corpusmill-{uuid.uuid4().hex}.tmp"
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _require_replaceable(
    format: Format, filesystem: fs.FileSystem, path: str, location: str
) -> None:
    found = filesystem.get_file_info(path)
    if found.type == fs.FileType.NotFound or (found.is_file and not found.size):
        return
    if not found.is_file:
        raise InputError(f"{location} is a folder or a device. Name a file to export to.")
    with filesystem.open_input_file(path) as file, suppress(Exception):  # it may hold anything
        if format.recognises(file):
            return
    raise InputError(
        f"{location} exists, and is no {format.kind} export of corpusmill. "
        "Remove it, or choose another output."
    )
