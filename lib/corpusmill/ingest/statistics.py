"""The statistics and warnings of an ingest."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from corpusmill.corpus.tables import DOCUMENTS, column_of
from corpusmill.engine.relation import by_key, keyed
from corpusmill.engine.scratch import ScratchRows
from corpusmill.engine.shuffle import KeyRange
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.history.version_status import Resolution
from corpusmill.ingest.settings import InputSettings
from corpusmill.ingest.source_manifest import SourceEntry
from corpusmill.ingest.split_reader import REVISITS
from corpusmill.kernels.rows import Rows
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile

UNRESOLVED = "revisit without its original"

Counts = dict[str, Counter[str]]


def summed(entries: Iterable[SourceEntry]) -> Counts:
    """The counts of files, by group and name."""
    groups = ("rejected", "damaged", "skipped", "remarks", "rows", "fields")
    counts = {group: Counter[str]() for group in groups}
    for entry in entries:
        for key, count in entry.counts.items():
            group, _, name = key.partition("/")
            counts[group][name] += count
    return counts


def count_collisions(counts: Counts, rejects: list[DataFile]) -> None:
    """Count these records as rejected, although the readers of their files took them for usable."""
    collisions = sum(file.rows for file in rejects)
    counts["rows"]["collisions"] = collisions
    counts["rejected"]["records"] += collisions


def count_skipped(counts: Counts, resolved: Counter[str], blocked: int) -> None:
    """A revisit for which a page was copied counts as that page."""
    skipped, unresolved = counts["skipped"], resolved["unresolved revisits"]
    skipped[REVISITS] -= unresolved + resolved["copies for revisits"]
    skipped.update({UNRESOLVED: unresolved, "blocked": blocked})
    counts["skipped"] = +skipped


def record_stats(counts: Counts, written: Counter[str]) -> Json:
    kept, duplicate = written["live"], written["duplicate"]
    links = written["links"] + counts["rows"]["edges"]
    skipped, rejected = counts["skipped"].total(), counts["rejected"]["records"]
    return {
        "records": {
            "read": kept + duplicate + skipped + rejected,
            "kept": kept,
            "duplicate": duplicate,
            "skipped": skipped,
            "rejected": rejected,
        },
        "skipped": dict(counts["skipped"].most_common()),
        "remarks": dict(counts["remarks"].most_common()),
        "links": {"kept": links, "rejected": counts["rejected"]["links"]},
        "link_fallbacks": counts["rows"]["link_fallbacks"],
        "empty": counts["rows"]["empty"],
    }


def reading_stats(counts: Counts) -> Json:
    """Count what this run alone read, for the guards: a large root must not hide a bad day."""
    rows = counts["rows"]
    records = rows["documents"] + rows["revisits"] - rows["collisions"]
    rejected, damaged = counts["rejected"], counts["damaged"]
    return {
        what: {"usable": usable, "rejected": rejected[what], "damaged": damaged[what]}
        for what, usable in (("records", records), ("links", rows["edges"]))
    }


def warnings_of(counts: Counts, settings: InputSettings, resolution: Resolution) -> list[str]:
    remarks = counts["remarks"] + Counter({"records without text, kept": counts["rows"]["empty"]})
    warnings = [f"{remark}: {count:,}" for remark, count in remarks.most_common()]
    unseen = [
        f"the field that input.{p}_field names"
        for p in settings.named_parts
        if not counts["rows"][p]
    ]
    unseen += [
        f"the field {name!r} of input.fields or input.columns"
        for name in settings.named_fields
        if not counts["fields"][name] and column_of(name) not in DOCUMENTS.schema.names
    ]
    if counts["rows"]["documents"]:
        warnings += [f"no record has a usable value in {field}" for field in unseen]
    if collisions := counts["rows"]["collisions"]:
        warnings.append(
            f"records rejected because other content has their id: {collisions:,}. "
            "See input.same_id."
        )
    if unresolved := resolution.counts["unresolved revisits"]:
        warnings.append(
            f"revisits whose original is in no input so far: {unresolved:,}. "
            "They count once its archive is added."
        )
    if unknown := resolution.counts["unknown"]:
        examples = [name[:60] for name in resolution.unknown_examples[:3]]
        warnings.append(
            f"ids to delete that the root has never had: {unknown:,}, such as {examples}"
        )
    return warnings


def count_changes(context: IngestContext, flipped: list[ScratchRows], kept: int) -> Json:
    """Count by id and content, from the rows that became or ceased to be live."""
    counts = Counter[str]()
    if context.change.base is None:
        counts["added"] = kept
    elif flipped:
        counts = sum(by_key(context, keyed(flipped, _by_id), _count), counts)
    changes = {name: counts[name] for name in ("added", "replaced", "deleted")}
    return changes | {"unchanged": kept - counts["added"] - counts["replaced"]}


def _by_id(rows: pa.Table) -> Rows:
    return Rows.of(rows["id"], live=rows["live"], digest=rows["digest"])


def _count(arrived: KeyRange[Rows]) -> Counter[str]:
    counts = Counter[str]()
    for rows in arrived.chunks:
        firsts = np.flatnonzero(rows.key_starts())
        now, before = rows.best(rows["live"])[firsts], rows.best(~rows["live"])[firsts]
        differs = rows["digest"][now] != rows["digest"][before]
        counts["added"] += int((before < 0).sum())
        counts["deleted"] += int((now < 0).sum())
        counts["replaced"] += int(((before >= 0) & (now >= 0) & differs).sum())
    return counts
