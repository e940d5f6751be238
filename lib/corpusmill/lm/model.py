"""A stored language model, and its answers for one word or one context at a time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from corpusmill.arrays import Array, to_numpy
from corpusmill.errors import InputError
from corpusmill.lm.symbols import UNKNOWN_ID, Shape
from corpusmill.lm.tables import LM, LM_VOCABULARY
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.model_folder import ModelFolder, StoredModel
from corpusmill.store.reader import StoredTable
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables
from corpusmill.text.settings import TextSettings
from corpusmill.text.vocabulary import Vocabulary

MODEL_FOLDER = ModelFolder("language-model.json")
"""What makes a folder an imported model."""
STUPID_BACKOFF = "stupid-backoff"


@dataclass(frozen=True)
class NgramModel:
    tables: Tables
    vocabulary: Vocabulary
    metadata: Json
    """`order`, `smoothing`, `unknown_prob`, `by_lines`, and the smoothing's parameters."""

    @classmethod
    def of(cls, snapshot: Snapshot, seen_by: str = "lm") -> "NgramModel":
        output = snapshot.manifest("lm", seen_by).output
        text = snapshot.section("text", "tokenize", seen_by)
        tables = Tables(snapshot.storage, tuple(output.files))
        return cls.open(StoredModel(tables, output.stats, text))

    @classmethod
    def load(cls, folder: Storage, open_root: Callable[[], Snapshot]) -> "NgramModel":
        """An imported model, or else that of the root which the folder is."""
        if folder.is_file():
            raise InputError(
                f"{folder.location} is a file, and a model is a root or a folder. "
                f"For an ARPA file, first run: corpusmill lm import {folder.location} --out MODEL"
            )
        imported = MODEL_FOLDER.read(folder)
        return cls.open(imported) if imported else cls.of(open_root())

    @classmethod
    def open(cls, stored: StoredModel) -> "NgramModel":
        vocabulary = Vocabulary(stored.tables[LM_VOCABULARY], TextSettings(**stored.text))
        return cls(stored.tables, vocabulary, stored.metadata)

    @property
    def fingerprint(self) -> str:
        return content_fingerprint(self.tables.files)

    @property
    def shape(self) -> Shape:
        return Shape(self.metadata["order"], self.vocabulary.stored.rows)

    @property
    def orders(self) -> dict[int, StoredTable]:
        return {order: self.tables[LM[order]] for order in range(1, self.metadata["order"] + 1)}

    @property
    def ngrams(self) -> list[int]:
        """The n-grams of each order. An imported model also has rows with only a backoff."""
        return self.metadata.get("ngrams") or [table.rows for table in self.orders.values()]

    @property
    def by_lines(self) -> bool:
        """Whether no sentence of plain text spans lines, so it can be read a line at a time."""
        return self.metadata["by_lines"] or self.vocabulary.text.sentences == "lines"

    def ids(self, words: Sequence[str]) -> list[int]:
        known = {word: self.vocabulary.id_of(word) for word in set(words)}
        return [UNKNOWN_ID if (id := known[word]) is None else id for word in words]

    def log10_prob(self, history: Sequence[int], word: int) -> tuple[float, int]:
        """Return the log probability, and the order of the longest stored n-gram."""
        weight = 0.0
        for stored, context in reversed(self._contexts(history)):
            if rows := stored.lookup(*context, word, columns=["log10_prob"]):
                return weight + rows[0]["log10_prob"], len(context) + 1
            if context and (first := next(stored.scan(context, context), None)):
                weight += first["log10_backoff"][0].as_py()
        return -math.inf, 0

    def unigrams(self) -> Array:
        """The probability of each id. A marker's negative id indexes from the end."""
        probs = np.zeros(self.shape.symbols)
        rows = self.orders[1].read()
        probs[to_numpy(rows["w1"])] = 10.0 ** to_numpy(rows["log10_prob"]).astype(np.float64)
        return probs

    def distribution(self, history: Sequence[int], unigrams: Array) -> Array:
        """The probabilities of the next word, indexed as `unigrams` are."""
        probs = unigrams.copy()
        for stored, context in self._contexts(history)[1:]:
            for number, rows in enumerate(stored.scan(context, context)):
                if number == 0:
                    probs *= 10.0 ** rows["log10_backoff"][0].as_py()
                logs = to_numpy(rows["log10_prob"]).astype(np.float64)
                probs[to_numpy(rows[stored.table.key[-1]])] = np.nan_to_num(10.0**logs)
        return probs

    def _contexts(self, history: Sequence[int]) -> list[tuple[StoredTable, tuple[int, ...]]]:
        """List the contexts from the empty one up, each with the table that it is a key of."""
        nearest = tuple(reversed(history[-len(self.orders) :]))
        return [(table, nearest[: n - 1]) for n, table in self.orders.items()][: len(nearest) + 1]
