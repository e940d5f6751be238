"""Rank nodes by PageRank. Reads the link matrix; writes pagerank."""

from dataclasses import replace
from functools import partial

import pyarrow as pa

from corpusmill.config import Settings
from corpusmill.errors import InputError
from corpusmill.graph.matrix import LinkMatrix
from corpusmill.graph.pagerank import pagerank
from corpusmill.graph.tables import DEGREES, EDGES, NODES, PAGERANK, WEIGHTED_EDGES
from corpusmill.graph.teleport import Ids, Teleport, find_nodes
from corpusmill.sources.files import SourceFile
from corpusmill.sources.id_lists import hash_of_ids, read_ids
from corpusmill.sources.listing import one_file
from corpusmill.spark.context import StageContext
from corpusmill.spark.iteration import iterate
from corpusmill.stages.stage import Stage
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json

FOUND_IDS = "found_ids"
"""The key of the method under which the pipeline hands over what `teleport_query` finds."""


def run(context: StageContext, settings: Settings) -> Output:
    teleport, warnings = None, []
    if file := _teleport_file(settings):
        teleport = _teleport(context, partial(read_ids, file))
        warnings = _check_found(teleport, file)
    elif settings.pagerank.teleport_query:
        ids = pa.array(context.method[FOUND_IDS], pa.string())
        teleport = _teleport(context, lambda: [ids])
    earlier = context.earlier.tables if context.earlier else None
    algorithm = partial(pagerank, settings.pagerank, earlier=earlier, teleport=teleport)
    output = iterate(context, algorithm, settings.pagerank, PAGERANK)
    return replace(output, warnings=warnings + output.warnings)


def _teleport(context: StageContext, ids: Ids) -> Teleport:
    graph = context.stats["graph"]
    matrix = LinkMatrix(context.inputs, graph["nodes"], graph["block_nodes"])
    find = partial(find_nodes, matrix, context.scratch, ids)
    return Teleport(context.cluster.map(find, matrix.pieces))


def _check_found(teleport: Teleport, file: SourceFile) -> list[str]:
    example = next((piece.example for piece in teleport.pieces if piece.example), None)
    such_as = f", such as {example[:100]!r}" if example else ""
    if not teleport.nodes:
        raise InputError(
            f"pagerank.teleport: no id in {file.location}{such_as and such_as + ','} is a node. "
            "Write ids as `corpusmill ranks` prints them."
        )
    if unknown := sum(piece.unknown for piece in teleport.pieces):
        return [
            f"pagerank.teleport: ids in {file.location} that are no node, and so left out: "
            f"{unknown:,}{such_as}."
        ]
    return []


def _teleport_file(settings: Settings) -> SourceFile | None:
    location = settings.pagerank.teleport
    try:
        return one_file(location, settings.storage.endpoint) if location else None
    except InputError as error:
        raise InputError(f"pagerank.teleport: {error}") from None


def _also_depends_on(settings: Settings) -> Json:
    file = _teleport_file(settings)
    return {"teleport_file": hash_of_ids(file)} if file else {}


STAGE = Stage(
    name="pagerank",
    version=2,
    settings=("pagerank",),
    also_depends_on=_also_depends_on,
    reads=(NODES, EDGES, WEIGHTED_EDGES, DEGREES),
    writes=(PAGERANK,),
    run=run,
)
