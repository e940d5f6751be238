"""Telling the files of a root from input, by whatever path they are reached."""

import os
import posixpath
from collections.abc import Collection
from functools import cache

from pyarrow import fs

from corpusmill.store import layout


class Roots:
    """The roots on one file system, as a listing from one path comes upon them.

    Each folder is looked at once, and not at all if the listing has `seen` it without a marker.
    """

    def __init__(
        self, filesystem: fs.FileSystem, listed_from: str, seen: Collection[str] = ()
    ) -> None:
        self._filesystem, self._listed_from = filesystem, listed_from.rstrip("/") + "/"
        self._is_local = isinstance(filesystem, fs.LocalFileSystem)
        marker = f"/{layout.MARKER}"
        marked = {path.removesuffix(marker) for path in seen if path.endswith(marker)}
        self._unmarked = {path.rpartition("/")[0] for path in seen} - marked
        self._is_root = cache(self._has_marks)
        self._real_folder = cache(os.path.realpath)
        self._folder_owner = cache(self._owner)
        self._owner_of_plain_files: dict[str, str | None] = {}

    def owner_of(self, path: str) -> str | None:
        """The root whose file this is.

        All in a root counts as its own if the listing came upon the root. A file that someone
        keeps beside a root's folders is input if they name it.
        """
        folder, _, name = path.rpartition("/")
        if _is_own(name) or (self._is_local and os.path.islink(path)):
            return self._owner_by_either_path(path)
        if folder not in self._owner_of_plain_files:
            self._owner_of_plain_files[folder] = self._owner_by_either_path(path)
        return self._owner_of_plain_files[folder]

    def _owner_by_either_path(self, path: str) -> str | None:
        return self._owner(path, self._listed_from) or self._owner(self._real(path))

    def _owner(self, path: str, listed_from: str | None = None) -> str | None:
        folder, name = posixpath.split(path)
        if not folder or not name:
            return None
        is_within_listing = listed_from is not None and f"{folder}/".startswith(listed_from)
        if (is_within_listing or _is_own(name)) and self._is_root(folder):
            return folder
        return self._folder_owner(folder, listed_from)

    def _real(self, path: str) -> str:
        if not self._is_local:
            return path
        if os.path.islink(path):
            return os.path.realpath(path)
        folder, name = posixpath.split(path)
        return posixpath.join(self._real_folder(folder), name)

    def _has_marks(self, folder: str) -> bool:
        """A file of someone's own may have the name of the marker, so that alone is not enough."""
        if folder in self._unmarked:
            return False
        if not self._filesystem.get_file_info(posixpath.join(folder, layout.MARKER)).is_file:
            return False
        inside = [posixpath.join(folder, name) for name in ("snapshots", "runs", "leases")]
        return any(i.type == fs.FileType.Directory for i in self._filesystem.get_file_info(inside))


def _is_own(name: str) -> bool:
    return name == layout.MARKER or name in layout.FOLDERS


def is_named_as_in_a_root(path: str) -> bool:
    """Judge by the name alone: in an archive, the marker may come after the files it marks."""
    names = path.split("/")
    endings = ("/".join(names[at:]) for at, name in enumerate(names) if _is_own(name))
    return any(
        ending == layout.MARKER or any(kind.fullmatch(ending) for kind in layout.KINDS)
        for ending in endings
    )
