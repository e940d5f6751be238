"""Co-citation and coupling: count the pairs in each list of links, and keep each node's best."""

from collections.abc import Iterator
from functools import partial

from corpusmill.graph.citations import CappedLists, cap_warning, pairs_in, top_k_per_node
from corpusmill.graph.neighbours import Links
from corpusmill.graph.settings import CitationSettings
from corpusmill.graph.stages.node_pairs import PairCounts, count_pairs, read_links
from corpusmill.graph.tables import COCITATION, COUPLING, IN_LINKS, NODES, OUT_LINKS
from corpusmill.kernels.keys import KeyLayout
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import Table
from corpusmill.store.writer import TableWriter

_PAIR_BYTES = 256
"""The memory that a pair takes while pairs are made and sorted."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, inputs = context.executor, context.inputs
    max_degree = settings[CitationSettings].max_degree
    layout = KeyLayout.of(inputs[NODES].rows, inputs[NODES].rows)
    parts, stats, warnings = [], {}, []
    for table, links in ((COCITATION, inputs[OUT_LINKS]), (COUPLING, inputs[IN_LINKS])):
        files = links.each_file()
        sizes = executor.map(partial(_sizes, max_degree, executor.budget_bytes), files)
        pairs, too_long = sum(count for count, _ in sizes), sum(count for _, count in sizes)
        produce = partial(_pairs, max_degree, executor.budget_bytes)
        write = partial(_write, context.storage, table, settings[CitationSettings].top)
        parts += count_pairs(executor, layout, links, "other", produce, pairs, write)
        stats[table.name] = {"pairs": pairs, "left_out": too_long}
        if too_long:
            warnings.append(cap_warning(table.name, too_long, max_degree))
    return Output(files_of(parts), stats, warnings)


def _sizes(max_degree: int, budget_bytes: int, links: StoredTable) -> tuple[int, int]:
    """Count the pairs that these lists make, and the lists that are too long to make any."""
    lists = CappedLists(read_links(links, budget_bytes), max_degree)
    return sum(int(lengths @ (lengths - 1)) for lengths, _ in lists), lists.too_long


def _pairs(max_degree: int, budget_bytes: int, links: StoredTable) -> Iterator[Links]:
    for lengths, members in CappedLists(read_links(links, budget_bytes), max_degree):
        yield from pairs_in(lengths, members, max(budget_bytes // _PAIR_BYTES, 1))


def _write(storage: Storage, table: Table, k: int, chunks: PairCounts) -> Output:
    with TableWriter(storage, table) as writer:
        for node, other, count in top_k_per_node(chunks, k):
            writer.append(node=node, other=other, count=count)
    return Output(writer.files)


STAGE = Stage(
    name="citations",
    version=1,
    settings=(CitationSettings,),
    ignores=("citations.venue_field", "citations.year_field"),
    reads=(NODES, OUT_LINKS, IN_LINKS),
    writes=(COCITATION, COUPLING),
    run=run,
)
