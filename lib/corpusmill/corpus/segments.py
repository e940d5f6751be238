"""Segments: immutable groups of documents of bounded size, the unit of work of the text stages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import xxhash

from corpusmill.arrays import (
    Array,
    contiguous,
    hashes,
    string_buffers,
    to_arrow,
    to_numpy,
)
from corpusmill.corpus.lines import cut_at_lines, without_masked_lines
from corpusmill.corpus.tables import (
    BODY,
    DOCUMENTS,
    DROPPED,
    LINKS,
    LIVE,
    MASKED_LINES,
    SENTENCES,
    STATE_NAMES,
    TOKENS,
    State,
)
from corpusmill.pipeline.fusion import SegmentWork
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, content_fingerprint
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table import Table
from corpusmill.store.table_set import Tables

LARGEST_SEGMENT_BYTES = 32 << 20
NO_TEXT = 0


def without_empty(body_digests: Array) -> Array:
    """Replace the digest of an empty body with NO_TEXT, since it identifies no record."""
    return np.where(body_digests == xxhash.xxh3_64_intdigest(b""), NO_TEXT, body_digests)


def segment_bytes(budget_bytes: int) -> int:
    """The text of a segment. Inverting takes up to 8 times that, which must fit the budget."""
    return min(LARGEST_SEGMENT_BYTES, budget_bytes // 8)


@dataclass(frozen=True)
class Segment:
    """`segment[TABLE]` gives its rows of a table, as a `StoredTable`."""

    name: str
    tables: Tables

    def __getitem__(self, table: Table) -> StoredTable:
        return self.tables[table]

    def unmasked(self) -> "Segment":
        return Segment(self.name, self.tables.with_mask(None))

    def live(self) -> Array:
        """Whether each row is a document that counts. One that a filter drops does not."""
        return self._without_dropped(self.unfiltered_live())

    def linking(self) -> Array:
        """Whether the links of each row are in force."""
        return self._without_dropped(self._is_in(State.LIVE, State.ATTACHED))

    def unfiltered_live(self) -> Array:
        return self._is_in(State.LIVE)

    def dropped_rows(self) -> pa.Table:
        """Its rows of `dropped`, without those that have been blocked since."""
        dropped = self[DROPPED].read()
        return dropped.filter(to_arrow(self.unfiltered_live()[to_numpy(dropped["row"])]))

    def deleted(self) -> Array:
        return self._is_in(State.DELETED)

    def status_fingerprint(self) -> str:
        """Equal in two snapshots if the same rows are live."""
        return content_fingerprint(self[LIVE].files + self.tables.if_any(DROPPED).files)

    def live_documents(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        """Yield the live rows in batches. If the segment has masked lines, `text` lacks them."""
        live, masked, start = self.live(), self.masked_lines(), 0
        for rows in self[DOCUMENTS].batches(columns):
            wanted = live[start : start + len(rows)]
            rows = without_masked_lines(rows, masked, start)
            start += len(rows)
            yield rows if wanted.all() else rows.filter(to_arrow(wanted))

    def masked_lines(self) -> pa.Table:
        return self.tables.if_any(MASKED_LINES).read()

    def live_links(self, most: int | None = None) -> tuple[Array, Array]:
        """The codes of source and target of the links in force, among the first so many."""
        links = self[LINKS].slice(0, most or self[LINKS].rows, ["source", "target"])
        source, target = map(to_numpy, links.columns)
        if not self[LIVE].rows:  # from an edge file
            return source, target
        kept = self.linking()[self[LINKS].array("row")[: len(source)]]
        return source[kept], target[kept]

    def _without_dropped(self, rows: Array) -> Array:
        if (dropped := self.tables.if_any(DROPPED)).rows:
            rows[dropped.array("row")] = False
        return rows

    def _is_in(self, *states: State) -> Array:
        """Only first letters are compared, since no two states share one."""
        data, offsets = string_buffers(self[LIVE].read(["state"])["state"])
        initials = data[offsets[:-1]]
        return np.any([initials == ord(STATE_NAMES[state][0]) for state in states], axis=0)

    def body_digests(self) -> Array:
        """The digest of each row's text, or NO_TEXT. A segment of format 1 does not store them."""
        stored = self[DOCUMENTS].read(["body_digest"])[0]
        if not stored.null_count:
            return without_empty(to_numpy(stored))
        batches = self[DOCUMENTS].batches(["text"])
        return without_empty(np.concatenate([hashes(rows[0]) for rows in batches]))

    def content_digests(self) -> pa.Array:
        """A hash of each row's parts and all its fields."""
        parts, fields = self[DOCUMENTS].read(["digest", "fields_digest"]).columns
        return to_arrow(to_numpy(parts) ^ to_numpy(fields.fill_null(0)))

    def sentences(self) -> tuple[Array, Array, Array]:
        """Row, field and length of each sentence."""
        row, field, length = map(to_numpy, self[SENTENCES].read().columns)
        return row, field, length

    def kept_sentences(self) -> tuple[Array, Array, Array, Array]:
        """As `sentences`, and whether each is in a live row and in no masked line.

        A masked line cuts a sentence as a blank line would, so no n-gram spans the gap.
        """
        row, field, length = self.sentences()
        masked = self.masked_lines()
        if not len(masked):
            return row, field, length, self.live()[row]
        row, field, length, is_masked = cut_at_lines(row, field, length, masked)
        return row, field, length, self.live()[row] & ~is_masked

    def live_bodies(self, most_tokens: int | None = None) -> tuple[Array, Array]:
        """The codes in the kept sentences of bodies, and the lengths of those.

        With `most_tokens`, only the sentences that start within that many tokens are read.
        """
        _, field, length, is_kept = self.kept_sentences()
        count = len(length)
        if most_tokens is not None:
            count = int(np.searchsorted(np.cumsum(length), most_tokens)) + 1
        length, wanted = length[:count], (is_kept & (field == BODY))[:count]
        codes = to_numpy(self[TOKENS].slice(0, int(length.sum()))["code"])
        if wanted.all():
            return codes, length
        return codes[np.repeat(wanted, length)], length[wanted]


def segments_with(tables: Tables, *wanted: Table) -> list[Segment]:
    """The segments that have rows in one of the wanted tables, each with all its files."""
    parts = tables.by_part()
    names = dict.fromkeys(file.part for table in wanted for file in tables[table].files)
    return [Segment(name, parts[name]) for name in names]


def on_tables(
    work_for: Callable[[Settings, Json], Callable[[Segment], Output]],
) -> Callable[[Settings, Json], SegmentWork]:
    """Adapt work on a `Segment` for `Stage.segment_work`, which is given only its tables."""
    return lambda settings, config: partial(_on_segment, work_for(settings, config))


def _on_segment(work: Callable[[Segment], Output], tables: Tables) -> Output:
    return work(Segment(tables.files[0].part, tables))


def full_texts(rows: pa.Table) -> pa.Array:
    """The title and the body of each row, joined by a blank line."""
    import pyarrow.compute as pc  # a query starts faster without it

    return contiguous(pc.binary_join_element_wise(rows["title"], rows["text"], "\n\n"))
