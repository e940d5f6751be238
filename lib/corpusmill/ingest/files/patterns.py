"""The files under a folder that match a pattern, in a round of requests for each of its levels."""

from fnmatch import fnmatchcase

from pyarrow import fs

from corpusmill.io.read_ahead import read_ahead


def find_files(
    filesystem: fs.FileSystem, folder: str, parts: list[str], threads: int
) -> tuple[dict[str, fs.FileInfo], list[str]]:
    """The files that match, by path, and all paths seen in the folders that were listed.

    A folder that matches stands for all below it. That, and all from `**` on, is listed at once,
    which an object store answers with a thousand files a request, however deep they lie.
    """

    def listed(folders: list[str], recursive: bool) -> list[list[fs.FileInfo]]:
        selectors = (fs.FileSelector(each, recursive=recursive) for each in folders)
        return list(read_ahead(filesystem.get_file_info, selectors, threads))

    folders, seen, found = [folder], list[str](), dict[str, fs.FileInfo]()
    while parts and parts[0] != "**":
        inside = [info for infos in listed(folders, recursive=False) for info in infos]
        seen += [info.path for info in inside]
        matching = [info for info in inside if fnmatchcase(info.base_name, parts[0])]
        if len(parts) == 1:
            found = {info.path: info for info in matching if info.is_file}
        folders = [info.path for info in matching if info.type == fs.FileType.Directory]
        parts = parts[1:]
    for top, infos in zip(folders, listed(folders, recursive=True), strict=True):
        for info in infos:
            seen.append(path := info.path)
            if info.is_file and (not parts or _matches(path_below(top, path).split("/"), parts)):
                found[path] = info
    return found, seen


def path_below(folder: str, path: str) -> str:
    return path[len(folder) :].lstrip("/")


def _matches(names: list[str], parts: list[str]) -> bool:
    if not names or not parts:
        return not parts
    if parts[0] == "**":
        return any(_matches(names[skipped:], parts[1:]) for skipped in range(len(names)))
    return fnmatchcase(names[0], parts[0]) and _matches(names[1:], parts[1:])
