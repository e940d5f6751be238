"""Reading the arguments that callers of the API give."""

import logging
import os
from collections.abc import Iterable, Mapping
from typing import Any

from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.pipeline.settings import Settings, flatten, read_config
from corpusmill.store.records import Json

Location = str | os.PathLike[str]

OUTPUT_FORMATS = ("parquet", "jsonl")

log = logging.getLogger("corpusmill")


def listed(given: Location | Iterable[Location]) -> list[str]:
    """One name or path, or several."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def locations(given: Location | Iterable[Location]) -> list[str]:
    return sorted(set(map(absolute, listed(given))))


def positive(value: int, name: str = "k") -> int:
    if value < 1:
        raise InputError(f"{name} must be at least 1, not {value}")
    return value


def check_output_format(name: str) -> None:
    if name not in OUTPUT_FORMATS:
        raise InputError(f"cannot write {name!r}. Choose from: {', '.join(OUTPUT_FORMATS)}")


def job_settings(
    config: Location | None, settings: Mapping[str, Any] | None, used: tuple[str, ...]
) -> Json:
    """The checked values whose keys start with one of `used`. A file may well hold others too."""
    given = read_config(config, settings) | flatten(settings or {})
    Settings().changed(given)
    for key in flatten(settings or {}):
        if not key.startswith(used):
            log.warning("%s is ignored here, where only %s apply", key, "*, ".join(used) + "*")
    return {key: value for key, value in given.items() if key.startswith(used)}
