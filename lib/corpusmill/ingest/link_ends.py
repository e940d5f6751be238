"""The node that each end of a live link stands for: an id, where an alias leads, or itself."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, to_arrow
from corpusmill.corpus.join import keyed_files
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import ALIASES, BLOCKED_NAME, DOCUMENTS, LINK_NAMES, LIVE
from corpusmill.engine.dense_ids import NO_CODE, listed
from corpusmill.engine.relation import Source, group, keyed
from corpusmill.ingest.web.urls import ADDRESS_OR_PATH
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.table import Table


def link_ends(context: StageContext, segments: list[Segment]) -> list[Source]:
    """Each name that a link in force uses, listed under its node with a count of 0.

    A name that is blocked has no node, and is left out.
    """

    def sources(blocks: Callable[[int, Segment], Iterator[Rows]], table: Table) -> list[Source]:
        numbered = [(number, each) for number, each in enumerate(segments) if each[table].rows]
        return [Source(partial(blocks, n, segment), segment[table].rows) for n, segment in numbered]

    aliases = context.inputs[ALIASES]
    has_fallbacks = context.stats["ingest"]["link_fallbacks"] > 0
    if not aliases.rows and not has_fallbacks:
        return sources(_as_written, LINK_NAMES)
    known = sources(_known_ids, DOCUMENTS) + keyed_files(aliases, _known_aliases)
    names = group(context, known + sources(_questions, LINK_NAMES), _answer)
    if has_fallbacks:
        of_edge_files = np.array([not segment[DOCUMENTS].rows for segment in segments])
        ask_again = partial(_ask_again, of_edge_files)
        names += group(context, known + keyed(names, ask_again), _answer)
    return keyed(names, _answered)


def live_ids(segment: Segment) -> Column:
    return segment[DOCUMENTS].read(["id"])["id"].filter(to_arrow(segment.live()))


def _used(segment: Segment) -> tuple[pa.Table, Array]:
    """The names that live links have, and their codes."""
    names = segment[LINK_NAMES].read()
    if not segment[LIVE].rows:
        return names, np.arange(len(names))
    codes = np.flatnonzero(np.bincount(np.concatenate(segment.live_links())))
    return names.take(to_arrow(codes)), codes


def _as_written(number: int, segment: Segment) -> Iterator[Rows]:
    names, codes = _used(segment)
    yield listed(names["name"], number, codes, 0)


def _rows(
    keys: Column, segment: Array | int, code: Array | int, node: Column, again: Column
) -> Rows:
    """A row with a code asks about its key; one without says that its key means `node`.

    Unless it is answered, a question's node is `node`, or it is asked again with `again`.
    """
    places = listed(keys, segment, code, 0)
    return Rows.of(keys, segment=places["segment"], code=places["code"], node=node, again=again)


def _known_ids(number: int, segment: Segment) -> Iterator[Rows]:
    ids = live_ids(segment)
    yield _rows(ids, number, NO_CODE, ids, pa.repeat("", len(ids)))


def _known_aliases(aliases: pa.Table) -> Rows:
    return _rows(aliases["name"], 0, NO_CODE, aliases["target"], pa.repeat("", len(aliases)))


def _questions(number: int, segment: Segment) -> Iterator[Rows]:
    names, codes = _used(segment)
    yield _rows(names["name"], number, codes, names["name"], names["fallback"])


def _answer(rows: Rows) -> pa.Table:
    at = np.flatnonzero(rows["code"] != NO_CODE)
    answers = rows.best(rows["code"] == NO_CODE)[at]
    asked = rows.take(at).table
    node = take(rows.table["node"], np.where(answers >= 0, answers, at))
    again = pc.if_else(to_arrow(answers >= 0), "", asked["again"])
    return pa.table(
        {"segment": asked["segment"], "code": asked["code"], "node": node, "again": again}
    )


def _ask_again(of_edge_files: Array, names: pa.Table) -> Rows:
    """Outside the corpus, a URL or path goes by its normal form, and an id as it is written.

    In an edge file, a fragment is part of the id, as in the URIs of an ontology.
    """
    some = Rows(names.filter(pc.not_equal(names["again"], "")))
    written, again = some.table["node"], some.table["again"]
    fragment = pc.replace_substring_regex(written, r"^[^#]*", "", max_replacements=1)
    fragment = pc.if_else(to_arrow(of_edge_files[some["segment"]]), fragment, "")
    normal = pc.binary_join_element_wise(again, fragment, "")
    node = pc.if_else(pc.match_substring_regex(written, ADDRESS_OR_PATH), normal, written)
    return _rows(again, some["segment"], some["code"], node, pa.repeat("", len(some)))


def _answered(names: pa.Table) -> Rows:
    names = names.filter(pc.not_equal(names["node"], BLOCKED_NAME))
    some = Rows(names.filter(pc.equal(names["again"], "")))
    return listed(some.table["node"], some["segment"], some["code"], 0).sorted()
