"""Number the nodes, and sort the distinct links into stripes of the link matrix."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from corpusmill.arrays import Array
from corpusmill.corpus.segments import Segment, segments_with
from corpusmill.corpus.tables import ALIASES, DOCUMENTS, LINK_NAMES, LINK_WEIGHTS, LINKS, LIVE
from corpusmill.engine.dense_ids import Numbering, assign_ids, listed
from corpusmill.engine.relation import Source
from corpusmill.engine.scatter import Target
from corpusmill.engine.shuffle import choose_boundaries, shuffle_blocks
from corpusmill.graph.checks import check_graph
from corpusmill.graph.edge_keys import EdgeKeys
from corpusmill.graph.edge_weights import EdgeWeighting
from corpusmill.graph.matrix import LinkMatrix, nodes_per_block
from corpusmill.graph.settings import GraphSettings
from corpusmill.graph.stages.stripes import write_degrees, write_stripes
from corpusmill.graph.tables import DEGREES, DOCUMENT_NODES, EDGES, NODES, WEIGHTED_EDGES
from corpusmill.ingest.link_ends import link_ends, live_ids
from corpusmill.kernels.counts import Counts
from corpusmill.kernels.rows import Rows
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.reader import StoredTable
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import write_table
from corpusmill.text.tables import WORD_IDS

_NODE_IDS = replace(WORD_IDS, name="node_ids")
_SAMPLE_LINKS = 20_000

_NumberedSegment = tuple[Segment, StoredTable]
"""A segment with the node of each of its link names, and then of each of its rows."""


def run(context: StageContext, settings: Settings) -> Output:
    executor, inputs = context.executor, context.inputs
    graph = settings[GraphSettings]
    node_files, id_files = _number_nodes(context, graph)
    nodes, links = sum(file.rows for file in node_files), inputs[LINKS].rows

    weighting = EdgeWeighting.of(graph, inputs)
    block_nodes = nodes_per_block(
        nodes, links, executor.budget_bytes, executor.slots, weighting is not None, graph.blocks
    )
    keys = EdgeKeys(nodes, block_nodes, graph.self_links)
    ids = Tables(context.scratch, tuple(id_files)).by_part()
    segments = [(s, ids[s.name][_NODE_IDS]) for s in segments_with(inputs, LINKS)]
    # Sampled without weights, a boundary never parts the links of one edge.
    sample = partial(_edges, keys, None, limit=_SAMPLE_LINKS)
    boundaries = choose_boundaries(executor, sample, segments, (16 if weighting else 8) * links)
    edges_of = partial(_edges, keys, weighting)
    write = partial(write_stripes, context.storage, EDGES, keys, weighting)
    parts = shuffle_blocks(executor, Counts, lambda s: [edges_of(s)], segments, boundaries, write)

    edges = Tables(context.storage, tuple(files_of(parts)))
    degrees = write_degrees(executor, LinkMatrix(edges, nodes, block_nodes))
    stats = {"nodes": nodes, "edges": edges[EDGES].rows, "block_nodes": block_nodes}
    stats["spread"] = graph.always_distributed
    document_nodes = [file for file in id_files if file.table == DOCUMENT_NODES.name]
    return Output([*node_files, *document_nodes, *edges.files, *degrees], stats)


def _number_nodes(
    context: StageContext, settings: GraphSettings
) -> tuple[list[DataFile], list[DataFile]]:
    """Return the files of `nodes`, and those that give each segment its nodes.

    A segment's rows have the codes after its link names, so one shuffle numbers both.
    """
    numbering = Numbering(NODES, _NODE_IDS, context.scratch, not settings.outside_targets)
    segments = segments_with(context.inputs, DOCUMENTS, LINKS)
    targets = [Target(s.name, s[LINK_NAMES].rows + s[DOCUMENTS].rows) for s in segments]
    documents = [
        Source(partial(_documents, number, segment), rows)
        for number, segment in enumerate(segments)
        if (rows := segment[DOCUMENTS].rows)
    ]
    write_nodes = partial(_write_document_nodes, context.storage)
    write = [partial(write_nodes, s.name, s[LINK_NAMES].rows) for s in segments]
    return assign_ids(context, numbering, documents + link_ends(context, segments), targets, write)


def _documents(number: int, segment: Segment) -> Iterator[Rows]:
    codes = segment[LINK_NAMES].rows + np.flatnonzero(segment.live())
    yield listed(live_ids(segment), number, codes, 1).sorted()


def _write_document_nodes(storage: Storage, segment: str, names: int, ids: Array) -> list[DataFile]:
    nodes = ids[names:]
    return write_table(storage, DOCUMENT_NODES, segment, row=np.arange(len(nodes)), node=nodes)


def _edges(
    keys: EdgeKeys,
    weighting: EdgeWeighting | None,
    item: _NumberedSegment,
    limit: int | None = None,
) -> Counts:
    segment, node_ids = item
    nodes = node_ids.array("id")
    source, target = segment.live_links(limit)
    if limit:  # only the names that a sample uses are worth packing
        nodes = nodes[np.concatenate([source, target])]
        source, target = np.arange(len(nodes), dtype=np.int32).reshape(2, -1)
    weights = weighting.link_weights(segment, len(source)) if weighting else None
    return keys.count(nodes, source, target, weights)


STAGE = Stage(
    name="graph",
    version=3,
    settings=(GraphSettings,),
    reads=(DOCUMENTS, LIVE, ALIASES, LINKS, LINK_NAMES, LINK_WEIGHTS),
    writes=(NODES, DOCUMENT_NODES, EDGES, WEIGHTED_EDGES, DEGREES),
    run=run,
    unfiltered=True,
    runs="by default",
    shares_slots=True,
    needs=("links",),
    checks=check_graph,
    sample_settings={"graph.outside_targets": True, "graph.blocks": None},
)
