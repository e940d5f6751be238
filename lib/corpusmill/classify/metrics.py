"""Accuracy, precision, recall, F1, RMSE and R², from counts that can be added over batches."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.labels import Gold, Task
from corpusmill.classify.spans import marks_entities, spans
from corpusmill.store.records import Json


@dataclass
class _Matches:
    """How often each label is gold, predicted, or both at once."""

    gold: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    both: Counter[str] = field(default_factory=Counter)

    def add(self, gold: Iterable[str], predicted: Iterable[str], both: Iterable[str]) -> None:
        self.gold.update(gold)
        self.predicted.update(predicted)
        self.both.update(both)


@dataclass
class MetricCounts:
    examples: int = 0
    exact: int = 0
    confusion: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By gold and predicted class."""
    labels: _Matches = field(default_factory=_Matches)
    entities: _Matches = field(default_factory=_Matches)
    sums: Array = field(default_factory=lambda: np.zeros((3, 1)))
    """A column for each target: the sum of its values, of their squares, and of squared errors."""

    def add(self, other: "MetricCounts") -> None:
        self.examples += other.examples
        self.exact += other.exact
        self.confusion += other.confusion
        for own, more in ((self.labels, other.labels), (self.entities, other.entities)):
            own.add(more.gold, more.predicted, more.both)
        self.sums = self.sums + other.sums


def count_outcomes(
    task: Task, golds: Sequence[Gold], guesses: Sequence[Gold], lengths: Array | None = None
) -> MetricCounts:
    """Compare predictions with gold labels. For tags, `lengths` are those of the sentences."""
    counts = MetricCounts(examples=len(golds))
    if not len(golds):
        return counts
    if task == "values":
        gold, guess = np.array(golds, np.longdouble), np.array(guesses, np.longdouble)
        counts.sums = np.array([each.sum(axis=0) for each in (gold, gold**2, (gold - guess) ** 2)])
        return counts
    pairs = list(zip(golds, guesses, strict=True))
    right = [gold for gold, guess in pairs if gold == guess]
    counts.exact = len(right)
    if task == "labels":
        for gold, guess in pairs:
            counts.labels.add(gold, guess, gold & guess)
        return counts
    counts.confusion.update(pairs)
    counts.labels.add(golds, guesses, right)
    if lengths is not None:
        real, found = _entities(golds, lengths), _entities(guesses, lengths)
        counts.entities.add(*([kind for *_, kind in some] for some in (real, found, real & found)))
    return counts


def _entities(tags: Sequence[str], lengths: Array) -> set[tuple[int, int, str]]:
    names, codes = np.unique(np.array(tags, object), return_inverse=True)
    return set(zip(*spans(names.tolist(), codes, lengths, entities=True), strict=True))


def compute_metrics(task: Task, counts: MetricCounts, targets: Sequence[str] = ()) -> Json:
    examples = counts.examples
    if task == "values":
        return {"examples": examples, **_regression(counts, targets)}
    result: Json = {"examples": examples, "accuracy": counts.exact / examples}
    result |= _averaged(counts.labels)
    if task != "labels":
        names = list(result["classes"])
        rows = [[counts.confusion[gold, guess] for guess in names] for gold in names]
        result["confusion"] = {"labels": names, "rows": rows}
    if task == "tags":
        result["entities"] = _averaged(counts.entities) if marks_entities(names) else None
    return result


def _averaged(matches: _Matches) -> Json:
    """Score and average the labels that are gold or predicted. 0 / 0 counts as 0."""
    both, gold, predicted = matches.both, matches.gold, matches.predicted
    names = sorted(gold | predicted)
    classes = {n: _scores(both[n], gold[n], predicted[n]) | {"support": gold[n]} for n in names}
    micro = _scores(both.total(), gold.total(), predicted.total())
    result: Json = {f"micro_{key}": value for key, value in micro.items()}
    for key in micro:
        result[f"macro_{key}"] = sum(each[key] for each in classes.values()) / max(len(names), 1)
    return result | {"classes": classes}


def _scores(both: int, gold: int, predicted: int) -> dict[str, float]:
    return {
        "precision": both / max(predicted, 1),
        "recall": both / max(gold, 1),
        "f1": 2 * both / max(gold + predicted, 1),
    }


def _regression(counts: MetricCounts, targets: Sequence[str]) -> Json:
    """Score and average the targets. One that never varies has no R²."""
    each: dict[str, Json] = {}
    for name, total, squares, errors in zip(targets, *counts.sums, strict=True):
        spread = squares - total**2 / counts.examples
        r2 = float(1 - errors / spread) if spread > 1e-17 * squares else None
        each[name] = {"rmse": float(np.sqrt(errors / counts.examples)), "r2": r2}
    columns = {key: [scores[key] for scores in each.values()] for key in ("rmse", "r2")}
    means = {key: None if None in some else sum(some) / len(some) for key, some in columns.items()}
    return means | {"targets": each}
