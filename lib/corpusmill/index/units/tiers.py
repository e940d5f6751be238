"""Which segments make a unit, and when units are merged again.

Each unit that is not full is several times as large as all smaller ones together. So there are few
of those, and a document is merged again only when its unit can grow by a good share.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpusmill.arrays import offsets_of, run_starts
from corpusmill.corpus.segments import Segment
from corpusmill.index.tables import LENGTHS, POSITIONS, POSTINGS, TERMS, UNIT_SEGMENTS
from corpusmill.store.concurrency import read_each
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import fingerprint
from corpusmill.store.table_set import Tables

LARGEST_UNIT_BYTES = 2 << 30
SMALLEST_UNIT_BYTES = 16 << 20
"""A smaller one joins the next that is made."""

_SEGMENT_BYTES = 32 << 10
"""Opening a segment's files takes as long as merging so many bytes."""
_TIER_RATIO = 4
_MOST_GONE = 0.25
"""A unit is merged again once this share of its rows is in segments that are gone."""
_WEIGHT_OF_LENGTHS, _LEAST_BYTES_OF_A_POSITION = 20, 1.25
"""However well lists compress, a unit has 100 MB of lengths at most, and under 2^31 positions."""


@dataclass(frozen=True)
class Member:
    segment: Segment | None
    """None once it is gone. Its rows stay in the unit, hidden."""
    rows: int
    fingerprint: int


@dataclass(frozen=True)
class Unit:
    name: str
    members: tuple[Member, ...]
    is_stored: bool = False

    @classmethod
    def of(cls, members: Sequence[Member]) -> "Unit":
        names = [(m.segment.name, m.fingerprint) for m in members if m.segment]
        return cls(f"u{fingerprint(names)[:16]}", tuple(members))

    @cached_property
    def segments(self) -> list[Segment]:
        return [member.segment for member in self.members if member.segment]

    @cached_property
    def size_bytes(self) -> int:
        return sum(map(_size_bytes, self.segments))

    def without_gone(self) -> "Unit":
        return Unit.of([member for member in self.members if member.segment])

    @property
    def gone_share(self) -> float:
        gone = sum(member.rows for member in self.members if not member.segment)
        return gone / sum(member.rows for member in self.members)


def index_fingerprint(segment: Segment) -> int:
    files = (
        file for table in (TERMS, POSTINGS, POSITIONS, LENGTHS) for file in segment[table].files
    )
    return int(content_fingerprint(files)[:15], 16)


def _size_bytes(segment: Segment) -> int:
    lists = sum(file.size_bytes for table in (POSTINGS, POSITIONS) for file in segment[table].files)
    lengths = _WEIGHT_OF_LENGTHS * sum(file.plain_bytes for file in segment[LENGTHS].files)
    positions = int(_LEAST_BYTES_OF_A_POSITION * segment[POSITIONS].rows)
    return _SEGMENT_BYTES + max(lists, lengths, positions)


def plan_units(segments: list[Segment], previous: Tables | None, erase: bool) -> list[Unit]:
    """The units that hold each segment once. With `erase`, none holds one that is gone."""
    members = {s.name: Member(s, s[LENGTHS].rows, index_fingerprint(s)) for s in segments}
    units = []
    for unit in _stored_units(previous, members) if previous else ():
        if unit.gone_share > (0 if erase else _MOST_GONE):
            unit = unit.without_gone()
        if unit.members:
            units.append(unit)
    merged = {segment.name for unit in units for segment in unit.segments}
    loose = Unit.of([member for name, member in members.items() if name not in merged])
    if not loose.members:
        return units

    size_bytes, staying = loose.size_bytes, []
    for unit in sorted(units, key=lambda unit: unit.size_bytes):
        is_full = unit.size_bytes >= LARGEST_UNIT_BYTES // _TIER_RATIO
        if is_full or unit.size_bytes > max(SMALLEST_UNIT_BYTES, _TIER_RATIO * size_bytes):
            staying.append(unit)
        else:
            size_bytes += unit.size_bytes
    kept = {segment.name for unit in staying for segment in unit.segments}
    pool = [members[segment.name] for segment in segments if segment.name not in kept]
    sizes = [_size_bytes(segment) for segment in segments if segment.name not in kept]
    new = [Unit.of(pool[span]) for span in even_spans(sizes, LARGEST_UNIT_BYTES)]
    return staying[::-1] + new


def even_spans(sizes: Sequence[int], most: int) -> list[slice]:
    """Runs of about the same size, which is at most `most` but for the last item of each."""
    offsets = offsets_of(np.array(sizes, np.int64))
    count = -(-int(offsets[-1]) // most)
    firsts = np.flatnonzero(run_starts(offsets[:-1] * count // offsets[-1])).tolist()
    return list(map(slice, firsts, [*firsts[1:], len(sizes)]))


def _stored_units(previous: Tables, now: Mapping[str, Member]) -> Iterable[Unit]:
    listed = previous[UNIT_SEGMENTS]
    contents = read_each(listed.storage, StoredTable.read, listed.each_file())
    for file, rows in zip(listed.files, contents, strict=True):
        members = []
        for row in rows.to_pylist():
            member = now.get(row["segment"])
            is_there = member and member.fingerprint == row["fingerprint"]
            members.append(member if member and is_there else Member(None, row["rows"], 0))
        yield Unit(file.part, tuple(members), is_stored=True)
