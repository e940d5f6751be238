"""Running PageRank or HITS: inside one task if the matrix fits, and else as a job for each step."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import chain, pairwise
from typing import TypeVar

import numpy as np

from corpusmill.engine.executor import Executor
from corpusmill.graph.cached_matrix import CachedMatrix
from corpusmill.graph.convergence import failed_to_converge
from corpusmill.graph.matrix import LinkMatrix, fits_one_task
from corpusmill.graph.power_iteration import MapBlocks, PowerIteration, Scores, load
from corpusmill.graph.settings import IterationSettings
from corpusmill.pipeline.checkpoints import Checkpoints
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import TableWriter

_Settings = TypeVar("_Settings", bound=IterationSettings)

_SIZE_WORTH_A_TASK = 8_000_000
"""A step over this many nodes and edges takes about as long as starting a task does."""

log = logging.getLogger("corpusmill")


def iterate(
    context: StageContext,
    matrix: LinkMatrix,
    name: str,
    algorithm: Callable[[_Settings, PowerIteration, MapBlocks], Scores],
    settings: _Settings,
) -> Output:
    """Write the scores of the matrix's nodes to the table `name` of its level.

    `name` is also the algorithm's section of the settings. One task and many run the same
    algorithm; they differ only in where edges and vectors are kept.
    """
    executor = context.executor
    table = {"pagerank": matrix.level.pagerank, "hits": matrix.level.hits}[name]
    edges = matrix.tables[matrix.level.edges].rows
    fits = fits_one_task(matrix.nodes, edges, executor.budget_bytes, matrix.weighted)
    single_task = fits and not matrix.always_distributed
    checkpoints = context.checkpoint_folder([table.name, context.cache_key, matrix.block_nodes])
    if saved := Checkpoints(checkpoints).last():
        log.info("    going on after iteration %d, which an earlier run saved", saved.step)

    def run(map_blocks: MapBlocks, iteration: PowerIteration) -> tuple[list[DataFile], list[float]]:
        scores = algorithm(settings, iteration, map_blocks)
        return files_of(map_blocks(partial(_write, table, matrix, scores))), scores.residuals

    if single_task:
        cached = CachedMatrix(**vars(matrix), threads=executor.cores_of_each(1))
        in_memory = PowerIteration(cached, checkpoints=checkpoints)
        run_here = partial(run, partial(_map_here, matrix.blocks))
        ((files, residuals),) = executor.map(run_here, [in_memory])
    else:
        map_blocks = _map_in_tasks(executor, matrix.blocks, matrix.nodes + edges)
        files, residuals = run(map_blocks, PowerIteration(matrix, context.scratch, checkpoints))
    log.info("    %d iterations, residual %.2g", len(residuals), residuals[-1])
    warnings = []
    if failed_to_converge(settings, residuals):
        warnings.append(
            f"{name} did not converge in {len(residuals)} iterations: the residual is "
            f"{residuals[-1]:.2g}. Raise {name}.max_iterations or its tolerance."
        )
    stats = {"iterations": len(residuals), "residuals": residuals, "single_task": single_task}
    return Output(files, stats, warnings)


def _map_here(blocks: range, work: Callable[[int], object]) -> list[object]:
    return list(map(work, blocks))


def _map_in_tasks(executor: Executor, blocks: range, size: int) -> MapBlocks:
    """Small blocks are batched into one task, as long as every slot still has a task."""
    slots = executor.slots
    rounds = max(size // (_SIZE_WORTH_A_TASK * slots), 1)
    tasks = max(min(executor.forced_partitions or rounds * slots, len(blocks)), 1)
    cuts = [len(blocks) * task // tasks for task in range(tasks + 1)]
    batches = [blocks[start:stop] for start, stop in pairwise(cuts)]
    return lambda work: list(chain(*executor.map(partial(_map_here, work=work), batches)))


def _write(table: Table, matrix: LinkMatrix, scores: Scores, block: int) -> Output:
    columns = {name: load(vector[block]) for name, vector in scores.vectors.items()}
    columns["node"] = np.arange(*matrix.span(block))
    with TableWriter(matrix.tables.storage, table) as writer:
        for offset, ids in matrix.id_batches(block, table.group_rows):
            rows = slice(offset, offset + len(ids))
            writer.append(id=ids, **{name: values[rows] for name, values in columns.items()})
    return Output(writer.files)
