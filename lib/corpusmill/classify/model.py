"""A trained model: its folder, its predictions for texts, and its strongest features."""

from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from corpusmill.arrays import Array, offsets_of, to_arrow, to_matrix
from corpusmill.classify.examples import Batch
from corpusmill.classify.features import FEATURES, Features, Featurizer, Inputs, StoredEncoder
from corpusmill.classify.labels import Outputs
from corpusmill.classify.metrics import MetricCounts, count_outcomes
from corpusmill.classify.settings import MODEL_FOLDER, FeatureSettings
from corpusmill.classify.spans import marks_entities, spans
from corpusmill.classify.token_features import tokenize_texts
from corpusmill.embedding.tables import ENCODER_FILES
from corpusmill.errors import InputError
from corpusmill.index.analyzer import Analyzer
from corpusmill.index.settings import IndexSettings
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile, Table, column
from corpusmill.store.table_set import Tables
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
    """What `model_metadata` makes, and how training went."""

    @classmethod
    def load(cls, storage: Storage) -> "LinearModel":
        model = MODEL_FOLDER.read(storage)
        if model is None:
            raise InputError(
                f"{storage.location} is no model. Make one with `corpusmill classify train`, "
                "`regress train` or `tag train`."
            )
        return cls(model.tables, model.metadata)

    @property
    def fingerprint(self) -> str:
        files = content_fingerprint(self.tables.files)
        return fingerprint({"model": files, "metadata": self.metadata})

    @cached_property
    def outputs(self) -> Outputs:
        return Outputs(self.metadata["task"], tuple(self.metadata["outputs"]))

    @cached_property
    def features(self) -> Features:
        metadata, tables = self.metadata, self.tables
        text, index = TextSettings(**metadata["text"]), IndexSettings(**metadata["index"])
        vectors = encoder = None
        if metadata["vectors_text"]:
            vectors_text = TextSettings(**metadata["vectors_text"])
            vectors = KeyedVectors(tables[IMPORTED], tables[SUBWORD_VECTORS], vectors_text)
        if metadata["encoder"]:
            encoder = StoredEncoder(tables[ENCODER_FILES], metadata["encoder"])
        analyzer = Analyzer.with_lists(text, index, metadata["word_lists"])
        featurizer = Featurizer(FeatureSettings(**metadata["features"]), analyzer, vectors, encoder)
        return Features(featurizer, tables[FEATURES], metadata["examples"])

    @cached_property
    def coefficients(self) -> Array:
        return to_matrix(self.tables[COEFFICIENTS].read()[0])

    def predictions(self, inputs: Inputs) -> Array:
        """Return a row of probabilities, or of values, for each example."""
        scores = self.features.matrix(inputs) @ self.coefficients[:-1] + self.coefficients[-1]
        if self.outputs.exclusive:
            return softmax(scores, axis=1)
        return expit(scores) if self.outputs.task == "labels" else scores

    def predict(self, texts: pa.Array) -> pa.Table:
        """Return the answers as columns. One text and a whole corpus both go this way."""
        outputs = self.outputs
        if outputs.task == "tags":
            return pa.table({"spans": self._spans(texts.to_pylist())})
        found = self.predictions(texts)
        each = pa.StructArray.from_arrays(list(found.T), outputs.names)
        if outputs.task == "values":
            return pa.table({"values": each})
        if outputs.task == "labels":
            labels = pa.array(map(sorted, outputs.decide(found)), pa.list_(pa.string()))
            return pa.table({"labels": labels, "probabilities": each})
        label, best = pa.array(outputs.decide(found), pa.string()), pa.array(found.max(axis=1))
        return pa.table({"label": label, "probability": best, "probabilities": each})

    def _spans(self, texts: list[str]) -> pa.Array:
        tokens = tokenize_texts(texts)
        names = self.outputs.names
        tags = self.predictions(tokens.sentences).argmax(axis=1)
        firsts, lasts, kinds = spans(names, tags, tokens.sentences.lengths, marks_entities(names))
        owners, starts, ends = tokens.owners[firsts], tokens.starts[firsts], tokens.ends[lasts]
        if (firsts == lasts).all():
            words = tokens.sentences.words.take(firsts)
        else:
            words = pa.array([texts[o][s:e] for o, s, e in zip(owners, starts, ends, strict=True)])
        columns = [words, pa.array(kinds, pa.string()), starts, ends]
        offsets = offsets_of(np.bincount(owners, minlength=len(texts)))
        fields = pa.StructArray.from_arrays(columns, ["text", "type", "start", "end"])
        return pa.ListArray.from_arrays(offsets, fields)

    def evaluate(self, batch: Batch) -> MetricCounts:
        """Compare predictions with gold labels, for the examples that have one."""
        outputs = self.outputs
        golds = batch.golds(outputs.task)
        batch = batch.only(np.array([gold is not None for gold in golds], bool))
        golds = [outputs.canonical(gold) for gold in golds if gold is not None]
        found = outputs.decide(self.predictions(batch.inputs)) if golds else []
        return count_outcomes(outputs.task, golds, found, batch.lengths)

    def strongest(self, k: int) -> dict[str, list[Json]]:
        """The named features of the largest weight; for a target, in either direction."""
        stored = self.tables[FEATURES]
        found = {}
        for at, name in enumerate(self.outputs.names):
            weights = self.coefficients[: stored.rows, at]
            strengths = np.abs(weights) if self.outputs.task == "values" else weights
            best = np.argsort(-strengths, kind="stable")[:k]
            best = best[strengths[best] > 0]  # the others speak against the class
            pairs = zip(stored.values("name", best), weights[best].tolist(), strict=True)
            found[name] = [{"feature": feature, "weight": weight} for feature, weight in pairs]
        return found


def model_metadata(outputs: Outputs, features: Features, word_lists: Json) -> Json:
    featurizer = features.featurizer
    return {
        "task": outputs.task,
        "outputs": list(outputs.names),
        "examples": features.examples,
        "features": asdict(featurizer.settings),
        "text": asdict(featurizer.analyzer.text),
        "index": asdict(featurizer.analyzer.index),
        "word_lists": word_lists,
        "encoder": featurizer.encoder and featurizer.encoder.metadata,
        "vectors_text": featurizer.word_vectors and asdict(featurizer.word_vectors.text),
    }


def write_coefficients(storage: Storage, coefficients: Array) -> list[DataFile]:
    offsets = to_arrow(np.arange(len(coefficients) + 1) * coefficients.shape[1], pa.int32())
    lists = pa.ListArray.from_arrays(offsets, to_arrow(coefficients.ravel()))
    return write_table(storage, COEFFICIENTS, weights=lists)
