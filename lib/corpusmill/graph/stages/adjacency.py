"""Store the edges by source and by target, so that a query reads only its neighbourhood."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import Column, to_arrow
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.engine.relation import Source, by_key
from corpusmill.engine.shuffle import KeyRange
from corpusmill.graph.host_names import reversed_hosts
from corpusmill.graph.stages.node_pairs import PairCounts, count_pairs, read_links
from corpusmill.graph.tables import DOCUMENT_HOSTS, EDGES, IN_LINKS, NODES, OUT_LINKS
from corpusmill.kernels.keys import KeyLayout
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table
from corpusmill.store.writer import TableWriter


def run(context: StageContext, settings: Settings) -> Output:
    executor = context.executor
    edges, nodes = context.inputs[EDGES], context.inputs[NODES]
    layout = KeyLayout.of(nodes.rows, nodes.rows)
    parts = []
    for table, ends in ((OUT_LINKS, ["source", "target"]), (IN_LINKS, ["target", "source"])):
        produce = partial(read_links, ends=ends, budget_bytes=executor.budget_bytes)
        write = partial(_write_links, context.storage, table)
        parts += count_pairs(executor, layout, edges, ends[0], produce, edges.rows, write)

    segments = segments_with(context.inputs, DOCUMENTS)
    surveys = executor.map(_survey, segments)
    sources = [
        Source(partial(_hosts_in_urls, segment), rows)
        for segment, (_, rows) in zip(segments, surveys, strict=True)
        if rows
    ]
    if sources:
        parts += by_key(context, sources, partial(_write_hosts, context.storage))
    # Links out of a single site do not make it a corpus of several.
    if segments:
        seen = [hosts for hosts, _ in surveys]
    else:
        seen = executor.map(_node_hosts, nodes.each_file())
    return Output(files_of(parts), {"several_hosts": len(set[str]().union(*seen)) > 1})


def _write_links(storage: Storage, table: Table, chunks: PairCounts) -> Output:
    with TableWriter(storage, table) as writer:
        for node, other, _ in chunks:
            writer.append(node=node, other=other)
    return Output(writer.files)


def _two_hosts_of(columns: Iterable[Column]) -> set[str]:
    """Return enough of the hosts to tell whether there are several."""
    hosts: set[str] = set()
    for column in columns:
        hosts.update(column.drop_null().unique()[:2].to_pylist())
        if len(hosts) > 1:
            break
    return hosts


def _node_hosts(nodes: StoredTable) -> set[str]:
    batches = nodes.batches(["id"], groups_at_once=16)
    return _two_hosts_of(reversed_hosts(rows["id"]) for rows in batches)


def _hosts(segment: Segment) -> tuple[Column, pa.Table]:
    """Return the hosts in live ids, and the documents that have one only in their URL."""
    live = segment[DOCUMENTS].read(["id", "url"]).filter(to_arrow(segment.live()))
    in_ids, in_urls = reversed_hosts(live["id"]), reversed_hosts(live["url"])
    others = pa.table({"id": live["id"], "host": in_urls})
    return in_ids, others.filter(pc.and_(in_ids.is_null(), in_urls.is_valid()))


def _survey(segment: Segment) -> tuple[set[str], int]:
    """Return some of the segment's hosts, and how many documents have one only in their URL."""
    in_ids, others = _hosts(segment)
    return _two_hosts_of([in_ids, others["host"]]), len(others)


def _hosts_in_urls(segment: Segment) -> Iterator[Rows]:
    _, others = _hosts(segment)
    yield Rows.of(others["id"], host=others["host"])


def _write_hosts(storage: Storage, arrived: KeyRange[Rows]) -> Output:
    with TableWriter(storage, DOCUMENT_HOSTS) as writer:
        for rows in arrived.chunks:
            writer.append(id=rows.keys, host=rows.table["host"])
    return Output(writer.files)


STAGE = Stage(
    name="adjacency",
    version=1,
    reads=(DOCUMENTS, LIVE, NODES, EDGES),
    writes=(OUT_LINKS, IN_LINKS, DOCUMENT_HOSTS),
    run=run,
    unfiltered=True,
    runs="by default",
    shares_slots=True,
)
