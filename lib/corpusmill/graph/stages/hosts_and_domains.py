"""Merge the pages of each host, then the hosts of each registered domain, and rank both graphs."""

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
from corpusmill.graph.host_names import domain_of, reverse, reversed_hosts
from corpusmill.graph.levels import DOMAIN, HOST, LINKING_PAGES, PAGE
from corpusmill.graph.settings import GraphSettings, HitsSettings, HostSettings, PagerankSettings
from corpusmill.graph.stages.contraction import build_level
from corpusmill.graph.stages.node_groups import node_batches, save_names
from corpusmill.graph.stages.seeds import seeds_of
from corpusmill.graph.tables import DOCUMENT_NODES, EDGES, NODES
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables

_SECTIONS = (GraphSettings, PagerankSettings, HitsSettings)
_PAGES_ONLY = (
    "graph.weights",
    "graph.repeated_links",
    "pagerank.teleport",
    "pagerank.teleport_query",
)
_GROUPS_AT_ONCE = 256


def _run_hosts(context: StageContext, settings: Settings) -> Output:
    pages = context.inputs[NODES]
    firsts = node_batches(context, pages.rows)
    addresses = [
        Source(partial(_hosts_by_url, firsts.step, segment), segment[DOCUMENTS].rows)
        for segment in segments_with(context.inputs, DOCUMENTS)
    ]
    name = partial(_name_pages, context.scratch, pages, firsts)
    batches = to_segments(context, addresses, range(len(firsts)), name) if firsts else []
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
    """Yield the hosts that only a document's URL names, each addressed to its node's batch."""
    all_nodes = segment[DOCUMENT_NODES].array("node")
    start = 0
    for rows in segment[DOCUMENTS].batches(["id", "url"], _GROUPS_AT_ONCE):
        nodes = all_nodes[start : start + len(rows)]
        hosts = reversed_hosts(rows["url"])
        needed = pc.and_(hosts.is_valid(), reversed_hosts(rows["id"]).is_null())
        at = np.flatnonzero(to_numpy(needed) & (nodes >= 0))
        if len(at):
            batches, offsets = np.divmod(nodes[at], batch_nodes)
            found = {"segment": batches, "offset": offsets, "host": hosts.take(to_arrow(at))}
            yield for_segment(pa.table(found))
        start += len(rows)


def _name_pages(
    scratch: Storage, pages: StoredTable, firsts: range, batch: int, by_url: pa.Table | None
) -> Tables:
    first = firsts[batch]
    hosts = reversed_hosts(pages.slice(first, first + firsts.step, ["id"])[0])
    if by_url is not None:
        chosen = np.arange(len(hosts))
        chosen[to_numpy(by_url["offset"])] = len(hosts) + np.arange(len(by_url))
        hosts = pa.chunked_array([hosts, *by_url["host"].chunks]).take(to_arrow(chosen))
    return save_names(scratch, first, hosts)


def _run_domains(context: StageContext, settings: Settings) -> Output:
    hosts = context.inputs[HOST.nodes]
    firsts = node_batches(context, hosts.rows)
    name = partial(_name_hosts, context.scratch, hosts, firsts.step)
    return build_level(context, settings, HOST, DOMAIN, context.executor.map(name, firsts))


def _name_hosts(scratch: Storage, hosts: StoredTable, count: int, first: int) -> Tables:
    names = hosts.slice(first, first + count, ["id"])[0].to_pylist()
    return save_names(scratch, first, pa.array([reverse(domain_of(host)) for host in names]))


def _also_depends_on(settings: Settings) -> Json:
    """`hosts.*` counts only where it is set, so a build without it stays current."""
    key: Json = {}
    if settings[HostSettings].weights:
        key["weighting"] = "1 + ln pages"
    if seeds := seeds_of(settings):
        key["seed_list"] = fingerprint(sorted(seeds.weights.items()))
    return key


HOSTS = Stage(
    name=HOST.stage,
    version=1,
    settings=_SECTIONS,
    ignores=_PAGES_ONLY,
    also_sees=(HostSettings,),
    also_depends_on=_also_depends_on,
    libraries=("ada-url",),
    reads=(DOCUMENTS, DOCUMENT_NODES, NODES, EDGES),
    writes=HOST.tables,
    run=_run_hosts,
    checks=partial(check_level, HOST, PAGE),
    l1_tolerances=rank_tolerances,
    sample_settings={"hosts.seeds": None},
)
DOMAINS = Stage(
    name=DOMAIN.stage,
    version=1,
    settings=_SECTIONS,
    ignores=_PAGES_ONLY,
    also_sees=(HostSettings,),
    also_depends_on=_also_depends_on,
    libraries=("publicsuffixlist",),  # its version ends in the date of its list
    reads=(HOST.nodes, HOST.edges, LINKING_PAGES),
    writes=DOMAIN.tables,
    run=_run_domains,
    checks=partial(check_level, DOMAIN, HOST),
    l1_tolerances=rank_tolerances,
)
