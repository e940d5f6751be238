"""Accuracy, precision, recall, F1, RMSE and R², from counts that can be added over batches."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.labels import Gold, Task
from corpusmill.classify.spans import marks_entities, spans
from corpusmill.store.records import Json

MetricCounts = Counter[Any]
_BOTH, _GOLD, _PREDICTED = "both", "gold", "predicted"


def count_outcomes(
    task: Task, golds: Sequence[Gold], guesses: Sequence[Gold], lengths: Array | None = None
) -> MetricCounts:
    """`lengths` are those of the sentences, for tags."""
    counts = MetricCounts({"examples": len(golds)})
    if not len(golds):
        return counts
    if task == "values":
        gold, guess = (np.array(side, np.longdouble) for side in (golds, guesses))
        sums = {"sum": gold, "squares": gold**2, "errors": (gold - guess) ** 2}
        return MetricCounts(
            {**counts, **{name: values.sum(axis=0) for name, values in sums.items()}}
        )
    counts["exact"] = sum(gold == guess for gold, guess in zip(golds, guesses, strict=True))
    if task == "labels":
        for gold, guess in zip(golds, guesses, strict=True):
            for role, labels in ((_GOLD, gold), (_PREDICTED, guess), (_BOTH, gold & guess)):
                counts.update(("label", role, label) for label in labels)
        return counts
    for (gold, guess), count in Counter(zip(golds, guesses, strict=True)).items():
        counts["pair", gold, guess] = count
        counts["label", _GOLD, gold] += count
        counts["label", _PREDICTED, guess] += count
        counts["label", _BOTH, gold] += count if gold == guess else 0
    if lengths is not None:
        real, found = (_entities(tags, lengths) for tags in (golds, guesses))
        for role, some in ((_GOLD, real), (_PREDICTED, found), (_BOTH, real & found)):
            counts.update(("entity", role, kind) for *_, kind in some)
    return counts


def _entities(tags: Sequence[str], lengths: Array) -> set[tuple[int, int, str]]:
    names, codes = np.unique(np.array(tags, object), return_inverse=True)
    return set(zip(*spans(names.tolist(), codes, lengths, True), strict=True))


def compute_metrics(task: Task, counts: MetricCounts, targets: Sequence[str] = ()) -> Json:
    examples = counts["examples"]
    if task == "values":
        return {"examples": examples, **_regression(counts, targets)}
    result: Json = {"examples": examples, "accuracy": counts["exact"] / examples}
    result |= _averaged(counts, "label")
    if task != "labels":
        names = list(result["classes"])
        rows = [[counts["pair", gold, guess] for guess in names] for gold in names]
        result["confusion"] = {"labels": names, "rows": rows}
    if task == "tags":
        result["entities"] = _averaged(counts, "entity") if marks_entities(names) else None
    return result


def _averaged(counts: MetricCounts, what: str) -> Json:
    """Score and average the labels that are gold or predicted. 0 / 0 counts as 0."""
    names = sorted({key[2] for key in counts if isinstance(key, tuple) and key[0] == what})
    cells = [[counts[what, role, name] for role in (_BOTH, _GOLD, _PREDICTED)] for name in names]
    classes = {n: _scores(*row) | {"support": row[1]} for n, row in zip(names, cells, strict=True)}
    micro = _scores(*(sum(row[at] for row in cells) for at in range(3)))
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
    """A target that never varies has no R²."""
    examples, each = counts["examples"], {}
    sums: Any = [counts[name] for name in ("sum", "squares", "errors")]
    for name, total, squares, errors in zip(targets, *sums, strict=True):
        spread = squares - total**2 / examples
        r2 = float(1 - errors / spread) if spread > 1e-17 * squares else None
        each[name] = {"rmse": float(np.sqrt(errors / examples)), "r2": r2}
    columns: Any = {key: [scores[key] for scores in each.values()] for key in ("rmse", "r2")}
    means = {key: None if None in some else sum(some) / len(some) for key, some in columns.items()}
    return means | {"targets": each}
