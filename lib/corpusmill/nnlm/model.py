"""A stored network, asked with the ids and windows of the n-gram model. It needs no PyTorch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from corpusmill.arrays import Array
from corpusmill.lm.mixture import Mixture
from corpusmill.lm.model import NgramModel
from corpusmill.lm.symbols import PAD, Shape
from corpusmill.nnlm.architecture import Architecture
from corpusmill.nnlm.forward import Forward
from corpusmill.nnlm.ranks import Ranks
from corpusmill.nnlm.tables import NNLM_WEIGHTS, NNLM_WORDS
from corpusmill.nnlm.weights import read_weights
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.table_set import Tables


def stored_mixture(snapshot: Snapshot) -> Mixture:
    """The network of a root, with the n-gram model that it was built beside."""
    ngram = NgramModel.of(snapshot, seen_by="nnlm")
    output = snapshot.manifest("nnlm").output
    tables = Tables(snapshot.storage, tuple(output.files))
    neural = FeedForwardModel(tables, ngram.shape, output.stats["network"])
    return Mixture(ngram, neural, output.stats["neural_weight"])


@dataclass(frozen=True)
class FeedForwardModel:
    """A trained network. It reads its weights on first use, so it is light to send to a task."""

    tables: Tables
    shape: Shape
    metadata: Json
    """`dimensions`, `hidden`, `unknown_words`, and how its training went."""

    @property
    def fingerprint(self) -> str:
        return content_fingerprint(self.tables.files)

    def distribution(self, history: Sequence[int]) -> Array:
        probs = np.zeros(self.shape.symbols)
        probs[self._ids] = self.forward.distribution(self._ranks.of_history(history))
        return probs

    def log10_probs(self, windows: Array) -> Array:
        values = self.forward.log_probs(self._ranks.of_windows(windows)) / math.log(10)
        is_padding = self.shape.layout.unpack(windows, self.shape.order - 1) == PAD
        return values - is_padding * math.log10(max(self.metadata["unknown_words"], 1))

    @cached_property
    def forward(self) -> Forward:
        sizes = self.metadata["dimensions"], self.metadata["hidden"]
        architecture = Architecture(self.shape.order, len(self._ids), *sizes)
        return Forward(architecture, read_weights(self.tables[NNLM_WEIGHTS], architecture))

    @cached_property
    def _ids(self) -> Array:
        return self.tables[NNLM_WORDS].array("id")

    @cached_property
    def _ranks(self) -> Ranks:
        return Ranks(self.shape, self._ids)
