"""Following a record whose id has changed, by a setting or because the id is its line number.

Records are matched among the rows of their id. So before that, earlier rows meet those that were
read by their place in the file, or by their text, and take the new id.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, columns_of, to_arrow, to_numpy
from corpusmill.engine.relation import Source, group, keyed
from corpusmill.ingest.change import IngestContext
from corpusmill.ingest.files.id_lists import read_ids
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.history.id_tags import with_tags
from corpusmill.ingest.history.input_files import InputFiles
from corpusmill.ingest.history.match_records import UNKNOWN, Role, paired
from corpusmill.ingest.source_manifest import Drift
from corpusmill.kernels.rows import Rows


def under_new_ids(context: IngestContext, sources: list[Source], files: InputFiles) -> list[Source]:
    """Key all tombstones by their current id, and add a row for each record whose id changed."""
    follower = _Follower(files, context.change.delete)
    by_place = [Source(partial(follower.by_place, source), source.rows) for source in sources]
    return keyed(group(context, by_place, follower.follow), _by_id)


def _by_id(rows: pa.Table) -> Rows:
    return Rows(rows).sorted()


@dataclass(frozen=True)
class _Follower:
    files: InputFiles
    delete: SourceFile | None

    def by_place(self, source: Source) -> Iterator[Rows]:
        for rows in source.blocks():
            wanted = self.files.read[rows["file"]] | (rows["role"] == Role.TOMBSTONE)
            rows = rows.take(np.flatnonzero(wanted))
            file, body = rows["file"], rows["body_digest"]
            by_text = np.where(body == UNKNOWN, rows["version"], body)
            place = np.where(self.files.same_positions[file], rows["position"], by_text)
            parts = (to_arrow(values).cast(pa.string()) for values in (file, place))
            columns = columns_of(rows.table.drop_columns("key"))
            yield Rows.of(pc.binary_join_element_wise(*parts, " "), id=rows.keys, **columns)

    def follow(self, rows: Rows) -> pa.Table:
        role, ids = rows["role"], rows.table["id"]
        read = role == Role.READ
        earlier = ~read & (rows["position"] != UNKNOWN)
        id_numbers = to_numpy(pc.index_in(ids, pc.unique(ids)))
        for same_id in paired(rows, read, earlier, [rows.groups(), id_numbers], repeats=False):
            read[same_id] = earlier[same_id] = False
        earlier &= (rows["drift"] > Drift.NONE) | _is_position(ids, rows["position"])
        successors, found = paired(rows, read, earlier, [rows.groups()], repeats=False)

        # What takes the new id is the new row, with the generation or the deletion of the old.
        deleted = (role[found] == Role.TOMBSTONE) | self._is_requested(rows.take(found))
        changes = {
            "role": to_arrow(np.where(deleted, Role.TOMBSTONE, Role.REMEMBERED).astype(np.int8)),
            "detail": self.files.locations(rows["file"][successors]),
            "generation": to_arrow(rows["generation"][found]),
            "drift": to_arrow(np.full(len(successors), Drift.NONE, np.int64)),
        }
        moved = rows.take(successors).table
        for name, values in changes.items():
            moved = moved.set_column(moved.column_names.index(name), name, values)
        stays = role == Role.TOMBSTONE
        stays[found] = False
        joined = pa.concat_tables([rows.take(np.flatnonzero(stays)).table, moved])
        return joined.drop_columns("key").rename_columns({"id": "key"})

    def _is_requested(self, rows: Rows) -> Array:
        """A delete list may name the ids as they were before this run."""
        named = np.zeros(len(rows), bool)
        if self.delete and len(rows):
            spellings = (rows.table["id"], with_tags(rows.table["id"], rows["tag"]))
            for listed in read_ids(self.delete):
                for ids in spellings:
                    named |= to_numpy(pc.is_in(ids, listed))
        return named


def _is_position(ids: Column, positions: Array) -> Array:
    """Whether each id is of the form FILE:POSITION."""
    ends = pc.struct_field(pc.extract_regex(ids, r":(?P<position>\d+)$"), "position")
    return to_numpy(pc.equal(ends, to_arrow(positions).cast(pa.string())).fill_null(False))
