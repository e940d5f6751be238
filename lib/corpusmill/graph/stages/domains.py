"""Merge the hosts of each registered domain, and rank the domains. Reads the host graph."""

from functools import partial

import pyarrow as pa

from corpusmill.graph.checks import check_level, rank_tolerances
from corpusmill.graph.host_names import domain_of, reverse
from corpusmill.graph.levels import DOMAIN, HOST
from corpusmill.graph.stages.contraction import node_batches, save_names
from corpusmill.graph.stages.level import PAGES_ONLY, SECTIONS, build_level
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.storage import Storage


def run(context: StageContext, settings: Settings) -> Output:
    hosts = context.inputs[HOST.nodes]
    firsts = node_batches(context, hosts.rows)
    batches = context.executor.map(
        partial(_name_hosts, context.scratch, hosts, firsts.step), firsts
    )
    return build_level(context, settings, HOST, DOMAIN, batches)


def _name_hosts(scratch: Storage, hosts: StoredTable, count: int, first: int) -> Tables:
    names = hosts.slice(first, first + count, ["id"])[0].to_pylist()
    return save_names(scratch, first, pa.array([reverse(domain_of(host)) for host in names]))


STAGE = Stage(
    name=DOMAIN.stage,
    version=1,
    settings=SECTIONS,
    ignores=PAGES_ONLY,
    libraries=("publicsuffixlist",),  # its version ends in the date of its list
    reads=(HOST.nodes, HOST.edges),
    writes=DOMAIN.tables,
    run=run,
    checks=partial(check_level, DOMAIN, HOST),
    l1_tolerances=rank_tolerances,
)
