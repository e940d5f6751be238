"""Train a linear model: a census of the labels, the choice of features, and a solver."""

import logging
from functools import partial
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.features import FEATURES, Describer, Features
from corpusmill.classify.jobs.feature_selection import choose_features
from corpusmill.classify.jobs.label_stats import Census, Labelled, take_census
from corpusmill.classify.labels import Outputs
from corpusmill.classify.linear import Shard
from corpusmill.classify.measures import Tally, figures
from corpusmill.classify.model import LinearModel, facts_of, write_coefficients
from corpusmill.classify.settings import TrainSettings
from corpusmill.classify.solvers import gradient, mllib
from corpusmill.classify.solvers.ballast import ballast
from corpusmill.errors import InputError
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter
from corpusmill.vectors.keyed_vectors import KeyedVectors
from corpusmill.vectors.tables import IMPORTED, SUBWORD_VECTORS

MOST_COEFFICIENTS = 4_000_000
"""L-BFGS keeps some thirty copies of them on the driver."""

log = logging.getLogger("corpusmill")


def train(
    context: StageContext, labelled: Labelled, describer: Describer, word_lists: Json
) -> Output:
    """The model's files are left in the context's storage."""
    executor, work = context.executor, context.storage
    labelled, census, outputs = take_census(executor, labelled)
    settings, weights = labelled.settings, _class_weights(labelled.settings, outputs, census)
    choose = partial(choose_features, executor, work, labelled, census, outputs, describer)
    chosen = context.step("features", choose)
    features = Features(describer, Tables(work, tuple(chosen.files))[FEATURES], census.examples)
    fitted = context.step("fit", partial(_fit, context, labelled, outputs, features, weights))
    losses = fitted.stats["losses"]
    if len(losses) > settings.iterations:
        log.warning("the loss was still falling after train.iterations (%d)", settings.iterations)

    files = [*chosen.files, *fitted.files]
    if describer.encoder:
        files += describer.encoder[0].files
    if describer.space:
        files += executor.map(partial(_copy, work), [describer.space])[0]
    metadata = facts_of(outputs, features, word_lists) | {"losses": losses, "heldout": None}
    metadata["unlabelled"] = {"count": census.unlabelled, "places": census.places}
    if settings.heldout:
        judge, counts = (
            partial(_judge, labelled, LinearModel(Tables(work, tuple(files)), metadata)),
            Tally(),
        )
        for part in executor.map(judge, labelled.items):
            counts.update(part)
        if counts["examples"]:
            metadata["heldout"] = figures(outputs.task, counts, outputs.names)
    return Output(files, metadata)


def _fit(
    context: StageContext, labelled: Labelled, outputs: Outputs, features: Features, weights: Array
) -> Output:
    executor, settings = context.executor, labelled.settings
    make = partial(_shards, context.scratch, labelled, outputs, features, weights)
    shards = [shard for some in executor.map(make, labelled.items) for shard in some]
    shape = shards[0].features + 1, len(outputs.names)
    _check_size(shape, outputs)
    log.info("training on %d examples with %d features", features.examples, shape[0] - 1)
    if settings.solver == "mllib":
        shards += ballast(executor, context.scratch, shards, settings.regularisation)
        coefficients, losses = mllib.fit(executor, outputs, settings, shards)
    else:
        coefficients, losses = gradient.fit(executor, outputs, settings, shards)
    return Output(write_coefficients(context.storage, coefficients), {"losses": losses})


def _check_size(shape: tuple[int, int], outputs: Outputs) -> None:
    if shape[0] == 1:
        raise InputError(
            "the examples have no features. Is their text empty, or features.min_df high?"
        )
    if outputs.exclusive and shape[0] * shape[1] > MOST_COEFFICIENTS:
        raise InputError(
            f"{shape[0] - 1:,} features for each of {shape[1]:,} classes are more than "
            f"{MOST_COEFFICIENTS:,} coefficients. Lower features.max."
        )


def _class_weights(settings: TrainSettings, outputs: Outputs, census: Census) -> Array:
    """For each output, the weight of an example without it and of one with it."""
    weights = np.ones((2, len(outputs.names)))
    if settings.class_weights and outputs.task == "values":
        raise InputError("train.class_weights does not apply to regression")
    if settings.is_balanced:
        sizes, groups = census.sizes(outputs), len(outputs.names) if outputs.exclusive else 2
        weights = census.examples / groups / np.maximum([census.examples - sizes, sizes], 1)
    for label, weight in settings.weights.items():
        weights[1, outputs.column(label)] = weight
    return weights


def _shards(
    scratch: Storage,
    labelled: Labelled,
    outputs: Outputs,
    features: Features,
    weights: Array,
    item: Any,
) -> list[Shard]:
    shards = []
    for batch, golds, *_ in labelled.parted(item):
        if golds:
            wanted = outputs.matrix(golds)
            own = (
                wanted @ weights[1:].T
                if outputs.exclusive
                else np.where(wanted, weights[1], weights[0])
            )
            shards.append(Shard.of(scratch, features.matrix(batch.inputs), wanted, own))
    return shards


def _copy(storage: Storage, space: KeyedVectors) -> list[DataFile]:
    """A model must not depend on a root that moves on."""
    files = []
    for source, table in ((space.stored, IMPORTED), (space.subwords, SUBWORD_VECTORS)):
        with TableWriter(storage, table) as writer:
            for rows in source.batches():
                writer.append_table(rows)
        files += writer.files
    return files


def _judge(labelled: Labelled, model: LinearModel, item: Any) -> Tally:
    counts = Tally()
    for *_, held, _ in labelled.parted(item):
        counts.update(model.judge(held))
    return counts
