"""Following duplicates, redirects and other names of documents to where they end."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, to_arrow, to_numpy
from corpusmill.corpus.tables import ALIASES, BLOCKED_NAME, DOCUMENTS, LINK_NAMES
from corpusmill.engine.relation import Source, for_segment, group, keyed
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.duplicates.exact import shadowed
from corpusmill.ingest.row_status import NOWHERE, OF_ANOTHER_ID, Standing
from corpusmill.ingest.takedown.blocker import blocker_of
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.blocklist import Blocklist
from corpusmill.store.manifest import Output
from corpusmill.store.storage import Storage
from corpusmill.store.writer import TableWriter

# Where several claim one name, the highest has it.
_SPELLING, _CANONICAL, _ALIAS, _REDIRECT, _ID, _DUPLICATE = range(6)


def follow(
    context: StageContext,
    current: list[Standing],
    verdicts: list[ScratchRows],
    spellings: list[ScratchRows],
    blocklist: Blocklist,
) -> list[ScratchRows]:
    """Rows of `id`, a name, and `target`. Those of duplicates keep their place and reason.

    Each step doubles the distance covered, and brings some names of every unfinished chain to its
    end. So when no fewer move than before, those that are marked `moved` go round in circles.
    """
    claims = [
        Source(partial(_claims_of, each), 2 * each.segment[DOCUMENTS].rows) for each in current
    ]
    claims += keyed(verdicts, _claims_in) + keyed(spellings, _claims_by_spelling)
    if blocklist.files:
        claims += [
            Source(partial(_blocked_links, blocklist, each), each.segment[LINK_NAMES].rows)
            for each in current
        ]
    names = group(context, claims, partial(_strongest, blocklist))
    before, moved = None, -1
    while moved not in (0, before):
        names = group(
            context, keyed(names, partial(_by, "id")) + keyed(names, partial(_by, "target")), _jump
        )
        before, moved = moved, sum(context.executor.map(_count_moved, names))
    return names


def _claims(
    names: Column, rows: pa.Table, target: Column, strength: object, reason: object
) -> Rows:
    def filled(value: object) -> object:
        return pa.repeat(value, len(rows)) if isinstance(value, int | str) else value

    places = {"segment": rows["segment"], "row": rows["row"]}
    return Rows.of(names, **places, target=target, strength=filled(strength), reason=filled(reason))


def _claims_of(segment: Standing) -> Iterator[Rows]:
    """Of pages that were merged for their canonical address, only the one that stays claims it."""
    for name, strength, rows in (
        ("id", _ID, segment.rows()),
        ("alias", _ALIAS, segment.rows("alias", also=OF_ANOTHER_ID)),
        ("canonical", _CANONICAL, segment.rows("canonical", also=("variant", "text", "near"))),
    ):
        some = rows.filter(rows[name].is_valid())
        yield _claims(some[name], some, some["id"], strength, "")


def _claims_in(verdicts: pa.Table) -> Rows:
    some = verdicts.filter(pc.not_equal(verdicts["id"], verdicts["target"]))
    strength = pc.if_else(pc.equal(some["reason"], ""), _REDIRECT, _DUPLICATE)
    return _claims(some["id"], some, some["target"], strength, some["reason"])


def _claims_by_spelling(rows: pa.Table) -> Rows:
    nowhere = to_arrow(np.full(len(rows), NOWHERE, np.int32))
    places = pa.table({"segment": nowhere, "row": nowhere})
    return _claims(rows["name"], places, rows["target"], _SPELLING, "")


def _blocked_links(blocklist: Blocklist, segment: Standing) -> Iterator[Rows]:
    names = segment.link_names()
    blocked = names.filter(to_arrow(blocker_of(blocklist).blocks(names)))
    yield _claims_by_spelling(pa.table({"name": blocked, "target": blocked}))


def _strongest(blocklist: Blocklist, claims: Rows) -> pa.Table:
    """A canonical address that several pages name, and that stay apart, is that of none."""
    strength = claims["strength"]
    is_canonical, groups = strength == _CANONICAL, claims.groups()
    eligible = ~is_canonical | (np.bincount(groups, is_canonical)[groups] == 1)
    best = claims.best(eligible, strength, claims.earliness("target"))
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


def verdicts(names: list[ScratchRows]) -> list[Source]:
    """Those on duplicates, now naming the live document at the end of the chain."""
    return keyed(names, _verdicts)


def _verdicts(names: pa.Table) -> Rows:
    some = names.filter(pc.not_equal(names["reason"], ""))
    return for_segment(shadowed(Rows(some), some["target"], some["reason"]))


def write(context: StageContext, names: list[ScratchRows]) -> list[Output]:
    return context.executor.map(partial(_write, context.storage), names)


def _write(storage: Storage, names: ScratchRows) -> Output:
    with TableWriter(storage, ALIASES) as writer:
        for rows in names.batches():
            ended = rows.filter(pc.invert(rows["moved"]))
            writer.append(name=ended["id"], target=ended["target"])
    return Output(writer.files)
