"""The arguments that jobs share."""

import logging
from collections.abc import Mapping
from typing import Any

from corpusmill.api.arguments import Location
from corpusmill.errors import InputError
from corpusmill.pipeline.settings import Settings, flatten, read_config
from corpusmill.store.records import Json

OUTPUT_FORMATS = ("parquet", "jsonl")

log = logging.getLogger("corpusmill")


def job_settings(
    config: Location | None, settings: Mapping[str, Any] | None, used: tuple[str, ...]
) -> Json:
    """Those that start with one of `used`, checked. A file may well hold others too."""
    given = read_config(config, settings) | flatten(settings or {})
    Settings().changed(given)
    for key in flatten(settings or {}):
        if not key.startswith(used):
            log.warning("%s is ignored here, where only %s apply", key, "*, ".join(used) + "*")
    return {key: value for key, value in given.items() if key.startswith(used)}


def check_output_format(name: str) -> None:
    if name not in OUTPUT_FORMATS:
        raise InputError(f"cannot write {name!r}. Choose from: {', '.join(OUTPUT_FORMATS)}")
