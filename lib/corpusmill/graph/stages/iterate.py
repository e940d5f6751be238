"""Running an iteration over the link matrix: inside one task if it fits, else a job per step."""

import logging
from collections.abc import Callable
from functools import partial
from itertools import chain

import numpy as np

from corpusmill.engine.executor import Executor
from corpusmill.graph.checkpoints import last_saved_step
from corpusmill.graph.iteration import EachPiece, HeldVectors, Outcome, SavedVectors, Workspace
from corpusmill.graph.matrix import HeldMatrix, LinkMatrix, fits_one_task
from corpusmill.graph.settings import IterationSettings
from corpusmill.graph.tables import NODES, WEIGHTED_EDGES
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.records import fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table
from corpusmill.store.writer import TableWriter

Algorithm = Callable[[Workspace, EachPiece], Outcome]

_SIZE_WORTH_A_TASK = 8_000_000
"""Nodes and edges, of which a step takes about as long as starting a task does."""

log = logging.getLogger("corpusmill")


def iterate(
    context: StageContext, algorithm: Algorithm, settings: IterationSettings, table: Table
) -> Output:
    """Both paths run the same algorithm; they differ in where edges and vectors are kept.

    The matrix has weights if the stage reads `weighted_edges` and that table has rows.
    """
    executor, graph = context.executor, context.stats["graph"]
    weighted = context.inputs[WEIGHTED_EDGES].rows > 0
    shape = (context.inputs, graph["nodes"], graph["block_nodes"], weighted)
    single = not graph.get("spread") and fits_one_task(
        graph["nodes"], graph["edges"], executor.budget_bytes, weighted
    )
    checkpoints = _checkpoints(context, table)
    if saved := last_saved_step(checkpoints):
        log.info("    going on after iteration %d, which an earlier run saved", saved)
    if single:
        space = Workspace(HeldMatrix(*shape, executor.cores_of_each(1)), HeldVectors(), checkpoints)
        ((files, residuals),) = executor.map(partial(_run_here, algorithm, table), [space])
    else:
        space = Workspace(LinkMatrix(*shape), SavedVectors(context.scratch), checkpoints)
        each = _in_tasks(executor, space.matrix.pieces, graph["nodes"] + graph["edges"])
        files, residuals = _run(algorithm, table, space, each)
    log.info("    %d iterations, residual %.2g", len(residuals), residuals[-1])
    warnings = []
    if settings.iterations is None and residuals[-1] >= settings.tolerance:
        warnings.append(
            f"{context.stage} did not converge in {len(residuals)} iterations: the residual is "
            f"{residuals[-1]:.2g}. Raise {context.stage}.max_iterations or its tolerance."
        )
    stats = {"iterations": len(residuals), "residuals": residuals, "single_task": single}
    return Output(files, stats, warnings)


def _checkpoints(context: StageContext, table: Table) -> Storage:
    """Only a run with the same cache key, cut alike, finds this folder."""
    name = fingerprint([table.name, context.cache_key, context.stats["graph"]["block_nodes"]])
    return context.storage.within(f"checkpoints/{context.stage}/{name}")


def _in_tasks(executor: Executor, pieces: range, size: int) -> EachPiece:
    """Small pieces share a task, one after another, as long as every slot still has one."""
    slots = executor.slots
    rounds = max(size // (_SIZE_WORTH_A_TASK * slots), 1)
    tasks = min(executor.forced_partitions or rounds * slots, len(pieces))
    shares = [
        pieces[len(pieces) * n // tasks : len(pieces) * (n + 1) // tasks] for n in range(tasks)
    ]
    return lambda work: list(chain(*executor.map(lambda share: list(map(work, share)), shares)))


def _run_here(
    algorithm: Algorithm, table: Table, space: Workspace
) -> tuple[list[DataFile], list[float]]:
    return _run(algorithm, table, space, lambda work: list(map(work, space.matrix.pieces)))


def _run(
    algorithm: Algorithm, table: Table, space: Workspace, each: EachPiece
) -> tuple[list[DataFile], list[float]]:
    outcome = algorithm(space, each)
    written = each(partial(_write, table, space, outcome))
    return [file for files in written for file in files], outcome.residuals


def _write(table: Table, space: Workspace, outcome: Outcome, piece: int) -> list[DataFile]:
    tables = space.matrix.tables
    first, end = space.matrix.span(piece)
    columns = {name: space.vectors.load(pieces[piece]) for name, pieces in outcome.columns.items()}
    with TableWriter(tables.storage, table) as writer:
        for start in range(first, end, table.group_rows):
            stop = min(start + table.group_rows, end)
            writer.append(
                node=np.arange(start, stop),
                id=tables[NODES].slice(start, stop, ["id"])[0],
                **{name: values[start - first : stop - first] for name, values in columns.items()},
            )
    return writer.files
