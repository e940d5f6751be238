"""The views of postings, term statistics and the lengths of documents."""

import numpy as np
import pyarrow as pa

from corpusmill.arrays import to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.corpus.views import by_document
from corpusmill.index.search_keys import KEY_MARK
from corpusmill.index.tables import POSTINGS, TERMS
from corpusmill.pipeline.views import Decoded, View, as_stored

_POSTINGS = pa.schema(
    {
        "term": pa.string(),
        "stop": pa.bool_(),
        "id": pa.string(),
        "field": pa.int8(),
        "tf": pa.int32(),
    }
)


def _postings(segment: Segment) -> pa.Table:
    import pyarrow.compute as pc  # a query starts faster without it

    terms, postings = segment[TERMS].read(), segment[POSTINGS].read()
    terms = terms.take(np.repeat(np.arange(len(terms)), terms["postings"]))
    ids = segment[DOCUMENTS].read(["id"])[0].take(postings["row"])
    columns = [terms["term"], terms["stop"], ids, postings["field"], postings["tf"]]
    is_key = to_numpy(pc.starts_with(terms["term"], KEY_MARK))
    return pa.table(columns, _POSTINGS.names).filter(segment.live()[postings["row"]] & ~is_key)


VIEWS = (
    View(
        "postings",
        "`term`, `stop`, `id`, `field`, `tf`",
        "SELECT * FROM {postings}",
        "index",
        lambda tables: Decoded(_POSTINGS, segments_with(tables, POSTINGS), _postings),
    ),
    View(
        "lengths", "`id`, `length`, `max_tf`", by_document("lengths", "length", "max_tf"), "index"
    ),
    as_stored("idf", "`term`, `stop`, `df`, `cf`, `idf`", "idf"),
    View("norms", "`id`, `norm`", by_document("norms", "norm"), "norms"),
    View(
        "anchor_postings",
        "`id`, `term`, `stop`, `tf`",
        by_document("anchor_postings", "term", "stop", "tf"),
        "anchors",
    ),
    View(
        "web_postings",
        "`id`, `term`, `stop`, `anchor`, `headings`, `url`",
        by_document("web_postings", "term", "stop", "anchor", "headings", "url"),
        "anchors",
    ),
)
