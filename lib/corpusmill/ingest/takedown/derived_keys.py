"""Deriving more keys from the records that a rule blocks: their text, their id and their place.

With these keys a record stays blocked when a setting gives it another id or another text, and a
copy of its text is blocked too, also after the record itself has gone.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, hashes, to_arrow, to_numpy
from corpusmill.corpus.segments import NO_TEXT, Segment, without_empty
from corpusmill.corpus.tables import DOCUMENTS, LIVE, TOMBSTONES
from corpusmill.engine.relation import for_segment, group, keyed, to_segments
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.errors import CorpusmillError
from corpusmill.ingest.change import Change, IngestContext
from corpusmill.ingest.files.numbered_files import NumberedFiles
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.formats.detection import ARCHIVES
from corpusmill.ingest.row_status import SegmentStatus, keyed_segments, segment_statuses
from corpusmill.ingest.takedown.blocker import NO_RULE, Blocker, blocker_of, other_addresses
from corpusmill.ingest.takedown.tables import BLOCK_RULES, DERIVED_KEYS, KeyKind
from corpusmill.kernels.rows import Rows
from corpusmill.store.blocklist import Blocklist, change_blocklist
from corpusmill.store.records import fingerprint
from corpusmill.store.snapshot import load_snapshot, snapshot_numbers
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class _Derived:
    """What one segment, or one file of an older snapshot, has given."""

    new_keys: ScratchRows | None
    used_rules: Array
    copies: int
    """Rows that no rule names, and that are hidden for their text."""


def derive_keys(
    context: IngestContext,
    segments: list[Segment],
    versions: list[ScratchRows],
    duplicates: list[ScratchRows],
) -> Blocklist:
    """Add to the root's list the keys of all that it blocks in these segments, and return it."""
    blocklist = context.change.blocklist or Blocklist(context.storage)
    if not blocklist.files:
        return blocklist
    files = _Files.of(context.change, context.scratch)
    leaders = segment_statuses(context, segments, versions) if duplicates else []
    earlier = _earlier_records(context, segments) if context.change.has_new_blocks else []
    used_rules = [np.empty(0, np.int64)]
    while blocklist.files:
        mates = keyed(_cluster_mates(context, blocklist, leaders, duplicates), for_segment)
        derive = partial(_derive, context.scratch, blocklist, files)
        results = to_segments(context, mates, segments, derive)
        results += context.executor.map(partial(_derive_texts, context.scratch, blocklist), earlier)
        earlier = []
        used_rules += [each.used_rules for each in results]
        new_keys = [each.new_keys for each in results if each.new_keys]
        if not new_keys:
            _warn(context.change, blocklist, used_rules, sum(each.copies for each in results))
            break
        written = _write(context.storage, new_keys)
        blocklist = change_blocklist(context.storage, partial(_with_keys, written))
    return blocklist


def _earlier_records(context: IngestContext, segments: list[Segment]) -> list[Tables]:
    """The tombstones and the other segments of every snapshot that is kept, one file in each."""
    storage = context.storage
    found: dict[str, DataFile] = {}
    for number in snapshot_numbers(storage):
        with suppress(CorpusmillError):  # a damaged snapshot gives no answers either
            files = load_snapshot(storage, number).manifest("ingest").output.files
            found |= {f.checksum: f for f in files if f.table in (DOCUMENTS.name, TOMBSTONES.name)}
    current = {file.checksum for segment in segments for file in segment[DOCUMENTS].files}
    return [Tables(storage, (file,)) for checksum, file in found.items() if checksum not in current]


def _derive_texts(scratch: Storage, blocklist: Blocklist, tables: Tables) -> _Derived:
    """Derive the keys of texts whose records have gone, so that no copy can stand in for one."""
    blocker = blocker_of(blocklist)
    try:
        if tables[DOCUMENTS].files:
            ids, urls = tables[DOCUMENTS].read(["id", "url"]).columns
            texts = Segment("", tables).body_digests()
        else:
            ids, stored = tables[TOMBSTONES].read(["id", "body_digest"]).columns
            urls, texts = ids, without_empty(to_numpy(stored.fill_null(NO_TEXT)))
    except CorpusmillError as error:
        log.warning("the texts that an older snapshot has for the blocks are unknown: %s", error)
        return _Derived(None, np.empty(0, np.int64), 0)
    matches = np.vstack([blocker.rules_of(ids), blocker.rules_of(other_addresses(ids, urls))])
    new_keys = [_new_keys(blocker, KeyKind.TEXT, texts, rules) for rules in matches]
    return _Derived(save(scratch, new_keys), np.unique(matches), 0)


def _new_keys(blocker: Blocker, kind: KeyKind, keys: Array, rules: Array) -> pa.Table:
    at = np.flatnonzero((rules != NO_RULE) & (keys != NO_TEXT))
    at = at[~blocker.has_derived(keys[at], rules[at])]
    kinds = np.full(len(at), kind, np.int8)
    return pa.table([kinds, keys[at], rules[at]], schema=DERIVED_KEYS.schema)


@dataclass(frozen=True)
class _Files:
    """A name for the bytes of each input file."""

    stored: NumberedFiles
    read: NumberedFiles

    @classmethod
    def of(cls, change: Change, scratch: Storage) -> "_Files":
        def named(files: list[SourceFile]) -> NumberedFiles:
            rows = pa.table(
                {
                    "location": pa.array([file.location for file in files], pa.string()),
                    "name": pa.array([fingerprint(file.identity) for file in files], pa.string()),
                    "is_archive": pa.array([file.format in ARCHIVES for file in files], pa.bool_()),
                }
            )
            return NumberedFiles.of(scratch, rows)

        stored = [entry.file for entry in change.source_manifest.values()]
        return cls(named(stored), named(change.to_read))

    def places(self, segment: Segment) -> Column:
        """Name each row's place. In an archive the id counts too, as settings shift positions."""
        files = self.stored if segment[LIVE].rows else self.read
        location, position, ids = segment[DOCUMENTS].read(["file", "position", "id"]).columns
        own = files.take(files.numbers(location))
        within = pc.if_else(own["is_archive"], ids, "")
        return pc.binary_join_element_wise(own["name"], position.cast(pa.string()), within, " ")


def _first(rules: Array) -> Array:
    """The first rule in each column that is not NO_RULE."""
    return np.take_along_axis(rules, (rules != NO_RULE).argmax(axis=0, keepdims=True), 0)[0]


def _derive(
    scratch: Storage,
    blocklist: Blocklist,
    files: _Files,
    segment: Segment,
    mates: pa.Table | None,
) -> _Derived:
    blocker = blocker_of(blocklist)
    ids, urls = segment[DOCUMENTS].read(["id", "url"]).columns
    texts, place_names = segment.body_digests(), files.places(segment)
    places, copy_places = (
        hashes(place_names, kind) for kind in (KeyKind.PLACE, KeyKind.PLACE_OF_COPY)
    )
    by_id, by_url = blocker.rules_of(ids), blocker.rules_of(other_addresses(ids, urls))
    matches = np.vstack([by_id, by_url, blocker.rules_of_keys(places)])
    is_named = np.count_nonzero(matches, axis=0) > 0
    as_mate = np.full(len(ids), NO_RULE)
    if mates is not None:
        as_mate[to_numpy(mates["row"])] = to_numpy(mates["rule"])
    as_copy = np.where(is_named, NO_RULE, blocker.rules_of_keys(texts))
    unnamed = hashes(pc.if_else(to_arrow(is_named & ~by_id.any(axis=0)), ids, None), KeyKind.ID)

    new = [
        _new_keys(blocker, KeyKind.TEXT, texts, as_mate),
        _new_keys(blocker, KeyKind.TEXT, texts, blocker.rules_of_keys(copy_places)),
        _new_keys(blocker, KeyKind.PLACE_OF_COPY, copy_places, as_copy),
    ]
    for kind, keys in ((KeyKind.TEXT, texts), (KeyKind.PLACE, places), (KeyKind.ID, unnamed)):
        new += [_new_keys(blocker, kind, keys, rules) for rules in matches]
    return _Derived(save(scratch, new), np.unique(matches), int(np.count_nonzero(as_copy)))


def _cluster_mates(
    context: IngestContext,
    blocklist: Blocklist,
    segments: list[SegmentStatus],
    duplicates: list[ScratchRows],
) -> list[ScratchRows]:
    """Find the duplicates and representatives of blocked documents: `segment`, `row`, `rule`."""
    if not duplicates:
        return []
    leaders = keyed_segments(segments, partial(_as_leaders, blocklist))
    return group(context, leaders + keyed(duplicates, partial(_by_leader, blocklist)), _mates)


def _members(blocklist: Blocklist, leaders: Column, rows: pa.Table, follows: bool) -> Rows:
    rule = _first(blocker_of(blocklist).rules_of(rows["id"]))
    places = {name: rows[name] for name in ("segment", "row")}
    return Rows.of(leaders, **places, rule=rule, follows=np.full(len(rows), follows))


def _as_leaders(blocklist: Blocklist, status: SegmentStatus) -> Iterator[Rows]:
    rows = status.live_rows()
    yield _members(blocklist, rows["id"], rows, follows=False)


def _by_leader(blocklist: Blocklist, duplicates: pa.Table) -> Rows:
    return _members(blocklist, duplicates["target"], duplicates, follows=True)


def _mates(rows: Rows) -> pa.Table:
    blocked = rows.best(rows["rule"] != NO_RULE)
    at = np.flatnonzero((blocked >= 0) & (rows.best(rows["follows"]) >= 0))
    mates = rows.take(at).table.select(["segment", "row"])
    return mates.append_column("rule", to_arrow(rows["rule"][blocked[at]]))


def _write(storage: Storage, new_keys: list[ScratchRows]) -> list[DataFile]:
    with TableWriter(storage, DERIVED_KEYS) as writer:
        for saved in new_keys:
            for rows in saved.batches():
                writer.append_table(rows)
    return writer.files


def _with_keys(new_keys: list[DataFile], blocklist: Blocklist) -> list[DataFile]:
    """Another writer may have lifted all blocks meanwhile."""
    return [*blocklist.files, *new_keys] if blocklist.files else []


def _warn(change: Change, blocklist: Blocklist, used_rules: list[Array], copies: int) -> None:
    """Warn only in the log, since the warnings of a stage are stored and shown in reports."""
    if copies:
        log.warning("records blocked because they have a blocked text: %s", f"{copies:,}")
    if not change.has_new_blocks:
        return
    lines, keys = blocklist.tables[BLOCK_RULES].read(["line", "key"]).columns
    matched = lines.filter(to_arrow(np.isin(to_numpy(keys), np.concatenate(used_rules))))
    unused = pc.unique(lines.filter(pc.invert(pc.is_in(lines, pc.unique(matched)))))
    if len(unused):
        log.warning(
            "blocks that match no record so far: %s, such as %s. A whole site is host:NAME.",
            f"{len(unused):,}",
            [line[:60] for line in unused[:3].to_pylist()],
        )
