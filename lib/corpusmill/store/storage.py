"""Bytes by relative name under one folder or URI, for the driver and for tasks alike."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import CorpusmillError, InputError


def absolute(location: str | os.PathLike[str]) -> str:
    """The spelling of a path or URI that means the same on every machine of a cluster."""
    text = os.fspath(location).removeprefix("file://")
    return text.rstrip("/") if "://" in text else os.path.abspath(os.path.expanduser(text))


def locate(location: str) -> tuple[fs.FileSystem, str]:
    """The file system of an absolute location, and the path within it."""
    if "://" not in location:
        return fs.LocalFileSystem(), location
    scheme, rest = location.split("://", 1)
    authority, slash, path = rest.partition("/")
    filesystem, base = _remote(f"{scheme}://{authority}")
    return filesystem, base.rstrip("/") + slash + path


@lru_cache(maxsize=32)
def _remote(origin: str) -> tuple[fs.FileSystem, str]:
    try:
        return fs.FileSystem.from_uri(origin)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"cannot open {origin}: {error}") from None


@dataclass(frozen=True)
class Storage:
    """A root. Nothing in it is ever overwritten or renamed."""

    location: str

    def __post_init__(self) -> None:
        if "://" in self.location:
            raise InputError(
                f"{self.location}: a root must be a local or mounted folder. "
                "Publishing needs an atomic create, which is not available for URIs."
            )

    def _at(self, name: str) -> tuple[fs.FileSystem, str]:
        return locate(f"{self.location}/{name}")

    def is_file(self) -> bool:
        filesystem, path = locate(self.location)
        return filesystem.get_file_info(path).is_file

    def sizes(self, names: list[str]) -> list[int | None]:
        """None for a file that is not there."""
        filesystem, base = locate(self.location)
        return [info.size for info in filesystem.get_file_info([f"{base}/{n}" for n in names])]

    def open(self, name: str) -> pa.NativeFile:
        filesystem, path = self._at(name)
        return filesystem.open_input_file(path)

    def read(self, name: str) -> bytes | None:
        try:
            with self.open(name) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None

    @contextmanager
    def write(self, name: str, durable: bool = True) -> Iterator[pa.NativeFile]:
        """Write a file whose name no other attempt uses."""
        filesystem, path = self._at(name)
        filesystem.create_dir(os.path.dirname(path))
        with filesystem.open_output_stream(path, compression=None) as stream:
            yield stream
        if durable:
            # A manifest must not outlive, in a power cut, the data that it lists.
            with open(path, "rb") as written:
                os.fsync(written.fileno())

    def create(self, name: str, content: bytes) -> bool:
        """Make `name` appear whole, unless it exists. Of racing callers exactly one gets True."""
        draft = f"{name}.{uuid.uuid4().hex}.tmp"
        with self.write(draft) as stream:
            stream.write(content)
        try:
            os.link(Path(self.location, draft), Path(self.location, name))
        except FileExistsError:
            return False
        finally:
            self.delete(draft)
        return True

    def names(self, folder: str) -> list[str]:
        """The sorted names directly inside a folder; none if it does not exist."""
        filesystem, path = self._at(folder)
        try:
            if filesystem.get_file_info(path).type != fs.FileType.Directory:
                return []
            return sorted(
                info.base_name for info in filesystem.get_file_info(fs.FileSelector(path))
            )
        except OSError as error:
            raise CorpusmillError(f"cannot read {self.location}: {error}") from None

    def delete(self, name: str) -> None:
        filesystem, path = self._at(name)
        filesystem.delete_file(path)

    def delete_folder(self, name: str) -> None:
        filesystem, path = self._at(name)
        with suppress(FileNotFoundError):
            filesystem.delete_dir(path)
