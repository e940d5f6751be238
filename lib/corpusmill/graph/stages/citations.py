"""Co-citation and coupling: count the pairs in each list of links, and keep each node's best."""

from collections.abc import Iterator
from functools import partial

from corpusmill.graph.citation_tables import COCITATION, COUPLING, IN_LINKS, OUT_LINKS
from corpusmill.graph.citations import CappedLists, Links, best_of_each, left_out, pairs_in
from corpusmill.graph.settings import CitationSettings
from corpusmill.graph.stages.node_pairs import Counted, columns_of, count_pairs
from corpusmill.graph.tables import NODES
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
"""While pairs are made and sorted."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, nodes, most = (
        context.executor,
        context.inputs[NODES].rows,
        settings[CitationSettings].max_degree,
    )
    parts, stats, warnings = [], {}, []
    for table, links in (
        (COCITATION, context.inputs[OUT_LINKS]),
        (COUPLING, context.inputs[IN_LINKS]),
    ):
        files = [links.only([file]) for file in links.files]
        sizes = executor.map(partial(_sizes, most, executor.budget_bytes), files)
        pairs, too_long = (sum(size[at] for size in sizes) for at in (0, 1))
        produce = partial(_pairs, most, executor.budget_bytes)
        write = partial(_write, context.storage, table, settings[CitationSettings].top)
        parts += count_pairs(
            executor, KeyLayout.of(nodes, nodes), links, "other", produce, pairs, write
        )
        stats[table.name] = {"pairs": pairs, "left_out": too_long}
        warnings += [left_out(table.name, too_long, most)] * bool(too_long)
    return Output(files_of(parts), stats, warnings)


def _sizes(most: int, budget_bytes: int, links: StoredTable) -> tuple[int, int]:
    lists = CappedLists(columns_of(links, ["node", "other"], budget_bytes), most)
    return sum(int(lengths @ (lengths - 1)) for lengths, _ in lists), lists.too_long


def _pairs(most: int, budget_bytes: int, links: StoredTable) -> Iterator[Links]:
    for lengths, members in CappedLists(columns_of(links, ["node", "other"], budget_bytes), most):
        yield from pairs_in(lengths, members, max(budget_bytes // _PAIR_BYTES, 1))


def _write(storage: Storage, table: Table, k: int, chunks: Counted) -> Output:
    with TableWriter(storage, table) as writer:
        for node, other, count in best_of_each(chunks, k):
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
