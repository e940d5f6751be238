"""Training and using a classifier, a regressor or a tagger, and scoring others' predictions."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from corpusmill.api.arguments import (
    Location,
    check_output_format,
    job_settings,
    listed,
    locations,
    positive,
)
from corpusmill.api.vectors import open_vectors
from corpusmill.classify.settings import FeatureSettings, TrainSettings
from corpusmill.errors import InputError
from corpusmill.ingest.job_input import READING, JobInput
from corpusmill.ingest.settings import InputSettings
from corpusmill.io.locations import absolute
from corpusmill.pipeline.job_output import empty_folder
from corpusmill.pipeline.settings import Settings
from corpusmill.store.settings import StorageSettings
from corpusmill.store.storage import storage_at
from corpusmill.text.words import well_formed

if TYPE_CHECKING:
    from corpusmill.classify.labels import Task

KINDS = {"classes": "classify", "labels": "classify", "values": "regress", "tags": "tag"}
_TRAINING = (*READING, "text.", "index.", "embed.", "features.", "train.")

Inputs = Location | Iterable[Location]


def train_classifier(
    inputs: Inputs,
    label: str,
    out: Location,
    *,
    multi_label: bool = False,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Logistic regression on the field `label` of inputs, or of one root. `out` is a new folder.

    With `multi_label`, or where labels are JSON lists, each label has a model of its own.
    Returns what `Model.describe` does.
    """
    task: Task = "labels" if multi_label else "classes"
    return _train(task, inputs, [label], out, format, config, settings, spark)


def train_regressor(
    inputs: Inputs,
    targets: str | Iterable[str],
    out: Location,
    *,
    format: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """Linear regression on one or several numeric fields. Otherwise as `train_classifier`."""
    fields = list(dict.fromkeys(listed(targets)))
    return _train("values", inputs, fields, out, format, config, settings, spark)


def train_tagger(
    inputs: Inputs,
    out: Location,
    *,
    column: str | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    spark: Any = None,
) -> dict[str, Any]:
    """From CoNLL files. `column` is a name of CoNLL-U or a number; by default UPOS, or the last."""
    return _train("tags", inputs, [column], out, None, config, settings, spark)


def _train(
    task: "Task",
    inputs: Inputs,
    fields: list[Any],
    out: Location,
    format: str | None,
    config: Location | None,
    settings: Mapping[str, Any] | None,
    spark: Any,
) -> dict[str, Any]:
    from corpusmill.classify.jobs.training_job import TrainingRequest, training_job
    from corpusmill.pipeline.job import run_job

    given = job_settings(config, settings, _TRAINING)
    chosen = Settings().changed(given)
    if chosen[TrainSettings].solver == "mllib":
        _check_mllib_can_run(spark)
    features = chosen[FeatureSettings]
    store = {"storage.endpoint": chosen[StorageSettings].endpoint}
    vectors = None
    if features.vectors:
        vectors = open_vectors(features.vectors, features.vectors_kind, settings=store)._keyed
    request = TrainingRequest(task, locations(inputs), fields, format, given, vectors)
    run_job(training_job(request, empty_folder(out, chosen)), chosen, spark)
    return open_model(out, settings=store).describe()


def _check_mllib_can_run(spark: Any) -> None:
    from corpusmill.engine.connect_session import connect_target

    if spark is False:
        raise InputError("MLlib needs Spark. Leave out --no-spark, or choose another train.solver.")
    if connect_target(spark) is not None:
        raise InputError(
            "train.solver=mllib needs RDDs, which Spark Connect does not run. "
            "The default solver, lbfgs, fits the same model."
        )


def open_model(model: Location, *, settings: Mapping[str, Any] | None = None) -> "Model":
    """A folder that `train_classifier`, `train_regressor` or `train_tagger` wrote."""
    return Model(model, settings=settings)


class Model:
    """Only `predict_corpus` starts Java. `settings` say how inputs are read."""

    def __init__(self, model: Location, *, settings: Mapping[str, Any] | None = None) -> None:
        from corpusmill.classify.model import LinearModel  # it loads compiled kernels

        self._given = job_settings(None, settings, READING)
        self._settings = Settings().changed(self._given)
        folder = storage_at(absolute(model), self._settings[StorageSettings].endpoint)
        self._model = LinearModel.load(folder)

    def describe(self, k: int = 10) -> dict[str, Any]:
        """What it predicts, the loss at each iteration, and the k strongest features of each."""
        model, metadata = self._model, self._model.metadata
        recorded = ("outputs", "examples", "unlabelled", "losses", "heldout")
        return {
            "model": model.tables.storage.location,
            "kind": KINDS[metadata["task"]],
            "multi_label": metadata["task"] == "labels",
            "features": len(model.coefficients) - 1,
            **{key: metadata[key] for key in recorded},
            "strongest": model.strongest(positive(k)),
        }

    def predict(self, text: str) -> dict[str, Any]:
        """`label` or `labels` with `probabilities`; or `values`; or `spans`."""
        return self._model.predict(pa.array([well_formed(text)], pa.string())).to_pylist()[0]

    def evaluate(
        self, inputs: Inputs, *, fields: str | Iterable[str] = (), format: str | None = None
    ) -> dict[str, Any]:
        """On labelled files or one root, which are read as the training files were.

        `fields` are those with the label or targets, or the tag column, if not as in training.
        """
        from corpusmill.classify.evaluate import evaluate_model

        return evaluate_model(self._model, locations(inputs), listed(fields), format, self._given)

    def predict_corpus(
        self,
        inputs: Inputs,
        output: Location,
        *,
        keep: str | Iterable[str] = (),
        drop: str | Iterable[str] = (),
        min_probability: float = 0.5,
        output_format: str = "parquet",
        ids_only: bool = False,
        format: str | None = None,
        spark: Any = None,
    ) -> dict[str, Any]:
        """Write the documents of inputs, or of one root, with what `predict` gives for each.

        `keep` and `drop` name labels, and apply to documents that have one with `min_probability`.
        """
        from corpusmill.classify.jobs.batch_predict import PredictOptions, prediction_job
        from corpusmill.pipeline.job import run_job

        outputs = self._model.outputs
        check_output_format(output_format)
        if (keep or drop) and KINDS[outputs.task] != "classify":
            raise InputError("only a classifier keeps or drops documents")
        if not 0 <= min_probability <= 1:
            raise InputError(f"min-probability must be from 0 to 1, not {min_probability}")
        kept, dropped = (
            tuple(sorted({outputs.names[outputs.column(label)] for label in listed(some)}))
            for some in (keep, drop)
        )
        options = PredictOptions(output_format, ids_only, kept, dropped, min_probability)
        folder = empty_folder(output, self._settings)
        documents = JobInput(locations(inputs), folder, format, self._given)
        return run_job(prediction_job(self._model, documents, options), self._settings, spark)


def score_predictions(
    kind: str,
    gold: Location,
    predicted: Location,
    *,
    fields: str | Iterable[str] = (),
    multi_label: bool = False,
    format: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What `Model.evaluate` gives, for predictions made elsewhere.

    `kind` is classify, regress or tag. `fields` are those of both files that hold the label or the
    targets, by default `label` or `target`; or the tag column. Plain text has a value a line.
    """
    from corpusmill.classify.prediction_files import compare_labels, compare_tags
    from corpusmill.ingest.files.listing import one_file
    from corpusmill.ingest.texts import text_file

    chosen = Settings().changed(settings or {})
    reading, endpoint = chosen[InputSettings], chosen[StorageSettings].endpoint
    names = listed(fields)
    places = [absolute(gold), absolute(predicted)]
    if kind not in KINDS.values():
        raise InputError(f"cannot score {kind!r}. Choose from: classify, regress, tag")
    if kind == "tag":
        gold_file, predicted_file = (one_file(place, endpoint) for place in places)
        return compare_tags(gold_file, predicted_file, names[0] if names else None, reading)
    gold_file, predicted_file = (text_file(place, format, True, endpoint) for place in places)
    if kind == "regress":
        return compare_labels("values", gold_file, predicted_file, names or ["target"], reading)
    task: Task = "labels" if multi_label else "classes"
    return compare_labels(task, gold_file, predicted_file, names or ["label"], reading)
