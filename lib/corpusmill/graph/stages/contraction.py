"""Contracting pages to hosts, or hosts to domains, and ranking the graph that results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.engine.shuffle import choose_boundaries, shuffle_blocks
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.hits import hits
from corpusmill.graph.levels import Level
from corpusmill.graph.matrix import LinkMatrix, nodes_per_block
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import GraphSettings, HitsSettings, HostSettings, PagerankSettings
from corpusmill.graph.stages.iterate import iterate
from corpusmill.graph.stages.linking_pages import write_weighted_stripes
from corpusmill.graph.stages.node_groups import number_groups
from corpusmill.graph.stages.seeds import seeds_of, teleport_to_seeds
from corpusmill.graph.stages.stripes import write_degrees, write_stripes
from corpusmill.kernels.counts import Counts
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables

_EDGES_OF_A_TASK = 1 << 23
_EDGE_BYTES = 256
"""The memory that an edge takes while it is contracted."""
_SAMPLES, _SAMPLE_EDGES = 16, 1000

_EdgeBatch = tuple[DataFile, range]
"""The rows of a file of edges that one task reads."""


def build_level(
    context: StageContext, settings: Settings, below: Level, level: Level, names: list[Tables]
) -> Output:
    """Build and rank `level`. `names` are what `save_names` made of the nodes below, in order."""
    if not names:
        return Output([], {"nodes": 0, "edges": 0, "block_nodes": 1, "left_out": 0})
    executor, storage = context.executor, context.storage
    graph, weighted = settings[GraphSettings], settings[HostSettings].weights
    lower = LinkMatrix.of(context.inputs, context.stats[below.stage], below)
    named, groups = number_groups(context, level, names)
    nodes = sum(file.rows for file in named.files)
    max_edges = min(context.inputs[below.edges].rows, nodes * nodes)
    block_nodes = nodes_per_block(
        nodes, max_edges, executor.budget_bytes, executor.slots, weighted, graph.blocks
    )
    stats: Json = {"nodes": nodes, "edges": 0, "block_nodes": block_nodes}
    stats["left_out"] = lower.nodes - named.stats["members"]
    if not nodes:
        return Output([], stats)

    def matrix_of(files: list[DataFile]) -> LinkMatrix:
        tables = Tables(storage, tuple(files))
        return LinkMatrix(
            tables, nodes, block_nodes, level=level, always_distributed=graph.always_distributed
        )

    teleport, warnings = None, list[str]()
    if seeds := seeds_of(settings):  # a list that names no node fails before the long shuffle
        teleport, warnings = teleport_to_seeds(context, matrix_of(named.files), seeds)

    keys = EdgeKeys(nodes, block_nodes, graph.self_links)
    contraction = _Contraction(lower, groups, keys, executor.budget_bytes, weighted)
    edges = _write_edges(context, contraction, level, max_edges)
    stats["edges"] = sum(file.rows for file in edges if file.table == level.edges.name)
    files = [*named.files, *edges, *write_degrees(executor, matrix_of(edges))]

    matrix, ranking = matrix_of(files), partial(pagerank, teleport=teleport)
    with_weights = replace(matrix, weighted=weighted)
    scores = {
        "pagerank": iterate(context, with_weights, "pagerank", ranking, settings[PagerankSettings]),
        "hits": iterate(context, matrix, "hits", hits, settings[HitsSettings]),
    }
    warnings += [f"{context.stage}: {text}" for each in scores.values() for text in each.warnings]
    stats |= {name: output.stats for name, output in scores.items()}
    return Output(files + files_of(scores.values()), stats, warnings)


def _write_edges(
    context: StageContext, contraction: "_Contraction", level: Level, max_edges: int
) -> list[DataFile]:
    executor, keys = context.executor, contraction.keys
    if contraction.by_page:
        size_bytes = 16 * contraction.links.rows
        write = partial(write_weighted_stripes, context.storage, level, keys)
    else:
        size_bytes = 8 * max_edges
        write = partial(write_stripes, context.storage, level.edges, keys, None)
    batches = contraction.batches()
    boundaries = choose_boundaries(executor, contraction.sample, batches, size_bytes)
    return files_of(shuffle_blocks(executor, Counts, contraction.edges, batches, boundaries, write))


@dataclass(frozen=True)
class _Contraction:
    """Turns the edges below into the keys of the edges between their groups."""

    below: LinkMatrix
    groups: StoredTable
    keys: EdgeKeys
    budget_bytes: int
    by_page: bool
    """Whether each key ends in the page that links."""

    @property
    def links(self) -> StoredTable:
        level = self.below.level
        if self.by_page and level.linking_pages:
            return self.below.tables[level.linking_pages]
        return self.below.tables[level.edges]

    def batches(self) -> list[_EdgeBatch]:
        return [
            (file, range(start, min(start + _EDGES_OF_A_TASK, file.rows)))
            for file in self.links.files
            for start in range(0, file.rows, _EDGES_OF_A_TASK)
        ]

    def edges(self, batch: _EdgeBatch) -> Iterator[Counts]:
        step = max(self.budget_bytes // _EDGE_BYTES, self.links.table.group_rows)
        return self._edges(batch, step, step, self.by_page)

    def sample(self, batch: _EdgeBatch) -> Counts:
        """Sampled without pages, a boundary never parts the pages of one edge."""
        _, rows = batch
        step = max(len(rows) // _SAMPLES, _SAMPLE_EDGES)
        samples = list(self._edges(batch, step, _SAMPLE_EDGES, by_page=False))
        filled = [sample for sample in samples if len(sample)]
        return Counts.merge(filled or samples[:1])

    def _edges(self, batch: _EdgeBatch, step: int, count: int, by_page: bool) -> Iterator[Counts]:
        """Contract `count` edges at every `step` rows of the batch."""
        file, rows = batch
        stored = self.links.only([file])
        first, end = self.below.span(int(file.part))
        target_groups = to_numpy(self.groups.slice(first, end, ["group"])[0])
        for start in rows[::step]:
            edges = stored.slice(start, min(start + count, rows.stop))
            source = self._groups_of(to_numpy(edges["source"]))
            target = target_groups[to_numpy(edges["target"]) - first]
            if by_page:
                pages = edges["page" if self.below.level.linking_pages else "source"]
                yield self.keys.count_by_page(source, target, to_numpy(pages))
            else:
                codes = np.arange(2 * len(edges), dtype=np.int32).reshape(2, -1)
                yield self.keys.count(np.concatenate([source, target]), codes[0], codes[1], None)

    def _groups_of(self, nodes: Array) -> Array:
        """Look up the groups of sorted nodes, which may lie far apart."""
        groups = np.empty(len(nodes), np.int64)
        for rows in self.groups.scan_near(nodes[run_starts(nodes)]):
            first = rows["node"][0].as_py()
            start, stop = np.searchsorted(nodes, [first, first + len(rows)])
            groups[start:stop] = to_numpy(rows["group"])[nodes[start:stop] - first]
        return groups
