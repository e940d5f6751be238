"""What the hosts and domains stages share: merge a graph's nodes by name, and rank the result."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from corpusmill.engine.shuffle import KeyRange, choose_boundaries, shuffle_blocks
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.hits import hits
from corpusmill.graph.levels import PAGE, Level
from corpusmill.graph.matrix import LinkMatrix, nodes_per_block
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import (
    GraphSettings,
    HitsSettings,
    IterationSettings,
    PagerankSettings,
)
from corpusmill.graph.stages.contraction import Contraction, number_groups
from corpusmill.graph.stages.iterate import Algorithm, iterate
from corpusmill.graph.stripes import by_stripe, write_degrees
from corpusmill.kernels.counts import Counts
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import Tables
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import TableWriter

SECTIONS = (GraphSettings, PagerankSettings, HitsSettings)
PAGES_ONLY = (
    "graph.weights",
    "graph.repeated_links",
    "pagerank.teleport",
    "pagerank.teleport_query",
)


def build_level(
    context: StageContext, settings: Settings, below: Level, level: Level, names: list[Tables]
) -> Output:
    """`names` are what `save_names` made of all nodes below, in their order."""
    executor, storage, lower = context.executor, context.storage, context.stats[below.stage]
    if not names:
        return Output([], {"nodes": 0, "edges": 0, "block_nodes": 1, "left_out": 0})
    named, groups = number_groups(context, level, names)
    nodes = sum(file.rows for file in named.files)
    most_edges = min(lower["edges"], nodes * nodes)
    block_nodes = nodes_per_block(
        nodes,
        most_edges,
        executor.budget_bytes,
        executor.slots,
        blocks=settings[GraphSettings].blocks,
    )
    stats = {"nodes": nodes, "edges": 0, "block_nodes": block_nodes}
    stats["left_out"] = lower["nodes"] - named.stats["members"]
    if not nodes:
        return Output([], stats)

    keys = EdgeKeys(nodes, block_nodes, settings[GraphSettings].self_links)
    inputs = _as_pages(storage, below, context.inputs.files)
    lower_matrix = LinkMatrix(inputs, lower["nodes"], lower["block_nodes"])
    merged = Contraction(lower_matrix, groups, keys, executor.budget_bytes)
    boundaries = choose_boundaries(executor, merged.sample, merged.shares(), 8 * most_edges)
    write = partial(_write_edges, storage, level.edges, keys)
    edges = files_of(
        shuffle_blocks(executor, Counts, merged.edges, merged.shares(), boundaries, write)
    )
    stats["edges"] = sum(file.rows for file in edges)

    matrix = LinkMatrix(_as_pages(storage, level, edges), nodes, block_nodes)
    threads = executor.cores_of_each(len(matrix.pieces))
    degrees = executor.map(partial(write_degrees, matrix, level.degrees, threads), matrix.pieces)
    files = [*named.files, *edges, *files_of(degrees)]

    shape = stats | {"spread": (settings[GraphSettings].blocks or 1) > 1}
    ranking = replace(context, inputs=_as_pages(storage, level, files), stats={"graph": shape})
    walk, votes = (
        partial(pagerank, settings[PagerankSettings]),
        partial(hits, settings[HitsSettings]),
    )
    ranks = {
        "pagerank": _rank(ranking, "pagerank", walk, settings[PagerankSettings], level.pagerank),
        "hits": _rank(ranking, "hits", votes, settings[HitsSettings], level.hits),
    }
    return Output(
        files + files_of(ranks.values()),
        stats | {name: output.stats for name, output in ranks.items()},
        [warning for output in ranks.values() for warning in output.warnings],
    )


def _as_pages(storage: Storage, level: Level, files: Iterable[DataFile]) -> Tables:
    """The level's files under the names by which the link matrix and the iterations read."""
    names = {own.name: page.name for own, page in zip(level.tables, PAGE.tables, strict=True)}
    return Tables(
        storage, tuple(replace(f, table=names[f.table]) for f in files if f.table in names)
    )


def _rank(
    context: StageContext,
    name: str,
    algorithm: Algorithm,
    settings: IterationSettings,
    table: Table,
) -> Output:
    """`iterate` takes a stage's name for that of its settings, so its warnings are corrected."""
    output = iterate(context, algorithm, settings, table)
    warnings = [f"{context.stage}: {text.replace(context.stage, name)}" for text in output.warnings]
    return replace(output, warnings=warnings)


def _write_edges(
    storage: Storage, table: Table, keys: EdgeKeys, arrived: KeyRange[Counts]
) -> Output:
    files: list[DataFile] = []
    for stripe, same in by_stripe(keys.layout, (chunk.rows for chunk in arrived.chunks)):
        with TableWriter(storage, table, str(stripe)) as writer:
            for rows in same:
                writer.append(**keys.ends(stripe, rows))
        files += writer.files
    return Output(files)
