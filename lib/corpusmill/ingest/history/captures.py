"""The names by which a revisit finds its original, and reading a stored page to copy it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Array, Column, contiguous, to_arrow, to_numpy
from corpusmill.corpus.document import CAPTURE_FIELDS, Capture, Document, Hrefs, Kind, Link
from corpusmill.corpus.fields.catalog import text_field
from corpusmill.corpus.fields.reader import documents_in
from corpusmill.corpus.segments import Segment
from corpusmill.corpus.tables import (
    CAPTURES,
    DOCUMENTS,
    LINK_ANCHORS,
    LINK_NAMES,
    LINKS,
    column_of,
)
from corpusmill.ingest.screening import DECLARED_SCORE

OWN_NAMES = ("payload_digest", "record_id", "fetch")
REFERENCES = ("payload_digest", "refers_to", "refers_to_fetch")
"""How a revisit refers to each of the own names of its original. The surest comes first."""
ALL_NAMES = tuple(dict.fromkeys(OWN_NAMES + REFERENCES))

_COPIED = ("position", "id", "text", "title", "url", "date", "canonical", "headings")


def captures_by_row(segment: Segment, columns: Sequence[str]) -> pa.Table:
    """A row for each row of `documents`, of nulls for one that is no capture."""
    captures = segment[CAPTURES].read(["row", *columns])
    rows = to_arrow(np.arange(segment[DOCUMENTS].rows, dtype=np.int32))
    return captures.select(columns).take(pc.index_in(rows, contiguous(captures["row"])))


def capture_names(segment: Segment) -> pa.Table:
    """For each row of `documents`, its own names and its references.

    `no_reference` is true of a revisit that means whatever its address gave last.
    """
    pages = segment[DOCUMENTS].read(["url", "date"])
    captures = captures_by_row(segment, CAPTURE_FIELDS)
    names = {name: captures[name] for name in ("payload_digest", "record_id", "refers_to")}
    names["fetch"] = _fetch(pages["url"], pages["date"])
    names["refers_to_fetch"] = _fetch(captures["refers_to_url"], captures["refers_to_date"])
    no_reference = pc.equal(captures["refers_to_url"], pages["url"]).fill_null(False)
    for reference in REFERENCES:
        no_reference = pc.and_(no_reference, names[reference].is_null())
    return pa.table(names | {"no_reference": no_reference})


def _fetch(urls: Column, dates: Column) -> Column:
    """Name each fetch by address and second, since a reference often leaves out the fraction."""
    seconds = pc.divide(dates.cast(pa.int64()), 10**6)
    return pc.binary_join_element_wise(urls, seconds.cast(pa.string()), " ")


def stored_pages(
    segment: Segment, rows: Array, fields: Sequence[str]
) -> Iterator[tuple[int, Document]]:
    """The documents with these row numbers, in the segment's order, as their reader gave them."""
    captures = captures_by_row(segment, CAPTURES.schema.names[1:])
    holders, targets = segment[LINKS].array("row"), segment[LINKS].array("target")
    names, anchors = segment[LINK_NAMES].read(), segment[LINK_ANCHORS].read()["anchor"]

    def links_of(row: int) -> list[Link]:
        start, stop = np.searchsorted(holders, [row, row + 1]).tolist()
        ends = names.take(to_arrow(targets[start:stop])).to_pydict()
        texts = anchors[start:stop].to_pylist() or [""] * (stop - start)
        return list(map(Link, ends["name"], ends["fallback"], texts))

    own_columns = set(DOCUMENTS.schema.names)
    documents = documents_in(segment.tables, list(map(text_field, fields)))
    for batch in documents.scan_near(np.unique(rows)):
        for stored in batch.filter(to_arrow(np.isin(to_numpy(batch["row"]), rows))).to_pylist():
            row, kind = stored["row"], Kind(stored["kind"])
            page = Document(**{name: stored[name] for name in _COPIED}, kind=kind)
            added = {name: value for name, value in stored.items() if name not in own_columns}
            page.fields = {name: added.get(column_of(name)) for name in fields}
            if stored["language_score"] == DECLARED_SCORE:
                page.declared_language = stored["language"]
            page.links, page.page_characters = links_of(row), stored["page_characters"]
            (capture,) = captures.slice(row, 1).to_pylist()
            if capture["link_hrefs"] is not None:
                page.capture = Capture(**{name: capture[name] for name in CAPTURE_FIELDS})
                written = capture["base_href"], capture["canonical_href"], capture["link_hrefs"]
                page.hrefs = Hrefs(*written)
            yield row, page
