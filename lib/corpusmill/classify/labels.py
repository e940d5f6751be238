"""What a model predicts, and reading that from the cells of labelled files."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.ingest.formats.delimited import listed

Task = Literal["classes", "labels", "values", "tags"]
Gold = Any
"""A label, a frozenset of labels, or a tuple of numbers; None where it is missing."""

MOST_CLASSES = 1000
_NO_NUMBER = ("na", "n/a", "nan", "null", "none")


def read_gold(task: Task, cells: Sequence[str | None], place: str) -> Gold:
    """Read an example's gold label from its cell of each label field."""
    if task == "values":
        if any(not cell or cell.strip().lower() in ("", *_NO_NUMBER) for cell in cells):
            return None
        return tuple(_number(str(cell), place) for cell in cells)
    cell = unicodedata.normalize("NFC", cells[0] or "").strip()
    if not cell:
        return None
    if task != "labels":
        return cell
    labels: Any = listed(cell)
    return frozenset(str(label).strip() for label in labels if label is not None) - {""}


def is_list(cell: str | None) -> bool:
    return bool(cell and cell.startswith("[") and cell.endswith("]"))


def _number(cell: str, place: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(cell)) and "_" not in cell:
            return value
    hint = " Write a decimal point, and no thousands marks." if "," in cell else ""
    raise InputError(f"{place}: the target {cell[:40]!r} is no number.{hint}")


def spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each case-folded label to its commonest spelling."""
    ranked = sorted(counts, key=lambda label: (counts[label], label))
    return {label.casefold(): label for label in ranked}


@dataclass(frozen=True)
class Outputs:
    task: Task
    names: tuple[str, ...]
    """The classes, labels, targets or tags."""

    @property
    def exclusive(self) -> bool:
        """Whether an example has exactly one of the names."""
        return self.task in ("classes", "tags")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name.casefold(): at for at, name in enumerate(self.names)}

    def column(self, label: str) -> int:
        if label.casefold() not in self._columns:
            known = ", ".join(self.names[:20])
            raise InputError(f"{label!r} is none of the training labels: {known}")
        return self._columns[label.casefold()]

    def canonical(self, gold: Gold) -> Gold:
        """Spell the known labels as the model does."""
        if isinstance(gold, frozenset):
            return frozenset(map(self.canonical, gold))
        known = isinstance(gold, str) and gold.casefold() in self._columns
        return self.names[self.column(gold)] if known else gold

    def matrix(self, golds: Sequence[Gold]) -> Array:
        """The targets, or 1 for each label that an example has."""
        if self.task == "values":
            return np.array(golds, np.float64).reshape(-1, len(self.names))
        marks = np.zeros((len(golds), len(self.names)))
        for row, gold in enumerate(golds):
            marks[row, [self.column(label) for label in ([gold] if self.exclusive else gold)]] = 1
        return marks

    def decide(self, predictions: Array) -> list[Gold]:
        """Turn probabilities or values into answers of the same type as gold labels."""
        if self.exclusive:
            return np.array(self.names, object)[predictions.argmax(axis=1)].tolist()
        if self.task == "values":
            return list(map(tuple, predictions.tolist()))
        return [frozenset(self.names[at] for at in np.flatnonzero(r >= 0.5)) for r in predictions]
