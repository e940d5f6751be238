"""The views of signals, and of the documents and lines that filters hide."""

import pyarrow as pa

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.corpus.lines import split_lines
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, MASKED_LINES
from corpusmill.corpus.views import only_live, same_row
from corpusmill.curation.tables import PREDICTIONS, SIGNALS
from corpusmill.pipeline.views import Decoded, View
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables

_MASKED_LINES = pa.schema(
    {"id": pa.string(), "line": pa.int32(), "rule": pa.string(), "text": pa.string()}
)


def _signals(snapshot: Snapshot) -> str:
    """The table of a stage that is not built is empty, which leaves its signals null."""
    columns = ["d.id", *(f"t.`{name}`" for name in SIGNALS.schema.names[1:])]
    columns += ["p.pagerank", "h.pagerank AS host_pagerank", "m.perplexity", "m.oov_rate"]
    joins = [
        "LEFT JOIN {pagerank} p ON p.id = d.id",
        "LEFT JOIN {host_pagerank} h ON h.id = t.host",
        f"LEFT JOIN {{perplexities}} m ON {same_row('m', 't')}",
    ]
    if snapshot.tables_with("signals")[PREDICTIONS].rows:
        columns.append("c.scores")
        joins.append(f"LEFT JOIN {{predictions}} c ON {same_row('c', 't')}")
    return f"SELECT {', '.join(columns)} {_from_live('signals')} {' '.join(joins)}"


def _from_live(table: str) -> str:
    return f"FROM {{{table}}} t {only_live('t')} JOIN {{documents}} d ON {same_row('d', 't')}"


def masked_lines_of(segment: Segment) -> pa.Table:
    masked = segment.masked_lines()
    masked = masked.filter(to_arrow(segment.live()[to_numpy(masked["row"])]))
    documents = segment[DOCUMENTS].read(["id", "text"])
    lines = split_lines(documents["text"])
    places = to_numpy(lines.offsets)[to_numpy(masked["row"])] + to_numpy(masked["line"]) - 1
    ids, texts = documents["id"].take(masked["row"]), lines.flatten().take(to_arrow(places))
    return pa.table([ids, masked["line"], masked["rule"], texts], _MASKED_LINES.names)


def _decode_masked_lines(tables: Tables) -> Decoded:
    return Decoded(_MASKED_LINES, segments_with(tables, MASKED_LINES), masked_lines_of)


VIEWS = (
    View(
        "signals",
        "`id`, the [signals](tables.md#signals), `pagerank`, `host_pagerank`, `perplexity`, "
        "`oov_rate`, and with a classifier `scores`. Dropped documents are among them",
        _signals,
        "signals",
    ),
    View(
        "dropped",
        "`id`, `rule`, `value`, `detail`, `text`",
        f"SELECT d.id, t.rule, t.value, t.detail, d.text {_from_live('dropped')}",
        "ingest",
    ),
    View(
        "masked_lines",
        "`id`, `line`, `rule`, `text`",
        "SELECT * FROM {masked_lines}",
        "ingest",
        _decode_masked_lines,
    ),
)
