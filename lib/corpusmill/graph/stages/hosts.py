"""Merge the pages of each host, and rank the hosts. Reads the page graph and documents' URLs."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from corpusmill.arrays import to_arrow, to_numpy
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import DOCUMENTS
from corpusmill.engine.relation import Source, for_segment, to_segments
from corpusmill.graph.checks import check_level, rank_tolerances
from corpusmill.graph.host_names import reversed_hosts
from corpusmill.graph.levels import HOST, PAGE
from corpusmill.graph.stages.contraction import node_batches, save_names
from corpusmill.graph.stages.level import PAGES_ONLY, SECTIONS, build_level
from corpusmill.graph.tables import DOCUMENT_NODES, EDGES, NODES
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.storage import Storage

_GROUPS_AT_ONCE = 256


def run(context: StageContext, settings: Settings) -> Output:
    pages = context.inputs[NODES]
    firsts = node_batches(context, pages.rows)
    addresses = [
        Source(partial(_hosts_by_url, firsts.step, segment), segment[DOCUMENTS].rows)
        for segment in segments_with(context.inputs, DOCUMENTS)
    ]
    name = partial(_name_pages, context.scratch, pages, firsts)
    batches = to_segments(context, addresses, len(firsts), name) if firsts else []
    output = build_level(context, settings, PAGE, HOST, batches)
    if not output.stats["nodes"]:
        output.warnings.append(
            "no page has a host, so the hosts stage found nothing. "
            "A page has one if its id or its `url` field is a URL."
        )
    elif count := output.stats["left_out"]:
        output.warnings.append(
            f"the host graph leaves out {count:,} of {pages.rows:,} pages, which have no host"
        )
    return output


def _hosts_by_url(batch_nodes: int, segment: Segment) -> Iterator[Rows]:
    """The hosts of live documents whose ids name none, addressed to their batches of nodes."""
    all_nodes, start = segment[DOCUMENT_NODES].array("node"), 0
    for rows in segment[DOCUMENTS].batches(["id", "url"], _GROUPS_AT_ONCE):
        nodes, hosts = all_nodes[start : start + len(rows)], reversed_hosts(rows["url"])
        needed = pc.and_(hosts.is_valid(), reversed_hosts(rows["id"]).is_null())
        at = np.flatnonzero(to_numpy(needed) & (nodes >= 0))
        if len(at):
            batches, places = np.divmod(nodes[at], batch_nodes)
            found = {"segment": batches, "place": places, "host": hosts.take(to_arrow(at))}
            yield for_segment(pa.table(found))
        start += len(rows)


def _name_pages(
    scratch: Storage, pages: StoredTable, firsts: range, batch: int, by_url: pa.Table | None
) -> Tables:
    first = firsts[batch]
    hosts = reversed_hosts(pages.slice(first, first + firsts.step, ["id"])[0])
    if by_url is not None:
        chosen = np.arange(len(hosts))
        chosen[to_numpy(by_url["place"])] = len(hosts) + np.arange(len(by_url))
        hosts = pa.chunked_array([hosts, *by_url["host"].chunks]).take(to_arrow(chosen))
    return save_names(scratch, first, hosts)


STAGE = Stage(
    name=HOST.stage,
    version=1,
    settings=SECTIONS,
    ignores=PAGES_ONLY,
    libraries=("ada-url",),
    reads=(DOCUMENTS, DOCUMENT_NODES, NODES, EDGES),
    writes=HOST.tables,
    run=run,
    checks=partial(check_level, HOST, PAGE),
    l1_tolerances=rank_tolerances,
)
