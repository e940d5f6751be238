"""Reading the arguments that callers of the API give."""

import logging
import os
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from corpusmill.engine.dataframes import is_spark_frame
from corpusmill.errors import InputError
from corpusmill.io.locations import absolute
from corpusmill.pipeline.options import FRAME
from corpusmill.pipeline.settings import Settings, flatten, read_config
from corpusmill.store.records import Json

Location = str | os.PathLike[str]
Input = Location | Iterable[Location] | Any
"""Paths, DataFrames, or a list of both."""

OUTPUT_FORMATS = ("parquet", "jsonl")

log = logging.getLogger("corpusmill")


def host_limit(per_host: int | None) -> int | None:
    return None if per_host is None else positive(per_host, "per_host")


def listed(given: Location | Iterable[Location]) -> list[str]:
    """One name or path, or several."""
    if _is_frame(given) and hasattr(given, "columns"):
        raise InputError("only build and refresh take a DataFrame. Build a root, and name that.")
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def locations(given: Location | Iterable[Location]) -> list[str]:
    return sorted(set(map(absolute, listed(given))))


def locations_and_frames(given: Input, kind: str = "") -> tuple[list[str], dict[str, Any]]:
    """A DataFrame gets a location from its `kind` and its number among those given."""
    every: list[Any] = (
        [given] if isinstance(given, str | os.PathLike) or _is_frame(given) else list(given)
    )
    frames = {f"{FRAME}{kind}{n}": one for n, one in enumerate(filter(_is_frame, every), 1)}
    paths = [one for one in every if not _is_frame(one)]
    for one in paths:
        if not isinstance(one, str | os.PathLike):
            raise InputError(
                "an input is a path, a Spark or pandas DataFrame or an Arrow table, "
                f"and not {type(one).__name__}"
            )
    return [*locations(paths), *frames], frames


def _is_frame(value: object) -> bool:
    return is_spark_frame(value) or hasattr(type(value), "__arrow_c_stream__")


def positive(value: int, name: str = "k") -> int:
    if not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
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
    assigned = flatten(settings or {})
    given = read_config(config, settings) | assigned
    Settings().changed(given)  # refuses a bad key or value
    for key in assigned:
        if not key.startswith(used):
            log.warning("%s is ignored here, where only %s apply", key, "*, ".join(used) + "*")
    return {key: value for key, value in given.items() if key.startswith(used)}
