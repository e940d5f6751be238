"""Following duplicates, redirects and other names of documents to where they end."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, to_arrow, to_numpy
from corpusmill.corpus.tables import ALIASES, BLOCKED_NAME, LINK_NAMES
from corpusmill.engine.relation import for_segment, group, keyed
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.duplicates.exact import shadowed
from corpusmill.ingest.row_status import COPY_REASONS, NOWHERE, SegmentStatus, keyed_segments
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

# Where several claim one name, the highest has it.
_VARIANT, _CANONICAL, _ALIAS, _REDIRECT, _ID, _DUPLICATE = range(6)


def follow(
    context: StageContext,
    current: list[SegmentStatus],
    statuses: list[ScratchRows],
    variants: list[ScratchRows],
    blocklist: Blocklist,
) -> list[ScratchRows]:
    """Return each name (`id`) with its final `target`. Duplicates keep their place and reason.

    Each step doubles the distance covered, and brings some names of every unfinished chain to its
    end. So when no fewer move than before, those that are marked `moved` go round in circles.
    """
    claims = keyed_segments(current, _claims_of, per_row=2)
    claims += keyed(statuses, _claims_in) + keyed(variants, _claims_by_variant)
    if blocklist.files:
        claims += keyed_segments(current, partial(_blocked_links, blocklist), LINK_NAMES)
    names = group(context, claims, partial(_strongest, blocklist))
    before, moved = None, -1
    while moved not in (0, before):
        both_ends = keyed(names, partial(_by, "id")) + keyed(names, partial(_by, "target"))
        names = group(context, both_ends, _jump)
        before, moved = moved, sum(context.executor.map(_count_moved, names))
    return names


def _claims(
    names: Column, rows: pa.Table, target: Column, strength: object, reason: object
) -> Rows:
    def filled(value: object) -> object:
        return pa.repeat(value, len(rows)) if isinstance(value, int | str) else value

    places = {"segment": rows["segment"], "row": rows["row"]}
    return Rows.of(names, **places, target=target, strength=filled(strength), reason=filled(reason))


def _claims_of(status: SegmentStatus) -> Iterator[Rows]:
    """Of pages that were merged for their canonical address, only the one that stays claims it."""
    rows = status.read("alias", "canonical")
    for name, strength, also in (
        ("id", _ID, ()),
        ("alias", _ALIAS, COPY_REASONS),
        ("canonical", _CANONICAL, ("variant", "text", "near")),
    ):
        named = rows.filter(pc.and_(rows[name].is_valid(), to_arrow(status.live(also))))
        yield _claims(named[name], named, named["id"], strength, "")


def _claims_in(statuses: pa.Table) -> Rows:
    leading = statuses.filter(pc.not_equal(statuses["id"], statuses["target"]))
    strength = pc.if_else(pc.equal(leading["reason"], ""), _REDIRECT, _DUPLICATE)
    return _claims(leading["id"], leading, leading["target"], strength, leading["reason"])


def _claims_by_variant(rows: pa.Table) -> Rows:
    nowhere = to_arrow(np.full(len(rows), NOWHERE, np.int32))
    places = pa.table({"segment": nowhere, "row": nowhere})
    return _claims(rows["name"], places, rows["target"], _VARIANT, "")


def _blocked_links(blocklist: Blocklist, status: SegmentStatus) -> Iterator[Rows]:
    names = status.link_names()
    blocked = names.filter(to_arrow(blocker_of(blocklist).blocks(names)))
    yield _claims_by_variant(pa.table({"name": blocked, "target": blocked}))


def _strongest(blocklist: Blocklist, claims: Rows) -> pa.Table:
    """A canonical address that several pages name, and that stay apart, is that of none."""
    strength = claims["strength"]
    is_canonical, groups = strength == _CANONICAL, claims.groups()
    eligible = ~is_canonical | (np.bincount(groups, is_canonical)[groups] == 1)
    best = claims.best(eligible, strength, claims.byte_order_priority("target"))
    names = claims.take(np.unique(best[best >= 0])).table
    targets = names["target"]
    if blocklist.files:
        blocker = blocker_of(blocklist)
        is_blocked = blocker.blocks(names["key"]) | blocker.blocks(targets)
        targets = pc.if_else(to_arrow(is_blocked), BLOCKED_NAME, targets)
    names = names.drop_columns(["strength", "target"]).append_column("target", targets)
    return names.filter(pc.not_equal(names["key"], targets)).rename_columns({"key": "id"})


def _by(name: str, names: pa.Table) -> Rows:
    columns = {column: names[column] for column in ("id", "segment", "row", "target", "reason")}
    return Rows.of(names[name], **columns, asks=np.full(len(names), name == "target"))


def _jump(rows: Rows) -> pa.Table:
    """Each name now points where its target did. A circle of redirects leads nowhere."""
    at = np.flatnonzero(rows["asks"])
    onward = rows.best(~rows["asks"])[at]
    target = take(rows.table["target"], np.where(onward >= 0, onward, at))
    names = rows.take(at).table.drop_columns(["key", "asks", "target"])
    names = names.append_column("target", target).append_column("moved", to_arrow(onward >= 0))
    return names.filter(pc.not_equal(names["id"], names["target"]))


def _count_moved(names: ScratchRows) -> int:
    return sum(int(to_numpy(rows["moved"]).sum()) for rows in names.batches())


def duplicate_statuses(names: pa.Table) -> Rows:
    """The statuses of duplicates, which now name the live document at the end of the chain."""
    duplicates = names.filter(pc.not_equal(names["reason"], ""))
    return for_segment(shadowed(Rows(duplicates), duplicates["target"], duplicates["reason"]))


def write(context: StageContext, names: list[ScratchRows]) -> list[DataFile]:
    return files_of(context.executor.map(partial(_write, context.storage), names))


def _write(storage: Storage, names: ScratchRows) -> Output:
    with TableWriter(storage, ALIASES) as writer:
        for rows in names.batches():
            ended = rows.filter(pc.invert(rows["moved"]))
            writer.append(name=ended["id"], target=ended["target"])
    return Output(writer.files)
