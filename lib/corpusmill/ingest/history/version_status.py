"""From the rows that share an id to row statuses, tombstones and the rejects of collisions."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow, to_numpy
from corpusmill.corpus.document import Kind
from corpusmill.corpus.tables import REJECTS, TOMBSTONES, State
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.engine.shuffle import KeyRange
from corpusmill.ingest.history.collisions import find_collisions, tag_collisions
from corpusmill.ingest.history.id_tags import UNTAGGED, with_tags
from corpusmill.ingest.history.input_files import InputFiles
from corpusmill.ingest.history.latest_version import choose_versions
from corpusmill.ingest.history.match_records import NO_FILE, UNKNOWN, Role, match_records
from corpusmill.ingest.history.revisits import find_originals
from corpusmill.ingest.row_status import NOWHERE, place_of, status_table
from corpusmill.ingest.source_manifest import Drift
from corpusmill.ingest.web.urls import WEB_ADDRESS
from corpusmill.kernels.radix import sort_order
from corpusmill.kernels.rows import Rows, best_of
from corpusmill.kernels.strings import take
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter

COLLISIONS = "collisions"
"""The part of `rejects` that each run makes anew."""

_EXAMPLES = 3
_SHOWN_CHARACTERS = 200


class Resolution(NamedTuple):
    """The result for a range of ids, or for all."""

    statuses: list[ScratchRows]
    tombstones: list[DataFile]
    earlier_collisions: list[DataFile]
    new_collisions: list[DataFile]
    """The rejects of records that are new in this run, or read in a new way."""
    counts: Counter[str]
    """By the names of `_Versions.counts`, and the `unknown` ids of the delete list."""
    unknown_examples: list[str]

    @classmethod
    def concat(cls, parts: list["Resolution"]) -> "Resolution":
        whole = cls([], [], [], [], Counter(), [])
        for part in parts:
            whole.statuses.extend(part.statuses)
            whole.tombstones.extend(part.tombstones)
            whole.earlier_collisions.extend(part.earlier_collisions)
            whole.new_collisions.extend(part.new_collisions)
            whole.counts.update(part.counts)
            whole.unknown_examples.extend(part.unknown_examples)
        return whole


def resolve_range(
    storage: Storage, scratch: Storage, files: InputFiles, same_id: str, arrived: KeyRange[Rows]
) -> Resolution:
    counts, examples = Counter[str](), list[str]()
    with (
        TableWriter(storage, TOMBSTONES) as tombstones,
        TableWriter(storage, REJECTS, COLLISIONS) as earlier,
        TableWriter(storage, REJECTS, COLLISIONS) as new,
    ):

        def resolve(rows: Rows) -> pa.Table:
            versions = _Versions(rows, files, same_id)
            tombstones.append(**versions.tombstones())
            earlier.append(**versions.rejects(~versions.is_newly_read))
            new.append(**versions.rejects(versions.is_newly_read))
            unknown = versions.unknown_ids()
            counts.update(versions.counts(), unknown=len(unknown))
            examples.extend(unknown[: _EXAMPLES - len(examples)].to_pylist())
            return versions.statuses()

        saved = save(scratch, map(resolve, arrived.chunks))
    statuses = [saved] if saved else []
    return Resolution(statuses, tombstones.files, earlier.files, new.files, counts, examples)


class _Versions:
    """A chunk of rows, in which all those of an id lie together. Arrays have a value for each."""

    def __init__(self, rows: Rows, files: InputFiles, same_id: str) -> None:
        self._rows, self._files = rows, files
        role, file = rows["role"], rows["file"]
        self._role = role
        self._matches = match_records(rows, files.untouched[file], rows["drift"])
        predecessor = self._matches.predecessor
        is_read = role == Role.READ
        is_new = is_read & (predecessor < 0)
        is_successor = is_read & ~is_new

        self._generation = np.where(is_read, files.generation[file], rows["generation"])
        aged = is_successor & (role[predecessor] != Role.TOMBSTONE)
        self._generation[aged] = rows["generation"][predecessor[aged]]
        self._tags = rows["tag"].copy()
        former = np.where(is_successor, predecessor, self._matches.edited)
        inherits = (former >= 0) & (self._tags == UNTAGGED)
        self._tags[inherits] = rows["tag"][former[inherits]]

        self._requested = self._named_in_delete_list() & (role <= Role.WITHDRAWN)
        self._deleted = self._requested | self._matches.deleted
        self._present = (role <= Role.READ) & ~self._deleted

        documents = self._present & (rows["kind"] <= Kind.EXTRACT)
        self._is_copy = documents & (rows["is_revisit"] > 0)
        documents &= ~self._is_copy
        self._later, self._rejected = np.arange(len(rows)), np.zeros(len(rows), bool)
        if same_id == "reject":
            self._later, self._rejected = find_collisions(
                rows, documents, self._generation, self._order
            )
        elif same_id == "keep":
            self._tags = tag_collisions(
                rows, self._tags, documents, is_new, self._generation, self._order, files.names
            )
        # A row that was read comes with the generation of this run.
        is_of_this_run = self._generation == rows["generation"]
        self.is_newly_read = is_read & (is_of_this_run | (rows["drift"] > Drift.NONE))
        self._renamed = self._present & (self._tags != rows["tag"])
        self._eligible = self._present & ~self._rejected
        withdrawn = (role == Role.WITHDRAWN) & ~self._deleted
        self._originals = find_originals(rows, self._eligible, withdrawn)

    def counts(self) -> dict[str, int]:
        is_address = to_numpy(pc.match_substring_regex(self._rows.keys, WEB_ADDRESS))
        counted = {
            "renamed": self._renamed,
            "web addresses": self._present & is_address,
            "open revisits": self._originals.is_open,
            "unresolved revisits": self._present & (self._originals.content < 0),
            "copies for revisits": self._is_copy,
        }
        return {name: int(rows.sum()) for name, rows in counted.items()}

    @cached_property
    def _order(self) -> Array:
        """The rank of each record by arrival."""
        rows, order = self._rows, np.empty(len(self._rows), np.int64)
        arrival = self._generation, np.maximum(rows["file"], 0), rows["position"], rows["row"]
        order[sort_order(*arrival)] = np.arange(len(rows))
        return order

    def _named_in_delete_list(self) -> Array:
        """An id without a tag names the records of every tag."""
        requests = self._role == Role.REQUEST
        if not requests.any():
            return requests
        with_any_tag = self._rows.best(requests & (self._tags == UNTAGGED)) >= 0
        return with_any_tag | (best_of(self._rows.groups(self._tags), requests) >= 0)

    def _ids(self, at: Array) -> Column:
        return with_tags(take(self._rows.keys, at), self._tags[at])

    def unknown_ids(self) -> Column:
        """The ids in the delete list that name no record."""
        rows, requests = self._rows, self._role == Role.REQUEST
        if not requests.any():
            return self._ids(np.flatnonzero(requests))
        groups = rows.groups(self._tags)
        named = np.where(self._tags == UNTAGGED, rows.best(~requests), best_of(groups, ~requests))
        return self._ids(np.unique(best_of(groups, requests)[named < 0]))

    def tombstones(self) -> dict[str, object]:
        """The columns of `tombstones`. A matched one gives way to that of the new row."""
        rows, files = self._rows, self._files
        dead = (self._deleted | (self._role == Role.TOMBSTONE)) & ~self._matches.succeeded
        at = np.flatnonzero(dead)
        role, file, position = self._role[at], rows["file"][at], rows["position"][at]
        drift = np.where(role == Role.READ, Drift.NONE, rows["drift"][at])
        has_left_its_file = (role != Role.READ) & files.read[file] & (drift == Drift.NONE)
        is_record = role != Role.TOMBSTONE
        own_file = files.locations(np.where(is_record, file, NO_FILE))
        body = rows["body_digest"][at]
        return {
            "id": self._ids(at),
            "version": rows["version"][at],
            "file": pc.coalesce(own_file, take(rows.table["detail"], at)),
            "position": pa.array(position, mask=has_left_its_file | (position == UNKNOWN)),
            "body_digest": pa.array(body, mask=body == UNKNOWN),
            "drift": drift,
        }

    def rejects(self, among: Array) -> dict[str, object]:
        rows, at = self._rows, np.flatnonzero(self._rejected & among)
        later = self._later[at]
        reasons = pc.binary_join_element_wise(
            'its id "',
            pc.utf8_slice_codeunits(self._ids(at), 0, _SHOWN_CHARACTERS),
            '" is also that of other content, in ',
            self._files.locations(rows["file"][later]),
            " at ",
            to_arrow(rows["position"][later]).cast(pa.string()),
            ". See input.same_id.",
            "",
        )
        file = self._files.locations(rows["file"][at])
        return {"file": file, "position": rows["position"][at], "reason": reasons}

    def statuses(self) -> pa.Table:
        """The statuses of the rows that are not simply live."""
        rows, eligible, originals = self._rows, self._eligible, self._originals
        chosen = choose_versions(
            rows, rows.groups(self._tags), eligible, self._order, originals.content
        )
        as_it_was = (self._generation == rows["generation"]) & ~self._renamed
        plain = chosen.live & (chosen.title_from < 0) & as_it_was
        at = np.flatnonzero(~plain & (self._role <= Role.WITHDRAWN))
        selected, ids = rows.take(at), self._ids(at)
        live, attached, retired = chosen.live[at], chosen.attached[at], chosen.retired[at]
        duplicate = eligible[at] & ~live & (selected["kind"] <= Kind.EXTRACT)
        redirect = attached & (selected["kind"] != Kind.METADATA)
        representative = pc.if_else(to_arrow(duplicate & ~retired), ids, None)
        titles = take(rows.table["detail"], np.maximum(chosen.title_from[at], 0))
        in_state = [live, attached, self._present[at]]
        state = np.select(in_state, [State.LIVE, State.ATTACHED, State.SHADOWED], State.DELETED)
        reason = np.select([duplicate & retired, duplicate], [2, 1], 0)
        last_resort, places = originals.last_resort[at], place_of(rows["segment"], rows["row"])
        return status_table(
            len(at),
            segment=selected["segment"],
            row=selected["row"],
            state=state,
            id=ids,
            reason=take(pa.array(["", "id", "retired"]), reason),
            target=pc.if_else(to_arrow(redirect), selected.table["detail"], representative),
            title=pc.if_else(to_arrow(chosen.title_from[at] >= 0), titles, None),
            generation=self._generation[at],
            requested=self._requested[at],
            renamed=self._renamed[at],
            original=pa.array(
                np.where(last_resort >= 0, places[last_resort], NOWHERE),
                mask=~originals.is_open[at],
            ),
        )
