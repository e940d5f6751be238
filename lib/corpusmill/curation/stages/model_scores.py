"""Score the documents with the models that `filters.language_model` and `.classifier` name."""

from dataclasses import asdict, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from corpusmill.corpus.segments import Segment, full_texts, segments_with
from corpusmill.corpus.tables import DOCUMENTS, LIVE
from corpusmill.curation.settings import FilterSettings
from corpusmill.curation.tables import PERPLEXITIES, PREDICTIONS
from corpusmill.errors import InputError
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import NgramModel
from corpusmill.lm.score_segments import read_scores, score_segments
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.settings import Settings
from corpusmill.pipeline.stage import Stage
from corpusmill.store.manifest import Output, files_of
from corpusmill.store.records import Json
from corpusmill.store.settings import StorageSettings
from corpusmill.store.snapshot import Snapshot, latest_snapshot
from corpusmill.store.storage import Storage, storage_at
from corpusmill.store.table import column
from corpusmill.store.writer import write_table

if TYPE_CHECKING:
    from corpusmill.classify.model import LinearModel


def _folder(location: str | None, settings: Settings) -> Storage:
    assert location
    return storage_at(location, settings[StorageSettings].endpoint)


def _language_model(settings: Settings) -> NgramModel:
    folder = _folder(settings[FilterSettings].language_model, settings)

    def open_root() -> Snapshot:
        if snapshot := latest_snapshot(folder):
            return snapshot
        raise InputError(f"filters.language_model: {folder.location} is no root and no model")

    return NgramModel.load(folder, open_root)


def _classifier(settings: Settings) -> "LinearModel":
    from corpusmill.classify.model import LinearModel  # a build without SciPy starts faster

    try:
        model = LinearModel.load(_folder(settings[FilterSettings].classifier, settings))
    except InputError as error:
        raise InputError(f"filters.classifier: {error}") from None
    if model.outputs.task == "tags":
        raise InputError("filters.classifier is a tagger, which gives a document no score")
    return model


def _run_perplexities(context: StageContext, settings: Settings) -> Output:
    if settings[FilterSettings].language_model == context.storage.location:
        raise InputError(
            "filters.language_model names this root, whose model would change with what it keeps. "
            "Build the model in another root."
        )
    segments = segments_with(context.inputs, DOCUMENTS)
    keys = context.segment_keys(segments, context.stage_config | {"step": "perplexities"})
    done = context.find_parts(keys)
    waiting = [segment for segment, part in zip(segments, done, strict=True) if part is None]
    scores = score_segments(context, Mixture(_language_model(settings)), waiting)
    scored = dict(zip((segment.name for segment in waiting), scores, strict=True))
    items = [(segment, scored.get(segment.name)) for segment in segments]
    return Output(files_of(context.make_parts(_write_perplexities, items, keys, done)))


def _write_perplexities(scored: tuple[Segment, Output | None]) -> Output:
    segment, part = scored
    assert part is not None
    storage, live = segment.tables.storage, segment.live()
    scores = read_scores(storage, part)
    values = np.full((2, len(live)), np.nan)
    values[0, live] = 10 ** scores.log10_perplexity()
    values[1, live] = np.where(scores.words > 0, scores.oov_rate, np.nan)
    perplexity, oov_rate = (pa.array(each, mask=np.isnan(each)) for each in values)
    columns = {"row": np.arange(len(live)), "perplexity": perplexity, "oov_rate": oov_rate}
    return Output(write_table(storage, PERPLEXITIES, segment.name, **columns))


def _run_predictions(context: StageContext, settings: Settings) -> Output:
    work = partial(_predict, _classifier(settings))
    return Output(files_of(context.map_segments(work, segments_with(context.inputs, DOCUMENTS))))


def _predict(model: "LinearModel", segment: Segment) -> Output:
    found = model.predictions(full_texts(segment[DOCUMENTS].read(["title", "text"])))
    scores = pa.StructArray.from_arrays(list(found.T), model.outputs.names)
    table = replace(PREDICTIONS, columns=(*PREDICTIONS.columns, column("scores", scores.type, "")))
    rows = np.arange(len(scores))
    return Output(write_table(segment.tables.storage, table, segment.name, row=rows, scores=scores))


def _language_model_identity(settings: Settings) -> Json:
    model = _language_model(settings)
    return {"model": model.fingerprint, "text": asdict(model.vocabulary.text)}


STAGES = (
    Stage(
        name="perplexities",
        version=1,
        also_depends_on=_language_model_identity,
        reads=(DOCUMENTS, LIVE),
        writes=(PERPLEXITIES,),
        run=_run_perplexities,
        switch=lambda settings: settings[FilterSettings].language_model,
        needs=("documents",),
        also_sees=(FilterSettings,),
        unfiltered=True,
        incremental=True,
    ),
    Stage(
        name="predictions",
        version=1,
        also_depends_on=lambda settings: {"model": _classifier(settings).fingerprint},
        reads=(DOCUMENTS,),
        writes=(PREDICTIONS,),
        run=_run_predictions,
        switch=lambda settings: settings[FilterSettings].classifier,
        needs=("documents",),
        also_sees=(FilterSettings,),
        incremental=True,
    ),
)
