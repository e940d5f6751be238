"""Contracting pages to hosts, or hosts to domains, and ranking the graph that results."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from corpusmill.arrays import Array, run_starts, to_numpy
from corpusmill.engine.shuffle import choose_boundaries, shuffle_blocks
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.hits import hits
from corpusmill.graph.levels import Level
from corpusmill.graph.matrix import LinkMatrix, nodes_per_block
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.settings import GraphSettings, HitsSettings, PagerankSettings
from corpusmill.graph.stages.iterate import iterate
from corpusmill.graph.stages.node_groups import number_groups
from corpusmill.graph.stages.stripes import write_degrees, write_stripes
from corpusmill.kernels.counts import Counts
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable, Tables
from corpusmill.store.records import Json
from corpusmill.store.table import DataFile

_EDGES_OF_A_TASK = 1 << 23
_WORKING_BYTES = 256
"""For each edge that a task has in hand."""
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
    graph = settings[GraphSettings]
    lower = LinkMatrix.of(context.inputs, context.stats[below.stage], below)
    named, groups = number_groups(context, level, names)
    nodes = sum(file.rows for file in named.files)
    max_edges = min(context.inputs[below.edges].rows, nodes * nodes)
    block_nodes = nodes_per_block(
        nodes, max_edges, executor.budget_bytes, executor.slots, blocks=graph.blocks
    )
    stats: Json = {"nodes": nodes, "edges": 0, "block_nodes": block_nodes}
    stats["left_out"] = lower.nodes - named.stats["members"]
    if not nodes:
        return Output([], stats)

    keys = EdgeKeys(nodes, block_nodes, graph.self_links)
    contraction = _Contraction(lower, groups, keys, executor.budget_bytes)
    batches = contraction.batches()
    boundaries = choose_boundaries(executor, contraction.sample, batches, 8 * max_edges)
    write = partial(write_stripes, storage, level.edges, keys, None)
    parts = shuffle_blocks(executor, Counts, contraction.edges, batches, boundaries, write)
    edges = files_of(parts)
    stats["edges"] = sum(file.rows for file in edges)
    degrees = write_degrees(executor, LinkMatrix.of(Tables(storage, tuple(edges)), stats, level))

    files = [*named.files, *edges, *degrees]
    tables = Tables(storage, tuple(files))
    matrix = LinkMatrix(tables, nodes, block_nodes, False, level, graph.always_distributed)
    scores = {
        "pagerank": iterate(context, matrix, "pagerank", pagerank, settings[PagerankSettings]),
        "hits": iterate(context, matrix, "hits", hits, settings[HitsSettings]),
    }
    return Output(
        files + files_of(scores.values()),
        stats | {name: output.stats for name, output in scores.items()},
        [f"{context.stage}: {text}" for output in scores.values() for text in output.warnings],
    )


@dataclass(frozen=True)
class _Contraction:
    """Turns the edges below into the keys of the edges between their groups."""

    below: LinkMatrix
    groups: StoredTable
    keys: EdgeKeys
    budget_bytes: int

    def batches(self) -> list[_EdgeBatch]:
        return [
            (file, range(file.rows)[start : start + _EDGES_OF_A_TASK])
            for file in self.below.tables[self.below.level.edges].files
            for start in range(0, file.rows, _EDGES_OF_A_TASK)
        ]

    def edges(self, batch: _EdgeBatch) -> Iterator[Counts]:
        step = max(self.budget_bytes // _WORKING_BYTES, self.below.level.edges.group_rows)
        return self._edges(batch, step, step)

    def sample(self, batch: _EdgeBatch) -> Counts:
        step = max(len(batch[1]) // _SAMPLES, _SAMPLE_EDGES)
        samples = list(self._edges(batch, step, _SAMPLE_EDGES))
        filled = [sample for sample in samples if len(sample)]
        return Counts.merge(filled or samples[:1])

    def _edges(self, batch: _EdgeBatch, step: int, count: int) -> Iterator[Counts]:
        """Contract `count` edges at every `step` rows of the batch."""
        file, rows = batch
        stored = self.below.tables[self.below.level.edges].only([file])
        first, end = self.below.span(int(file.part))
        target_groups = to_numpy(self.groups.slice(first, end, ["group"])[0])
        for start in rows[::step]:
            edges = stored.slice(start, min(start + count, rows.stop), ["source", "target"])
            source = self._groups_of(to_numpy(edges["source"]))
            target = target_groups[to_numpy(edges["target"]) - first]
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
