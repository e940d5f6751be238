"""Bytes by relative name under one folder or URI, for the driver and for tasks alike."""

import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from corpusmill.errors import InputError
from corpusmill.io.locations import (
    OBJECT_STORES,
    failures_of_reading,
    get,
    is_read_directly,
    locate,
    put_if_absent,
)
from corpusmill.store.layout import MARKER
from corpusmill.store.syncing import sync_later, sync_written

Span = tuple[int, int]
"""From one offset in a file up to another."""


@dataclass(frozen=True)
class StoredFile:
    name: str
    size_bytes: int
    modified_ns: int


@dataclass(frozen=True)
class Storage:
    """A root. Only a migration overwrites a file in it, and only a damaged file is moved."""

    location: str
    endpoint: str | None = None

    def __post_init__(self) -> None:
        if not self.is_local and not self.location.startswith(OBJECT_STORES):
            raise InputError(
                f"{self.location}: a root must be a folder, or on s3:// or gs://. "
                "Other file systems, such as HDFS, serve as input only."
            )

    @property
    def is_local(self) -> bool:
        return "://" not in self.location

    def within(self, folder: str) -> "Storage":
        return Storage(f"{self.location}/{folder}", self.endpoint)

    def how_to_mend(self) -> str:
        """What to do about a file here that is damaged or missing."""
        if self.read(MARKER) is None:
            return "Restore the folder from a copy, or make it again."
        return f"To mend it, run: corpusmill build --out {self.location} --replace"

    def _at(self, name: str) -> tuple[fs.FileSystem, str]:
        return locate(f"{self.location}/{name}".rstrip("/"), self.endpoint)

    def is_file(self) -> bool:
        filesystem, path = self._at("")
        with failures_of_reading(self.location):
            return filesystem.get_file_info(path).is_file

    def sizes(self, names: list[str]) -> list[int | None]:
        """None for a file that is not there."""
        filesystem, base = self._at("")
        with failures_of_reading(self.location):
            return [info.size for info in filesystem.get_file_info([f"{base}/{n}" for n in names])]

    def open(self, name: str) -> pa.NativeFile:
        filesystem, path = self._at(name)
        return filesystem.open_input_file(path)

    def read(self, name: str) -> bytes | None:
        try:
            with self.reading(name) as read:
                return read(None).to_pybytes()
        except (FileNotFoundError, NotADirectoryError):
            return None

    @contextmanager
    def reading(self, name: str) -> Iterator[Callable[[Span | None], pa.Buffer]]:
        """A function that reads a span of the file, or all of it. Threads may share it."""
        if is_read_directly(self.location):
            yield partial(get, f"{self.location}/{name}", self.endpoint)
        else:
            with self.open(name) as file:
                yield partial(_read_span, file)

    @contextmanager
    def write(self, name: str, durable: bool = True) -> Iterator[pa.NativeFile]:
        """Write a file whose name no other attempt uses."""
        filesystem, path = self._at(name)
        if self.is_local:
            filesystem.create_dir(os.path.dirname(path))
        with filesystem.open_output_stream(path, compression=None) as stream:
            yield stream
        if durable and self.is_local:
            sync_later(path)

    def create(self, name: str, content: bytes) -> bool:
        """Make `name` appear whole, unless it exists. Of racing callers exactly one gets True."""
        return self.create_each({name: content})[0]

    def create_each(self, contents: Mapping[str, bytes]) -> list[bool]:
        """As `create` for each name, with one flush for all."""
        if not self.is_local:
            listed = contents.items()
            return [put_if_absent(f"{self.location}/{n}", self.endpoint, c) for n, c in listed]
        with ExitStack() as stack:
            drafts = {n: stack.enter_context(self._draft(n, c)) for n, c in contents.items()}
            sync_written()
            return [_linked(draft, Path(self.location, name)) for name, draft in drafts.items()]

    def overwrite(self, name: str, content: bytes) -> None:
        """A reader gets the old content or the new, and never a part of either."""
        if self.is_local:
            with self._draft(name, content) as draft:
                sync_written()
                draft.replace(Path(self.location, name))
        else:
            with self.write(name) as stream:
                stream.write(content)

    @contextmanager
    def _draft(self, name: str, content: bytes) -> Iterator[Path]:
        draft = f"{name}.{uuid.uuid4().hex}.tmp"
        try:
            with self.write(draft) as stream:
                stream.write(content)
            yield Path(self.location, draft)
        finally:
            with suppress(OSError):
                self.delete(draft)

    def names(self, folder: str) -> list[str]:
        """The sorted names directly inside a folder; none if it does not exist."""
        filesystem, path = self._at(folder)
        with failures_of_reading(self.location):
            if self.is_local and not os.path.isdir(path):
                return []
            inside = filesystem.get_file_info(fs.FileSelector(path, allow_not_found=True))
        return sorted(info.base_name for info in inside)

    def files(self, folder: str) -> list[StoredFile]:
        """Every file below a folder, named from the root."""
        filesystem, base = self._at("")
        selector = fs.FileSelector(self._at(folder)[1], allow_not_found=True, recursive=True)
        found = filesystem.get_file_info(selector)
        return [StoredFile(f.path[len(base) + 1 :], f.size, f.mtime_ns) for f in found if f.is_file]

    def move(self, name: str, target: "Storage", new_name: str) -> None:
        """The target must be on the same file system."""
        (filesystem, path), (_, new_path) = self._at(name), target._at(new_name)
        if self.is_local:
            filesystem.create_dir(os.path.dirname(new_path))
        filesystem.move(path, new_path)

    def delete(self, name: str) -> None:
        filesystem, path = self._at(name)
        filesystem.delete_file(path)

    def delete_folder(self, name: str) -> None:
        filesystem, path = self._at(name)
        with suppress(FileNotFoundError):
            filesystem.delete_dir(path)


def _linked(draft: Path, target: Path) -> bool:
    try:
        os.link(draft, target)
    except FileExistsError:
        return False
    return True


def _read_span(file: pa.NativeFile, span: Span | None) -> pa.Buffer:
    start, stop = span or (0, file.size())
    return pa.py_buffer(file.read_at(stop - start, start))
