"""Folders that are tables: their files are not all data, and their paths hold values."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from pyarrow import fs

from corpusmill.errors import InputError
from corpusmill.ingest.files.delta import AS_DATAFRAME, delta_files
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.locations import locate
from corpusmill.io.read_ahead import read_ahead, threads_for

_MARKS = {
    "Delta": re.compile(r"(.*)/_delta_log/\d+[^/]*"),
    "Iceberg": re.compile(r"(.*)/metadata/[^/]+\.metadata\.json(\.gz)?"),
    "Hudi": re.compile(r"(.*)/\.hoodie/.*"),
}
_METADATA_FOLDERS = ("_delta_log", "metadata", ".hoodie")
_IN_METADATA_FOLDER = re.compile(f"/(?:{'|'.join(map(re.escape, _METADATA_FOLDERS))})/")
_FOLDER_OF_DATA = re.compile(r"(.*?)(?:/data)?(?:/[^/=]+=[^/]*)*/[^/]+\.parquet")
_PARTITION_FOLDERS = re.compile(r"(?:/[^/=]+=[^/]*)+(?=/[^/]+$)")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")


def current_files(
    folder: str, found: list[SourceFile], is_whole: bool, endpoint: str | None
) -> tuple[list[SourceFile], list[str]]:
    """The files under a folder without those that a table has removed, and the Delta tables.

    Unless `is_whole`, a pattern has chosen among them.
    """
    locations = {file.location for file in found}
    formats = _tables_among({*locations, *_marks_not_listed(folder, locations, is_whole, endpoint)})
    for table, format in formats.items():
        if format != "Delta":
            raise InputError(
                f"{table} is an Apache {format} table, whose folder also holds rows that were "
                f"deleted. Pass it as a DataFrame: {AS_DATAFRAME.format(format.lower())}"
            )
    inside = tuple(f"{table}/" for table in formats)
    files = [file for file in found if not file.location.startswith(inside)]
    for table in formats:
        takes_all = is_whole and f"{table}/".startswith(f"{folder}/")
        files += [
            replace(file, name=file.location.removeprefix(f"{folder}/"))
            for file in delta_files(table, endpoint)
            if takes_all or file.location in locations
        ]
    return files, list(formats)


def refuse_packed_table(archive: str, member: str) -> None:
    """An archive is read as a stream, so its data may come before the log that removes some."""
    for format, mark in _MARKS.items():
        if mark.fullmatch(f"/{member}"):
            raise InputError(
                f"{archive} holds a table of {format}, with rows that were deleted ({member}). "
                "Unpack it first."
            )


def _tables_among(locations: Collection[str]) -> dict[str, str]:
    """A table that has a Delta log beside the metadata of another format is read by that log."""
    formats: dict[str, str] = {}
    locations = list(filter(_IN_METADATA_FOLDER.search, locations))
    for format, mark in _MARKS.items():
        for table in sorted({found[1] for found in map(mark.fullmatch, locations) if found}):
            formats.setdefault(table, format)
    return formats


def _marks_not_listed(
    folder: str, locations: Collection[str], is_whole: bool, endpoint: str | None
) -> Iterator[str]:
    """A pattern, or the folder of one partition, leaves out the metadata of the table."""
    data = (location for location in locations if location.endswith(".parquet"))
    homes = {found[1] for found in map(_FOLDER_OF_DATA.fullmatch, data) if found}
    above_prefixes = {home[:-3] for home in homes if home[-3:-2] == "/"}  # Delta's random folders
    unlisted = [
        posixpath.join(home, name)
        for home in homes | above_prefixes | {f"{home}/data" for home in homes}
        if not (is_whole and f"{home}/".startswith(f"{folder}/"))
        for name in _METADATA_FOLDERS
    ]
    for inside in read_ahead(partial(_locations_in, endpoint), unlisted, threads_for(folder)):
        yield from inside


def _locations_in(endpoint: str | None, folder: str) -> list[str]:
    filesystem, path = locate(folder, endpoint)
    if filesystem.get_file_info(path).type != fs.FileType.Directory:
        return []
    return [f"{folder}/{i.base_name}" for i in filesystem.get_file_info(fs.FileSelector(path))]


def with_hive_partitions(files: list[SourceFile], settings: InputSettings) -> list[SourceFile]:
    """Add the values that folders such as `year=2024` name, of the fields that are kept.

    A column is an integer if all its values are written as one, and otherwise a string.
    """
    named = {name.lower() for name in (*settings.named_fields, settings.language_field) if name}
    partitions = [
        {k: v for k, v in _hive_values(file) if settings.keeps_every_field or k.lower() in named}
        for file in files
    ]
    kinds = defaultdict[str, str](lambda: "int64")
    for partition in partitions:
        for name, text in partition.items():
            if text is not None and not _INTEGER.fullmatch(text):
                kinds[name] = "string"
    return [
        file.with_details(partition={name: (kinds[name], text) for name, text in partition.items()})
        if partition and not file.detail("partition")
        else file
        for file, partition in zip(files, partitions, strict=True)
    ]


def _hive_values(file: SourceFile) -> Iterator[tuple[str, str | None]]:
    if "=" in file.location and (folders := _PARTITION_FOLDERS.search(file.location)):
        for folder in folders[0].split("/")[1:]:
            name, _, text = folder.partition("=")
            yield unquote(name), None if text == _HIVE_NULL else unquote(text)
