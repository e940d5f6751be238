"""Count the links that have one site, one text and one target, as those of a menu do."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, to_arrow, to_numpy
from corpusmill.corpus.join import known, look_up
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import DOCUMENTS, LINK_ANCHORS, LINK_NAMES, LINKS
from corpusmill.engine.relation import Source, group, keyed
from corpusmill.engine.scatter import ABSENT
from corpusmill.engine.scratch import ScratchRows, save
from corpusmill.index.document_languages import LANGUAGE_NUMBERS, numbers_from_documents
from corpusmill.index.url_words import addresses, sites
from corpusmill.ingest.link_ends import link_ends, live_ids
from corpusmill.kernels.rows import Rows
from corpusmill.kernels.strings import take
from corpusmill.pipeline.context import StageContext
from corpusmill.store.storage import Storage


def anchor_texts(
    context: StageContext, segments: list[Segment], firsts: Array
) -> list[ScratchRows]:
    """Rows of `target`, `text` and `links`, one for each site that links so to another document.

    `firsts` has the number of each segment's first document. Targets are as `targets_in` gives.
    """
    if not context.inputs[LINK_ANCHORS].rows:
        return []
    documents = [
        Source(partial(_documents, first, segment), segment[DOCUMENTS].rows)
        for first, segment in zip(firsts.tolist(), segments, strict=False)
    ]
    sources = documents + link_ends(context, segments)
    counted = look_up(context, sources, segments, LINK_NAMES, partial(_count, context.scratch))
    return group(context, keyed(filter(None, counted), Rows), _summed)


def targets_in(segment: Segment, first: int) -> Array:
    """The number of each row's document, with the language by which its texts are analyzed."""
    languages = numbers_from_documents(segment)
    return (first + np.arange(len(languages))) * LANGUAGE_NUMBERS + languages


def _documents(first: int, segment: Segment) -> Iterator[Rows]:
    yield known(live_ids(segment), targets_in(segment, first)[segment.live()]).sorted()


def _count(scratch: Storage, segment: Segment, document_of: Array) -> ScratchRows | None:
    return save(scratch, map(_counted, _links(segment, document_of)))


def _links(segment: Segment, document_of: Array) -> Iterator[pa.Table]:
    """The links in force that lead to another document, in batches."""
    if not segment[LINK_ANCHORS].rows:
        return
    row, source, target = map(to_numpy, segment[LINKS].read().columns)
    source, target = document_of[source], document_of[target]
    kept = segment.linking()[row] & (target != ABSENT) & (target != source)
    site_of = sites(addresses(*segment[DOCUMENTS].read(["id", "url"]).columns))
    start = 0
    for rows in segment[LINK_ANCHORS].batches():
        at = np.flatnonzero(kept[start : start + len(rows)])
        if len(at):
            site, text = take(site_of, row[start + at]), take(rows["anchor"], at)
            yield pa.table({"target": to_arrow(target[start + at]), "site": site, "text": text})
        start += len(rows)


def _counted(links: pa.Table) -> pa.Table:
    distinct = links.group_by(links.column_names, use_threads=False).aggregate([([], "count_all")])
    target, text = distinct["target"], distinct["text"]
    keys = pc.binary_join_element_wise(target.cast(pa.string()), distinct["site"], text, "/")
    return Rows.of(keys, target=target, text=text, links=distinct["count_all"]).table


def _summed(rows: Rows) -> pa.Table:
    firsts = np.flatnonzero(rows.key_starts())
    links = to_arrow(np.add.reduceat(rows["links"], firsts))
    return rows.take(firsts).table.select(["target", "text"]).append_column("links", links)
