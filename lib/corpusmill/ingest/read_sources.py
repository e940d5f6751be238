"""Tasks open the input files themselves, and cut what they read into segments."""

from collections import Counter
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.corpus.tables import DOCUMENTS, REJECTS
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.edges.vertex_names import with_vertex_names
from corpusmill.ingest.files.lines import count_lines
from corpusmill.ingest.files.source_file import SourceFile, Split
from corpusmill.ingest.files.splits import group_splits, needs_line_count, numbered, split_file
from corpusmill.ingest.history.version_status import COLLISIONS
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.split_reader import SplitReader
from corpusmill.pipeline.fusion import Fusion
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, files_of, reuse_part
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

_MOST_SEGMENTS_FOLLOWED = 2


def read_sources(context: IngestContext, settings: Settings) -> list[Output]:
    """Read the files of the change. Each output is that of a task, with counts for its `files`."""
    executor, change, inputs = context.executor, context.change, settings[InputSettings]
    limit_bytes = context.segment_bytes
    cut = partial(_splits, context, inputs)
    config = reading_config(context)
    if change.format_versions:
        config["formats"] = change.format_versions
    read = partial(_read, context.storage, config, settings, limit_bytes)
    groups = group_splits(cut(change.to_open), limit_bytes)
    # Segments that are about to be merged, or to get other ids, would be worked on in vain.
    fusion = Fusion() if change.compact or inputs.same_id == "keep" else context.fusion
    outputs = fusion.map(executor, context.storage, read, groups, _files_to_follow)
    parts = list(map(_with_counts_by_file, outputs, groups))
    return with_vertex_names(context, inputs, cut, parts)


def _files_to_follow(_: list[Split], output: Output) -> list[DataFile]:
    """The files that this task takes through the next stages. Many segments are left to share."""
    segments = sum(file.table == DOCUMENTS.name for file in output.files)
    return output.files if segments <= _MOST_SEGMENTS_FOLLOWED else []


def _with_counts_by_file(part: Output, splits: list[Split]) -> Output:
    by_split = (counts for length, counts in part.stats["counts"] for _ in range(length))
    by_file: dict[str, dict[str, int]] = {}
    for split, counts in zip(splits, by_split, strict=True):
        before = by_file.get(location := split.file.location)
        by_file[location] = Counter(before) + Counter(counts) if before else counts
    return replace(part, stats={"files": by_file, "edge_files": part.stats["edge_files"]})


def _splits(context: IngestContext, inputs: InputSettings, files: list[SourceFile]) -> list[Split]:
    if context.change.head_bytes:
        return [Split(file, head_bytes=context.change.head_bytes) for file in files]
    splits = [split for file in files for split in split_file(file, context.segment_bytes, inputs)]
    uncounted = list(filter(needs_line_count, splits))
    line_counts = context.executor.map(partial(count_lines, inputs), uncounted)
    return list(numbered(splits, dict(zip(uncounted, line_counts, strict=True))))


def _read(
    storage: Storage, config: Json, settings: Settings, limit_bytes: int, splits: list[Split]
) -> Output:
    cache_key = config | {"splits": [(s.file.identity, s.start, s.stop) for s in splits]}
    reader = SplitReader(storage, fingerprint(cache_key), limit_bytes, settings)
    return reuse_part(storage, "ingest", cache_key, partial(reader.run, splits))


def reading_config(context: IngestContext) -> Json:
    """The part of ingest's cache key that decides what records a file gives in this run."""
    config, unrelated = context.cache_key, ("duplicates.", "input.same_id")
    return {
        "version": config["version"],
        "libraries": config["libraries"],
        "settings": {k: v for k, v in config["settings"].items() if not k.startswith(unrelated)},
        "generation": context.change.generation,
    }


def rejects_in_force(context: IngestContext, rejects: StoredTable) -> list[DataFile]:
    """The rejects that earlier runs gave when they read the files that are not withdrawn."""
    files = [file for file in rejects.files if file.part != COLLISIONS]
    stale = [
        location
        for location in context.change.withdrawn
        if any(
            key.startswith("rejected/") for key in context.change.source_manifest[location].counts
        )
    ]
    if not stale:
        return files
    each = rejects.only(files).each_file()
    return files_of(context.executor.map(partial(_without, pa.array(stale)), each))


def _without(locations: pa.Array, rejects: StoredTable) -> Output:
    with TableWriter(rejects.storage, REJECTS) as writer:
        for batch in rejects.batches():
            writer.append_table(batch.filter(pc.invert(pc.is_in(batch["file"], locations))))
    return Output(writer.files)
