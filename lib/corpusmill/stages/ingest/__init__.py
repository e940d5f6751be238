"""Read the inputs into segments, and work out which rows are live and where links lead."""

from collections import Counter

from corpusmill.config import Settings
from corpusmill.corpus import tables
from corpusmill.corpus.segments import segments_with
from corpusmill.corpus.tables import DOCUMENTS, LINKS
from corpusmill.spark.context import StageContext
from corpusmill.stages.ingest import aliases, copies, near
from corpusmill.stages.ingest.reading import read_sources
from corpusmill.stages.ingest.verdicts import standing, write_states
from corpusmill.stages.ingest.versions import superseded
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output, files_of, total_of
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json


def run(context: StageContext, settings: Settings) -> Output:
    parts = read_sources(context, settings)
    counts = {
        name: sum((Counter(part.stats[name]) for part in parts), Counter[str]())
        for name in parts[0].stats
    }
    read = Tables(context.storage, tuple(files_of(parts)))
    segments = segments_with(read, DOCUMENTS)

    versions = superseded(context, segments)
    duplicates, found, signatures = settings.duplicates, [], []
    if duplicates.canonical and counts["rows"]["canonical"]:
        found += copies.same_canonical(context, standing(context, segments, versions))
    if duplicates.text:
        found += copies.same_text(context, standing(context, segments, versions + found))
    if duplicates.near:
        signatures = near.sign(context, segments)
        found += near.similar(context, segments, signatures, versions + found, duplicates.threshold)
    names = []
    if found or (counts["rows"]["aliased"] and read[LINKS].rows):
        names = aliases.follow(context, standing(context, segments, versions), versions + found)
    states = write_states(context, segments, versions, aliases.verdicts(names))

    files = [file for file in read.files if file.table != DOCUMENTS.name]
    files += files_of([*states, *signatures, *aliases.write(context, names)])
    stats = _stats(counts, total_of(states, "live"), read[LINKS].rows)
    return Output(files, stats, _warnings(counts, settings))


def _stats(counts: dict[str, Counter[str]], kept: int, links: int) -> Json:
    documents, skipped = counts["rows"]["documents"], counts["skipped"].total()
    rejected = counts["rejected"]["records"]
    return {
        "records": {
            "read": documents + skipped + rejected,
            "kept": kept,
            "duplicate": documents - kept,
            "skipped": skipped,
            "rejected": rejected,
        },
        "skipped": dict(counts["skipped"].most_common()),
        "remarks": dict(counts["remarks"].most_common()),
        "links": {"kept": links, "rejected": counts["rejected"]["links"]},
        "link_fallbacks": counts["rows"]["link_fallbacks"],
        "empty": counts["rows"]["empty"],
        "damaged_files": {what: counts["damaged"][what] for what in ("records", "links")},
    }


def _warnings(counts: dict[str, Counter[str]], settings: Settings) -> list[str]:
    remarks = counts["remarks"] + Counter({"records without text, kept": counts["rows"]["empty"]})
    warnings = [f"{remark}: {count:,}" for remark, count in remarks.most_common()]
    warnings += [
        f"no record has a usable value in the field that input.{part}_field names"
        for part in settings.input.named_parts
        if not counts["rows"][part]
    ]
    return warnings + [
        f"no record has a value in the field {name!r} of input.fields or input.columns"
        for name in settings.input.kept_fields
        if not counts["fields"][name] and tables.column_of(name) not in DOCUMENTS.schema.names
    ]


STAGE = Stage(
    name="ingest",
    version=1,
    settings=("input", "links", "duplicates"),
    ignores=("input.max_rejected", "input.max_damaged_files"),
    libraries=("ada-url", "mwparserfromhell", "resiliparse", "w3lib"),
    reads=(),
    writes=(
        *(DOCUMENTS, tables.LIVE, tables.DUPLICATES, tables.SIGNATURES, tables.ALIASES),
        *(LINKS, tables.LINK_NAMES, tables.LINK_ANCHORS, tables.LINK_WEIGHTS),
        *(tables.REJECTS, tables.SOURCES),
    ),
    run=run,
)
