"""From the files, folders and patterns that a user names to the files that are read."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice

from pyarrow import fs

from corpusmill.errors import InputError
from corpusmill.ingest.files.edge_files import edge_files
from corpusmill.ingest.files.patterns import find_files, path_below
from corpusmill.ingest.files.roots import Roots
from corpusmill.ingest.files.saved_datasets import dataset_metadata
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile, Split
from corpusmill.ingest.files.table_folders import current_files, with_hive_partitions
from corpusmill.ingest.formats import detection
from corpusmill.ingest.formats.detection import ARCHIVES, COMPANIONS, EDGE_NAME, LITTER
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.records import format_of, read_records
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.locations import locate, unreadable
from corpusmill.io.read_ahead import read_ahead, threads_for

_WILDCARD = re.compile(r"[*?[]")
_SHOWN = 5

KnownFormats = Mapping[tuple[str, int, int], str]
"""The formats of files that were read before, by location, size and time of change."""


@dataclass(frozen=True)
class Listing:
    files: list[SourceFile]
    """In the order of their locations, which is the order in which later records win."""
    notes: list[str]
    tables: list[str] = field(default_factory=list)
    """Folders of tables with a log. A file of theirs that is not listed has been removed."""
    set_apart: set[str] = field(default_factory=set)
    """Files among the inputs that are no documents while a setting names them."""


def list_sources(
    inputs: list[str],
    links: list[str],
    named_formats: str | Mapping[str, str | None] | None,
    settings: InputSettings | None = None,
    endpoint: str | None = None,
    optional: Container[str] = (),
    known_formats: Callable[[], KnownFormats] = dict,
) -> Listing:
    """`named_formats` is one for all inputs, or one for each. An optional input may be absent.

    `known_formats` is called only if the name of some file does not tell its format.
    """
    settings, tables = settings or InputSettings(), list[str]()

    def expand(location: str) -> list[SourceFile]:
        found = _expand(location, endpoint, required=location not in optional)
        tables.extend(found.tables)
        return found.files

    given = [file for at in links for file in expand(at)]
    chosen = {file.location: file for file in edge_files(given)}
    notes = []
    if not_edges := sorted({file.location for file in given} - chosen.keys()):
        notes.append(f"not read as links: {_first_names(not_edges)}")
    for location in inputs:
        format = named_formats[location] if isinstance(named_formats, Mapping) else named_formats
        if format is not None and format not in formats():
            raise InputError(f"unknown format {format!r}. Choose from: {', '.join(formats())}")
        found = [file for file in expand(location) if file.location not in chosen]
        names = [file.name for file in found]
        metadata = detection.wacz_metadata(names) | dataset_metadata(found)
        usable = [file for file in found if file.name not in metadata]
        usable = list(_classified(usable, location, format, known_formats))
        if not format:
            usable = _without_site_data(usable, settings, threads_for(location))
        usable = [file for file in _without_companions(usable) if file.format]
        left_out = sorted({file.name for file in found} - {file.name for file in usable})
        if left_out and not usable and location not in optional:
            raise InputError(
                f"{location}: cannot tell the format of {_first_names(left_out)}. "
                f"Name it with --format: {', '.join(formats())}"
            )
        if left_out:
            notes.append(f"{location}: left out, as not part of a corpus: {_first_names(left_out)}")
        notes += [f"reading {f.location} as links" for f in usable if f.format == EDGE_FORMAT]
        chosen |= {file.location: file for file in usable}
    with_fields = [file for file in chosen.values() if file.format in detection.DATA_FORMATS]
    chosen |= {file.location: file for file in with_hive_partitions(with_fields, settings)}
    files = _with_unique_names([chosen[location] for location in sorted(chosen)])
    return Listing(files, notes, tables)


def _first_names(names: list[str]) -> str:
    more = f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def _classified(
    files: list[SourceFile],
    given: str,
    format: str | None,
    known_formats: Callable[[], KnownFormats],
) -> Iterator[SourceFile]:
    detected = _detected(files, known_formats, threads_for(given))
    for file, found in zip(files, detected, strict=True):
        if file.location != given and EDGE_NAME.fullmatch(file.plain_name):
            yield file.with_format(EDGE_FORMAT)
        elif found in ARCHIVES and format not in ARCHIVES:
            yield file.with_format(found, format or "")
        else:
            yield file.with_format(format or found)


def _detected(
    files: list[SourceFile], known_formats: Callable[[], KnownFormats], threads: int
) -> list[str]:
    """The format of each file. Only those are opened that are new and whose names do not tell."""
    by_extension = cache(detection.format_by_extension)
    found = [by_extension(detection.extension_of(file.plain_name)) for file in files]
    known = known_formats() if None in found else {}
    for at, file in enumerate(files):
        if found[at] is None:
            found[at] = known.get((file.location, file.size_bytes, file.modified_ns))
    unknown = [file for file, format in zip(files, found, strict=True) if format is None]
    by_start = iter(list(read_ahead(format_of, unknown, threads)))
    return [next(by_start) if format is None else format for format in found]


def _without_site_data(
    files: list[SourceFile], settings: InputSettings, threads: int
) -> list[SourceFile]:
    def is_site_data(file: SourceFile) -> bool:
        if file.format not in detection.DATA_FORMATS:
            return bool(detection.SITE_NOTICE.search(file.plain_name))
        records = read_records(Split(file), settings)
        return detection.holds_no_text(islice(records, detection.SAMPLE_RECORDS))

    if not any(file.format == "html" for file in files):
        return files
    flags = read_ahead(is_site_data, files, threads)
    return [file for file, is_data in zip(files, flags, strict=True) if not is_data]


def _is_collection(file: SourceFile) -> bool:
    return file.format in formats() and not formats()[file.format].one_document


def _without_companions(files: list[SourceFile]) -> list[SourceFile]:
    """Beside a collection lie its queries and judgments. Loose texts are all texts."""
    corpus = [f for f in files if f.format == "html" or not COMPANIONS.search(f.plain_name)]
    return corpus if any(map(_is_collection, corpus)) else files


def _with_unique_names(files: list[SourceFile]) -> list[SourceFile]:
    """Records without an id are named after their file, so two such files need different names."""
    counts = Counter(file.name for file in files)
    return [
        replace(f, name=f.location) if counts[f.name] > 1 and _is_collection(f) else f
        for f in files
    ]


def every_file(location: str, endpoint: str | None) -> list[SourceFile]:
    """All files of a file, folder or pattern, in order, before any is judged or given a format."""
    return sorted(_expand(location, endpoint, required=True).files, key=lambda file: file.location)


def one_file(location: str, endpoint: str | None) -> SourceFile:
    files = _expand(location, endpoint, required=True).files
    if [file.location for file in files] != [location]:
        raise InputError(f"{location}: expected one file, not a folder or a pattern")
    return files[0]


def _expand(location: str, endpoint: str | None, required: bool) -> Listing:
    """A name that exists is taken as it stands, even if it looks like a pattern."""
    filesystem, path = locate(location, endpoint)
    scheme = location.removesuffix(path)

    def source_file(at: str, name: str, info: fs.FileInfo) -> SourceFile:
        return SourceFile(at, name, info.size, info.mtime_ns or 0, endpoint=endpoint)

    def type_of(at: str) -> fs.FileType:
        return filesystem.get_file_info(at).type

    try:
        info = filesystem.get_file_info(path)
        if info.is_file:
            if root := Roots(filesystem, path).owner_of(path):
                raise _is_in_a_root(location, scheme + root)
            return Listing([source_file(location, info.base_name, info)], [])
        base, parts = path, list[str]()
        while _WILDCARD.search(base) and type_of(base) == fs.FileType.NotFound:
            base, last = posixpath.split(base)
            parts.insert(0, last)
        if type_of(base) != fs.FileType.Directory:
            if not required:
                return Listing([], [])
            raise InputError(f"{location}: no such file or folder")
        found, seen = find_files(filesystem, base, parts, threads_for(location))
        roots = Roots(filesystem, base, seen)
        owners = {at: roots.owner_of(at) for at in found}
        files = [
            source_file(scheme + at, path_below(base, at), found[at])
            for at, owner in owners.items()
            if owner is None
        ]
        files, tables = current_files(scheme + base, files, not parts, endpoint)
        files = [file for file in files if not LITTER.search(file.name)]
        if files or tables or not required:
            return Listing(files, [], tables)
        if root := next(filter(None, owners.values()), None):
            raise _is_in_a_root(location, scheme + root)
        there = sorted(item.base_name for item in filesystem.get_file_info(fs.FileSelector(base)))
    except OSError as error:
        raise unreadable(location, error) from None
    except UnicodeError as error:
        name = getattr(error, "object", location)
        raise InputError(f"the name {name!r} is not UTF-8. Rename the file.") from None
    problem = "matches no file" if parts else "holds no file to read"
    raise InputError(f"{location} {problem} (found in {base}: {_first_names(there) or 'nothing'})")


def _is_in_a_root(location: str, root: str) -> InputError:
    return InputError(
        f"{location} has only files of the root {root}, and those are never input. To take its "
        f"documents, write them out with: corpusmill export {root} documents --output FOLDER"
    )
