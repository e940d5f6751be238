"""The files that Hugging Face's tools keep beside the data of a dataset."""

import json
import posixpath
import re

from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.io.text_files import read_text_file

_HUB_CACHE = re.compile(r"/datasets--[^/]+/(blobs|refs)/[^/]+$")
"""A snapshot's files are links to the blobs."""


def dataset_metadata(files: list[SourceFile]) -> set[str]:
    """The names of the files that are no data, such as Arrow files that no `state.json` lists."""
    infos = {file.location for file in files if file.location.endswith("/dataset_info.json")}
    names = {file.name for file in files if _HUB_CACHE.search(file.location)}
    if not infos:
        return names
    listed: dict[str, set[str]] = {}
    for file in files:
        folder, name = posixpath.split(file.location)
        if name == "state.json" and f"{folder}/dataset_info.json" in infos:
            listed[folder] = _data_files(file)
            names.add(file.name)
    for file in files:
        folder, name = posixpath.split(file.location)
        is_arrow = name.endswith(".arrow") or name.startswith("tmp")
        if is_arrow and folder in listed and name not in listed[folder]:
            names.add(file.name)
    return names


def _data_files(state: SourceFile) -> set[str]:
    content = read_text_file(state.location, "the state of a saved dataset", state.endpoint)
    try:
        return {each["filename"] for each in json.loads(content)["_data_files"]}
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{state.location} does not list the files of its dataset") from None
