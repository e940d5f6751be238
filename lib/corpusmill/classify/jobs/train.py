"""The steps of training: label statistics, feature selection, fitting, held-out evaluation."""

import logging
from functools import partial
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.features import FEATURES, Features, Featurizer
from corpusmill.classify.jobs.feature_selection import select_features
from corpusmill.classify.jobs.label_stats import LabelStats, TrainingData, gather_label_stats
from corpusmill.classify.labels import Outputs
from corpusmill.classify.metrics import MetricCounts, compute_metrics
from corpusmill.classify.model import LinearModel, model_metadata, write_coefficients
from corpusmill.classify.settings import TrainSettings
from corpusmill.classify.solvers import gradient, mllib
from corpusmill.classify.solvers.objective import Shard
from corpusmill.errors import InputError
from corpusmill.pipeline.context import StageContext
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile
from corpusmill.store.table_set import Tables
from corpusmill.store.writer import TableWriter
from corpusmill.vectors.keyed_vectors import KeyedVectors
from corpusmill.vectors.tables import IMPORTED, SUBWORD_VECTORS

_MOST_COEFFICIENTS = 4_000_000
"""L-BFGS keeps some thirty copies of them on the driver."""

log = logging.getLogger("corpusmill")


def train(context: StageContext, data: TrainingData, featurizer: Featurizer, lists: Json) -> Output:
    """Leave the model's files in the context's storage. `lists` are the analyzer's word lists."""
    executor, work, settings = context.executor, context.storage, data.settings
    data, stats = gather_label_stats(executor, data)
    weights = _class_weights(settings, data.outputs, stats)
    chosen = context.step("features", partial(select_features, context, data, stats, featurizer))
    features = Features(featurizer, Tables(work, tuple(chosen.files))[FEATURES], stats.examples)
    fitted = context.step("fit", partial(_fit, context, data, features, weights))
    losses = fitted.stats["losses"]
    if len(losses) > settings.iterations:
        log.warning("the loss was still falling after train.iterations (%d)", settings.iterations)

    files = [*chosen.files, *fitted.files]
    if featurizer.encoder:
        files += featurizer.encoder.table.files
    if featurizer.word_vectors:
        files += executor.map(partial(_copy_vectors, work), [featurizer.word_vectors])[0]
    metadata = model_metadata(data.outputs, features, lists) | {"losses": losses, "heldout": None}
    metadata["unlabelled"] = {"count": stats.unlabelled, "places": stats.places}
    if settings.heldout:
        model = LinearModel(Tables(work, tuple(files)), metadata)
        counts = MetricCounts()
        for part in executor.map(partial(_evaluate_heldout, data, model), data.items):
            counts.add(part)
        if counts.examples:
            metadata["heldout"] = compute_metrics(data.task, counts, data.output_names)
    return Output(files, metadata)


def _fit(context: StageContext, data: TrainingData, features: Features, weights: Array) -> Output:
    executor, settings, outputs = context.executor, data.settings, data.outputs
    make = partial(_shards, context.scratch, data, features, weights)
    shards = [shard for of_item in executor.map(make, data.items) for shard in of_item]
    _check_size(shards[0].features, outputs)
    log.info("training on %d examples with %d features", features.examples, shards[0].features)
    if settings.solver == "mllib":
        shards += mllib.preconditioning_examples(
            executor, context.scratch, shards, settings.regularisation
        )
        coefficients, losses = mllib.fit(executor, outputs, settings, shards)
    else:
        coefficients, losses = gradient.fit(executor, outputs, settings, shards)
    return Output(write_coefficients(context.storage, coefficients), {"losses": losses})


def _check_size(features: int, outputs: Outputs) -> None:
    if not features:
        raise InputError(
            "the examples have no features. Is their text empty, or features.min_df high?"
        )
    if outputs.exclusive and (features + 1) * len(outputs.names) > _MOST_COEFFICIENTS:
        raise InputError(
            f"{features:,} features for each of {len(outputs.names):,} classes are more than "
            f"{_MOST_COEFFICIENTS:,} coefficients. Lower features.max."
        )


def _class_weights(settings: TrainSettings, outputs: Outputs, stats: LabelStats) -> Array:
    """Return for each output the weight of an example without it and of one with it."""
    weights = np.ones((2, len(outputs.names)))
    if settings.class_weights and outputs.task == "values":
        raise InputError("train.class_weights does not apply to regression")
    if settings.is_balanced:
        columns = [outputs.column(label) for label in stats.labels]
        sizes = np.bincount(columns, list(stats.labels.values()), len(outputs.names))
        groups = len(outputs.names) if outputs.exclusive else 2
        weights = stats.examples / groups / np.maximum([stats.examples - sizes, sizes], 1)
    for label, weight in settings.weights.items():
        weights[1, outputs.column(label)] = weight
    return weights


def _shards(
    scratch: Storage, data: TrainingData, features: Features, class_weights: Array, item: Any
) -> list[Shard]:
    shards = []
    for batch, golds, *_ in data.splits(item):
        if golds:
            targets = data.outputs.matrix(golds)
            if data.outputs.exclusive:
                weights = targets @ class_weights[1:].T
            else:
                weights = np.where(targets, class_weights[1], class_weights[0])
            shards.append(Shard.of(scratch, features.matrix(batch.inputs), targets, weights))
    return shards


def _copy_vectors(storage: Storage, vectors: KeyedVectors) -> list[DataFile]:
    """Copy the word vectors into the model, since their root may change."""
    files = []
    for source, table in ((vectors.stored, IMPORTED), (vectors.subwords, SUBWORD_VECTORS)):
        with TableWriter(storage, table) as writer:
            for rows in source.batches():
                writer.append_table(rows)
        files += writer.files
    return files


def _evaluate_heldout(data: TrainingData, model: LinearModel, item: Any) -> MetricCounts:
    counts = MetricCounts()
    for split in data.splits(item):
        counts.add(model.evaluate(split.held_out))
    return counts
