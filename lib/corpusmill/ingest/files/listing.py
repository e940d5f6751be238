"""From the files, folders and patterns that a user names to the files that are read."""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from itertools import islice

from pyarrow import fs

from corpusmill.errors import InputError
from corpusmill.ingest.files.roots import Roots
from corpusmill.ingest.files.sites import DATA_FORMATS, SAMPLE_RECORDS, SITE_NOTICE, holds_no_text
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile, Split
from corpusmill.ingest.formats.detection import (
    ARCHIVES,
    COMPANIONS,
    EDGE_NAME,
    LITTER,
    wacz_metadata,
)
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.records import format_of, read_records
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.locations import locate, unreadable

_WILDCARD = re.compile(r"[*?[]")
_SHOWN = 5


@dataclass(frozen=True)
class Listing:
    files: list[SourceFile]
    """In the order of their locations, which is the order in which later records win."""
    notes: list[str]


def list_sources(
    inputs: list[str],
    links: list[str],
    named_formats: str | Mapping[str, str | None] | None,
    settings: InputSettings | None = None,
    endpoint: str | None = None,
    optional: Container[str] = (),
) -> Listing:
    """`named_formats` is one for all inputs, or one for each. An optional input may be absent."""

    def expand(location: str) -> list[SourceFile]:
        return _expand(location, endpoint, required=location not in optional)

    chosen = {f.location: replace(f, format=EDGE_FORMAT) for at in links for f in expand(at)}
    notes = []
    for location in inputs:
        format = named_formats[location] if isinstance(named_formats, Mapping) else named_formats
        if format is not None and format not in formats():
            raise InputError(f"unknown format {format!r}. Choose from: {', '.join(formats())}")
        found = [file for file in expand(location) if file.location not in chosen]
        metadata = wacz_metadata([file.name for file in found])
        usable = [_classified(f, location, format) for f in found if f.name not in metadata]
        usable = usable if format else _without_site_data(usable, settings or InputSettings())
        usable = [file for file in _without_companions(usable) if file.format]
        left_out = sorted({file.name for file in found} - {file.name for file in usable})
        if left_out and not usable and location not in optional:
            raise InputError(
                f"{location}: cannot tell the format of {_some(left_out)}. "
                f"Name it with --format: {', '.join(formats())}"
            )
        if left_out:
            notes.append(f"{location}: left out, as not part of a corpus: {_some(left_out)}")
        notes += [f"reading {f.location} as links" for f in usable if f.format == EDGE_FORMAT]
        chosen |= {file.location: file for file in usable}
    return Listing(_named_apart([chosen[location] for location in sorted(chosen)]), notes)


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def _classified(file: SourceFile, given: str, format: str | None) -> SourceFile:
    if file.location != given and EDGE_NAME.fullmatch(file.plain_name):
        return replace(file, format=EDGE_FORMAT)
    found = format_of(file)
    if found in ARCHIVES and format not in ARCHIVES:
        return replace(file, format=found, member_format=format or "")
    return replace(file, format=format or found)


def _without_site_data(files: list[SourceFile], settings: InputSettings) -> list[SourceFile]:
    def is_site_data(file: SourceFile) -> bool:
        if file.format not in DATA_FORMATS:
            return bool(SITE_NOTICE.search(file.plain_name))
        return holds_no_text(islice(read_records(Split(file), settings), SAMPLE_RECORDS))

    is_site = any(file.format == "html" for file in files)
    return [file for file in files if not (is_site and is_site_data(file))]


def _without_companions(files: list[SourceFile]) -> list[SourceFile]:
    """Beside a collection lie its queries and judgments. Loose texts are all texts."""
    corpus = [f for f in files if f.format == "html" or not COMPANIONS.search(f.plain_name)]
    collection = any(f.format in formats() and not formats()[f.format].one_document for f in corpus)
    return corpus if collection else files


def _named_apart(files: list[SourceFile]) -> list[SourceFile]:
    """Records without an id are named after their file, so two such files need different names."""
    counts = Counter(file.name for file in files)
    return [
        replace(file, name=file.location)
        if counts[file.name] > 1
        and file.format in formats()
        and not formats()[file.format].one_document
        else file
        for file in files
    ]


def one_file(location: str, endpoint: str | None) -> SourceFile:
    first, *_ = _expand(location, endpoint, required=True)
    if first.location != location:
        raise InputError(f"{location}: expected one file, not a folder or a pattern")
    return first


def _expand(location: str, endpoint: str | None, required: bool) -> list[SourceFile]:
    """A name that exists is taken as it stands, even if it looks like a pattern."""
    filesystem, path = locate(location, endpoint)
    scheme = location.removesuffix(path)
    try:
        info, roots = filesystem.get_file_info(path), Roots(filesystem)
        if info.type == fs.FileType.File:
            if root := roots.owner_of(path, path):
                raise _is_in_a_root(location, scheme + root)
            return [
                SourceFile(
                    location, info.base_name, info.size, info.mtime_ns or 0, endpoint=endpoint
                )
            ]
        base, parts = path, list[str]()
        while (
            _WILDCARD.search(base) and filesystem.get_file_info(base).type == fs.FileType.NotFound
        ):
            base, last = posixpath.split(base)
            parts.insert(0, last)
        if filesystem.get_file_info(base).type != fs.FileType.Directory:
            if not required:
                return []
            raise InputError(f"{location}: no such file or folder")
        found = {match.path: match for match in _matching(filesystem, base, parts)}
        owners = {at: roots.owner_of(at, base) for at in found}
        files = [
            SourceFile(
                scheme + at,
                posixpath.relpath(at, base),
                match.size,
                match.mtime_ns or 0,
                endpoint=endpoint,
            )
            for at, match in found.items()
            if owners[at] is None
        ]
        files = [file for file in files if not LITTER.search(file.name)]
        if files or not required:
            return files
        if root := next(filter(None, owners.values()), None):
            raise _is_in_a_root(location, scheme + root)
        there = sorted(item.base_name for item in filesystem.get_file_info(fs.FileSelector(base)))
    except OSError as error:
        raise unreadable(location, error) from None
    except UnicodeError as error:
        name = getattr(error, "object", location)
        raise InputError(f"the name {name!r} is not UTF-8. Rename the file.") from None
    problem = "matches no file" if parts else "holds no file to read"
    raise InputError(f"{location} {problem} (found in {base}: {_some(there) or 'nothing'})")


def _is_in_a_root(location: str, root: str) -> InputError:
    return InputError(
        f"{location} has only files of the root {root}, and those are never input. To take its "
        f"documents, write them out with: corpusmill sql {root} 'FROM documents' --output FILE"
    )


def _matching(filesystem: fs.FileSystem, folder: str, parts: list[str]) -> Iterator[fs.FileInfo]:
    if not parts or parts == ["**"]:
        everything = filesystem.get_file_info(fs.FileSelector(folder, recursive=True))
        yield from (info for info in everything if info.is_file)
        return
    if parts[0] == "**":
        yield from _matching(filesystem, folder, parts[1:])
    for info in filesystem.get_file_info(fs.FileSelector(folder)):
        if not fnmatchcase(info.base_name, parts[0]):
            continue
        if info.type == fs.FileType.Directory:
            yield from _matching(filesystem, info.path, parts if parts[0] == "**" else parts[1:])
        elif info.is_file and len(parts) == 1:
            yield info
