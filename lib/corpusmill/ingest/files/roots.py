"""Telling the files of a root from input, by whatever path they are reached."""

import os
import posixpath
from functools import cache

from pyarrow import fs

from corpusmill.store import layout


class Roots:
    """The roots on one file system. Each folder is looked at once."""

    def __init__(self, filesystem: fs.FileSystem) -> None:
        self._filesystem = filesystem
        self._is_local = isinstance(filesystem, fs.LocalFileSystem)
        self._is_root = cache(self._has_marks)
        self._real_folder = cache(os.path.realpath)
        self._folder_owner = cache(self._owner)

    def owner_of(self, path: str, listed_from: str) -> str | None:
        """The root whose file this is.

        All in a root counts as its own if the listing came upon the root from `listed_from`. A file
        that someone keeps beside a root's folders is input if they name it.
        """
        return self._owner(path, listed_from.rstrip("/") + "/") or self._owner(self._real(path))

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
