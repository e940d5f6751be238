"""A trained model: a folder with a record in JSON, and tables in Parquet."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from corpusmill.arrays import Array, to_arrow, to_matrix
from corpusmill.classify.examples import Batch
from corpusmill.classify.features import FEATURES, Describer, Features, Inputs
from corpusmill.classify.labels import Outputs
from corpusmill.classify.linear import predictions
from corpusmill.classify.measures import Tally, tally
from corpusmill.classify.settings import MODEL_FOLDER, FeatureSettings
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.store.reader import Tables
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.writer import write_table
from corpusmill.text.settings import TextSettings
from corpusmill.vectors.keyed_vectors import KeyedVectors
from corpusmill.vectors.tables import IMPORTED, SUBWORD_VECTORS

COEFFICIENTS = Table(
    "coefficients",
    "A row for each feature, and a last one of intercepts.",
    (column("weights", pa.list_(pa.float64()), "One for each class, label, target or tag."),),
    group_rows=1 << 14,
)


@dataclass(frozen=True)
class LinearModel:
    tables: Tables
    metadata: Json
    """What `facts_of` makes, and how training went."""

    @classmethod
    def load(cls, storage: Storage) -> "LinearModel":
        if not (model := MODEL_FOLDER.read(storage)):
            raise InputError(
                f"{storage.location} is no model. Make one with `corpusmill classify train`, "
                "`regress train` or `tag train`."
            )
        return cls(model.tables, model.metadata)

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.metadata["task"], tuple(self.metadata["outputs"]))

    @cached_property
    def features(self) -> Features:
        metadata, tables, space = self.metadata, self.tables, None
        text, index = TextSettings(**metadata["text"]), IndexSettings(**metadata["index"])
        if metadata["vectors_text"]:
            cut = TextSettings(**metadata["vectors_text"])
            space = KeyedVectors(tables[IMPORTED], tables[SUBWORD_VECTORS], cut)
        encoder = (tables[ENCODER_FILES], metadata["encoder"]) if metadata["encoder"] else None
        analyzer = Analyzer.with_lists(text, index, metadata["word_lists"])
        describer = Describer(FeatureSettings(**metadata["features"]), analyzer, space, encoder)
        return Features(describer, tables[FEATURES], metadata["examples"])

    @cached_property
    def coefficients(self) -> Array:
        return to_matrix(self.tables[COEFFICIENTS].read()[0])

    def predictions(self, inputs: Inputs) -> Array:
        return predictions(self.outputs, self.features.matrix(inputs), self.coefficients)

    def judge(self, batch: Batch) -> Tally:
        """Of the examples that have a label."""
        outputs, golds = self.outputs, batch.golds(self.outputs.task)
        batch = batch.only(np.array([gold is not None for gold in golds], bool))
        golds = [outputs.respelt(gold) for gold in golds if gold is not None]
        found = outputs.decided(self.predictions(batch.inputs)) if golds else []
        return tally(outputs.task, golds, found, batch.lengths)

    def strongest(self, k: int) -> dict[str, list[Json]]:
        """The named features of the largest weight; for a target, in either direction."""
        stored, found = self.tables[FEATURES], {}
        for name, weights in zip(
            self.outputs.names, self.coefficients[: stored.rows].T, strict=True
        ):
            merits = np.abs(weights) if self.outputs.task == "values" else weights
            best = np.argsort(-merits, kind="stable")[:k]
            best = best[merits[best] > 0]  # the others speak against the class
            pairs = zip(stored.values("name", best), weights[best].tolist(), strict=True)
            found[name] = [{"feature": feature, "weight": weight} for feature, weight in pairs]
        return found


def facts_of(outputs: Outputs, features: Features, word_lists: Json) -> Json:
    describer = features.describer
    return {
        "task": outputs.task,
        "outputs": list(outputs.names),
        "examples": features.examples,
        "features": asdict(describer.settings),
        "text": asdict(describer.analyzer.text),
        "index": asdict(describer.analyzer.index),
        "word_lists": word_lists,
        "encoder": describer.encoder and describer.encoder[1],
        "vectors_text": describer.space and asdict(describer.space.text),
    }


def write_coefficients(storage: Storage, coefficients: Array) -> list[DataFile]:
    offsets = to_arrow(np.arange(len(coefficients) + 1) * coefficients.shape[1], pa.int32())
    lists = pa.ListArray.from_arrays(offsets, to_arrow(coefficients.ravel()))
    return write_table(storage, COEFFICIENTS, weights=lists)
