"""Tasks open the input files themselves, and cut what they read into segments."""

from functools import partial

from corpusmill.corpus.segments import segment_bytes
from corpusmill.ingest.context import IngestContext
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.files.splits import group_splits, needs_line_count, numbered, split_file
from corpusmill.ingest.files.streams import count_lines
from corpusmill.ingest.history.recognition import Drift
from corpusmill.ingest.intake import Intake
from corpusmill.ingest.settings import InputSettings, LinkSettings
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, reuse_part
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage

_LEAVING_TEXT_ALONE = (
    *(f"input.{part}_field" for part in ("id", "title", "links", "url", "date")),
    *("input.same_id", "input.day_first", "input.fields", "input.columns", "input.languages"),
    *("input.strip_extension", "input.nofollow_links", "input.max_", "links."),
)
"""The starts of the settings under which a record has the same text, if it is read at all."""


def read_sources(context: IngestContext, settings: Settings) -> list[Output]:
    executor, limit = context.executor, segment_bytes(context.executor.budget_bytes)
    splits = [
        s
        for file in context.change.to_read
        for s in split_file(file, limit, settings[InputSettings])
    ]
    uncounted = list(filter(needs_line_count, splits))
    line_counts = executor.map(partial(count_lines, settings[InputSettings]), uncounted)
    groups = group_splits(
        list(numbered(splits, dict(zip(uncounted, line_counts, strict=True)))), limit
    )
    method = reading_method(context.stage_config) | {"generation": context.change.generation}
    if versions := context.change.format_versions:
        method["formats"] = versions
    return executor.map(partial(_read, context.storage, method, settings, limit), groups)


def _read(
    storage: Storage, method: Json, settings: Settings, limit_bytes: int, splits: list[Split]
) -> Output:
    cache_key = {**method, "splits": [(s.file.identity, s.start, s.stop) for s in splits]}
    intake = Intake(
        storage,
        fingerprint(cache_key),
        limit_bytes,
        settings[InputSettings],
        settings[LinkSettings],
    )
    return reuse_part(storage, "ingest", cache_key, partial(intake.run, splits))


def reading_method(cache_key: Json) -> Json:
    """The part of ingest's recipe that decides what records a file gives."""
    settings = {
        key: value
        for key, value in cache_key["settings"].items()
        if not key.startswith(("duplicates.", "input.same_id"))
    }
    return {
        "version": cache_key["version"],
        "libraries": cache_key["libraries"],
        "settings": settings,
    }


def drift_between(before: Json, now: Json) -> Drift:
    """Of two recipes. Another `input.same_id` counts too, since it gives records other ids."""
    changed = {
        key
        for key in before["settings"] | now["settings"]
        if before["settings"].get(key) != now["settings"].get(key)
        and not key.startswith("duplicates.")
    }
    same_code = all(before[key] == now[key] for key in ("version", "libraries"))
    if not same_code or not all(key.startswith(_LEAVING_TEXT_ALONE) for key in changed):
        return Drift.TEXT
    return Drift.FIELDS if changed else Drift.NONE
