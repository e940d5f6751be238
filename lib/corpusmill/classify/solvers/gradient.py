"""Solvers that need only the loss and its gradient: L-BFGS, and plain gradient descent."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.optimize import minimize

from corpusmill.arrays import Array
from corpusmill.classify.labels import Outputs
from corpusmill.classify.settings import TrainSettings
from corpusmill.classify.solvers.objective import (
    Examples,
    Fit,
    Shard,
    Sums,
    loss_sums,
    mean_history,
)
from corpusmill.engine.executor import Executor
from corpusmill.engine.scratch import ScratchArray
from corpusmill.errors import CorpusmillError

Evaluate = Callable[[slice, Array], Sums]
"""The sums over all examples for some outputs, at the given coefficients of those outputs."""

_LBFGS_BYTES_EACH = 256
"""L-BFGS keeps some thirty copies of a coefficient."""


def fit(executor: Executor, outputs: Outputs, settings: TrainSettings, shards: list[Shard]) -> Fit:
    """Minimise the loss: in one task if the examples fit it, else in tasks for each step."""
    shape = shards[0].features + 1, len(outputs.names)
    totals = np.sum([shard.totals for shard in shards], axis=0)
    solve = partial(_lbfgs if settings.solver == "lbfgs" else _descend, settings, shape, totals)

    def sums_of(examples: Iterable[Examples], columns: slice, coefficients: Array) -> Sums:
        return _added(
            loss_sums(outputs, coefficients, rows, targets[:, columns], weights[:, columns])
            for rows, targets, weights in examples
        )

    def in_one_task(_: None) -> Fit:
        return solve(partial(sums_of, [shard.read() for shard in shards]))

    def in_tasks(columns: slice, coefficients: Array) -> Sums:
        # They may be more than a request to Spark Connect can hold.
        saved = ScratchArray.of(shards[0].parts[0].storage, coefficients)

        def of_batch(batch: list[Shard]) -> Sums:
            return sums_of(map(Shard.read, batch), columns, saved.read())

        sums = _added(executor.map(of_batch, executor.deal(shards)))
        saved.delete()
        return sums

    solver_bytes = _LBFGS_BYTES_EACH * shape[0] * shape[1] // len(totals)
    if sum(shard.size_bytes for shard in shards) + solver_bytes <= executor.budget_bytes // 2:
        return executor.map(in_one_task, [None])[0]
    return solve(in_tasks)


def _added(parts: Iterable[Sums]) -> Sums:
    losses = gradient = np.zeros(1)
    for more_losses, more_gradient in parts:
        losses, gradient = losses + more_losses, gradient + more_gradient
    return losses, gradient


def _lbfgs(settings: TrainSettings, shape: tuple[int, int], totals: Array, sums: Evaluate) -> Fit:
    """Models that do not compete are fitted in turn, which bounds the memory."""
    width = shape[1] // len(totals)
    columns, histories = [], []
    for model, total in enumerate(totals):
        own = partial(sums, slice(model * width, (model + 1) * width))
        coefficients, losses = _minimise(settings, (shape[0], width), own)
        columns.append(coefficients)
        histories.append(np.array(losses) / total)
    return np.hstack(columns), mean_history(histories)


def _minimise(
    settings: TrainSettings, shape: tuple[int, int], sums: Callable[[Array], Sums]
) -> Fit:
    history: list[float] = []

    def objective(flat: Array) -> tuple[float, Array]:
        coefficients = flat.reshape(shape)
        (loss,), gradient = sums(coefficients)
        loss += settings.regularisation / 2 * (coefficients[:-1] ** 2).sum()
        gradient[:-1] += settings.regularisation * coefficients[:-1]
        if not history:
            history.append(loss)
        return loss, gradient.ravel()

    found = minimize(
        objective,
        np.zeros(shape).ravel(),
        jac=True,
        method="L-BFGS-B",
        callback=lambda intermediate_result: history.append(intermediate_result.fun),
        options={"maxiter": settings.iterations, "ftol": settings.tolerance, "gtol": 0},
    )
    return found.x.reshape(shape), history


def _descend(settings: TrainSettings, shape: tuple[int, int], totals: Array, sums: Evaluate) -> Fit:
    coefficients = np.zeros(shape)
    history = list[float]()
    for step in range(settings.iterations + 1):
        losses, gradient = sums(slice(None), coefficients)
        squares = (coefficients[:-1] ** 2).reshape(-1, len(totals)).sum(axis=0)
        history.append(float(((losses + settings.regularisation / 2 * squares) / totals).mean()))
        if step and not history[-1] <= history[-2] * (1 + 1e-9):  # a sound rate never raises it
            raise CorpusmillError(
                f"gradient descent diverged: step {step} raised the loss from {history[-2]:.4g} to "
                f"{history[-1]:.4g}. Lower train.learning_rate from {settings.learning_rate:g}."
            )
        settled = step and history[-2] - history[-1] <= settings.tolerance * history[-1]
        if settled or step == settings.iterations:
            break
        gradient[:-1] += settings.regularisation * coefficients[:-1]
        coefficients = coefficients - settings.learning_rate * gradient / totals
    return coefficients, history
