"""Finding the stored ids that an address means, however a link or a delete list spells it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow, to_numpy
from corpusmill.corpus.join import keyed_files
from corpusmill.corpus.segments import NO_TEXT, Segment, without_empty
from corpusmill.corpus.tables import DOCUMENTS, LINK_NAMES
from corpusmill.engine.relation import Source, group, keyed
from corpusmill.engine.scratch import ScratchRows
from corpusmill.ingest.files.id_lists import read_ids
from corpusmill.ingest.files.source_file import SourceFile
from corpusmill.ingest.history.id_tags import without_tags
from corpusmill.ingest.row_status import COPY_REASONS, SegmentStatus
from corpusmill.ingest.web.url_variants import url_priority, variant_keys
from corpusmill.ingest.web.urls import normal_url
from corpusmill.kernels.rows import Rows, best_of
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.reader import StoredTable

# What a name is. Of those with one key, a sought one means the highest.
_SOUGHT, _REDIRECT, _ALIAS, _ID = range(4)


def _by_variant(names: Column, role: int, body: Array | int = NO_TEXT) -> Rows:
    keys = variant_keys(names)
    numbers = {"role": np.full(len(names), role), "body": np.full(len(names), body, np.int64)}
    rows = Rows.presorted(keys, name=names, **numbers)
    return Rows(rows.table.filter(keys.is_valid())).sorted()


def match_links(
    context: StageContext, segments: list[SegmentStatus], statuses: list[ScratchRows]
) -> list[ScratchRows]:
    """Rows of `name`, which a link or redirect leads to, and `target`, a known variant of it."""
    sources = [
        Source(partial(_in_segment, s), s.segment[DOCUMENTS].rows + s.segment[LINK_NAMES].rows)
        for s in segments
    ]
    return group(context, sources + keyed(statuses, _in_redirects), _known_variant)


def _in_segment(status: SegmentStatus) -> Iterator[Rows]:
    rows = status.live_rows("alias", also=COPY_REASONS)
    yield _by_variant(rows["id"], _ID)
    yield _by_variant(rows["alias"], _ALIAS)
    yield _by_variant(status.link_names(), _SOUGHT)


def _in_redirects(statuses: pa.Table) -> Rows:
    """Key both ends of redirects. One to a variant of itself is no answer for that variant."""
    is_redirect = pc.and_(pc.equal(statuses["reason"], ""), statuses["target"].is_valid())
    redirects = statuses.filter(is_redirect)
    leaves = pc.not_equal(variant_keys(redirects["id"]), variant_keys(redirects["target"]))
    known = _by_variant(redirects["id"].filter(leaves), _REDIRECT)
    return Rows.merge([known, _by_variant(redirects["target"], _SOUGHT)])


def _known_variant(rows: Rows) -> pa.Table:
    rows = rows.take(np.flatnonzero(rows.best(rows["role"] != _SOUGHT) >= 0))
    names, is_known = rows.table["name"], rows["role"] != _SOUGHT
    best = rows.best(is_known, rows["role"], url_priority(names), rows.byte_order_priority("name"))
    is_unknown = ~to_numpy(pc.is_in(names, contiguous(names.filter(to_arrow(is_known)))))
    at = np.flatnonzero(is_unknown)
    return pa.table({"name": take(names, at), "target": take(names, best[at])})


def match_delete_list(
    context: StageContext, listed: SourceFile, segments: list[Segment], tombstones: StoredTable
) -> list[ScratchRows]:
    """Rows of `name`: the ids that the addresses in the list mean."""
    sources = [Source(partial(_listed, listed), listed.size_bytes // 16)]
    sources += [Source(partial(_stored, each), each[DOCUMENTS].rows) for each in segments]
    sources += keyed_files(tombstones, _deleted)
    return group(context, sources, _meant)


def _listed(file: SourceFile) -> Iterator[Rows]:
    return (_by_variant(lines, _SOUGHT) for lines in read_ids(file))


def _stored(segment: Segment) -> Iterator[Rows]:
    ids = without_tags(segment[DOCUMENTS].read(["id"])["id"])
    yield _by_variant(ids, _ID, segment.body_digests())


def _deleted(tombstones: pa.Table) -> Rows:
    """Deleted ids count, so that a list which is given again means what it meant before."""
    bodies = to_numpy(tombstones["body_digest"].fill_null(NO_TEXT))
    return _by_variant(without_tags(tombstones["id"]), _ID, without_empty(bodies))


def _meant(rows: Rows) -> pa.Table:
    """An address means itself and the variants that have its text; without a text, all of them.

    One that has no variant in the root stays as it is, and is then reported as unknown.
    """
    rows = rows.take(np.flatnonzero(rows.best(rows["role"] == _SOUGHT) >= 0))
    is_listed, names = rows["role"] == _SOUGHT, rows.table["name"]
    spellings = np.unique(list(map(normal_url, names.to_pylist())), return_inverse=True)[1]
    is_named = ~is_listed & (best_of(rows.groups(spellings), is_listed) >= 0)
    has_named_text = is_named & (rows["body"] != NO_TEXT)
    agrees = best_of(rows.groups(rows["body"]), has_named_text) >= 0
    is_meant = is_named | agrees | (rows.best(has_named_text) < 0)
    kept = np.where(is_listed, rows.best(~is_listed) < 0, is_meant)
    return pa.table({"name": pc.unique(names.filter(to_arrow(kept)))})
