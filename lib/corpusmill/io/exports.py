"""An export is an atomic output (see `outputs`) that replaces only an export of its own kind."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from corpusmill.errors import CorpusmillError, InputError
from corpusmill.io.locations import locate
from corpusmill.io.outputs import drafting, existing_bytes, failures_of_writing


@dataclass(frozen=True)
class ExportFormat:
    kind: str
    write: Callable[[Path], None]
    """Writes the export to a local file. Temporary files may go beside it."""
    recognises: Callable[[pa.NativeFile], bool]
    """Whether a file is such an export. It may raise on one that is not."""


def write_export(format: ExportFormat, location: str, endpoint: str | None) -> int:
    """Write an export, and return its size in bytes."""
    _require_replaceable(format, location, endpoint)
    with drafting(location, endpoint) as draft:
        format.write(draft)
        _require_replaceable(format, location, endpoint)
        return draft.stat().st_size


def _require_replaceable(format: ExportFormat, location: str, endpoint: str | None) -> None:
    if not existing_bytes(location, endpoint):
        return
    filesystem, path = locate(location, endpoint)
    with failures_of_writing(location), filesystem.open_input_file(path) as file:
        file.read(1)  # a store that refuses to give the file says nothing of its kind
        file.seek(0)
        if _is_of(format, file):
            return
    raise InputError(
        f"{location} exists, and is no {format.kind} export of corpusmill. "
        "Remove it, or choose another output."
    )


def _is_of(format: ExportFormat, file: pa.NativeFile) -> bool:
    """The file may hold anything, and fail in any way. A root that fails is not its fault."""
    try:
        return format.recognises(file)
    except Exception as error:
        if type(error) is CorpusmillError:
            raise
        return False
