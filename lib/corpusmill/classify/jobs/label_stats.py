"""A first pass over labelled examples: what there is to predict, and what lacks a label."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.examples import Batch
from corpusmill.classify.labels import MOST_CLASSES, Gold, Outputs, Task, is_list, spellings
from corpusmill.classify.settings import TrainSettings
from corpusmill.engine.executor import Executor
from corpusmill.errors import InputError

_LISTED = 100

log = logging.getLogger("corpusmill")


class Split(NamedTuple):
    training: Batch
    golds: list[Gold]
    """The labels of `training`."""
    held_out: Batch
    unlabelled_places: list[str]


@dataclass(frozen=True)
class TrainingData:
    task: Task
    fields: tuple[str, ...]
    read: Callable[[Any], Iterator[Batch]]
    items: Sequence[Any]
    """Segments or CoNLL files. A task reads each."""
    settings: TrainSettings
    output_names: tuple[str, ...] = ()
    """Empty until `gather_label_stats` has found them."""

    @property
    def outputs(self) -> Outputs:
        return Outputs(self.task, self.output_names)

    def splits(self, item: Any) -> Iterator[Split]:
        for batch in self.read(item):
            golds = batch.golds(self.task)
            given = np.array([gold is not None for gold in golds], bool)
            held = batch.held_out(self.settings.heldout, self.settings.seed)
            used = [golds[at] for at in np.flatnonzero(given & ~held)]
            training, held_out = batch.only(given & ~held), batch.only(given & held)
            yield Split(training, used, held_out, batch.only(~given).places)


@dataclass
class LabelStats:
    examples: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    sums: Array | float = 0.0
    """The sum of each target."""
    extremes: set[tuple[int, float]] = field(default_factory=set)
    """The least and greatest value of each target in each batch."""
    unlabelled: int = 0
    places: list[str] = field(default_factory=list)
    """Where the first unlabelled examples stand."""
    has_lists: bool = False

    def add(self, other: "LabelStats") -> None:
        self.examples += other.examples
        self.labels += other.labels
        self.sums = self.sums + other.sums
        self.extremes |= other.extremes
        self.unlabelled += other.unlabelled
        self.places = (self.places + other.places)[:_LISTED]
        self.has_lists |= other.has_lists


def gather_label_stats(executor: Executor, data: TrainingData) -> tuple[TrainingData, LabelStats]:
    """Return the data with its outputs, and the stats. Classes that are lists become labels."""
    stats = LabelStats()
    for part in executor.map(lambda item: _count(data, item), data.items):
        stats.add(part)
    if stats.has_lists:
        return gather_label_stats(executor, replace(data, task="labels"))
    fields = ", ".join(map(repr, data.fields))
    if not stats.examples:
        first = f" The first without is {stats.places[0]}." if stats.places else ""
        raise InputError(f"no example to train on has a value in {fields}.{first}")
    if stats.unlabelled:
        places = "; ".join(stats.places[:5])
        log.warning("%d examples lack %s, and are left out: %s", stats.unlabelled, fields, places)
    if data.task == "values":
        for at, name in enumerate(data.fields):
            if sum(target == at for target, _ in stats.extremes) < 2:
                raise InputError(
                    f"every example has the same {name!r}, so there is nothing to learn"
                )
        return replace(data, output_names=data.fields), stats
    names = sorted(spellings(stats.labels).values())
    if len(names) < len(stats.labels):
        log.warning("labels that differ only in case count as one: %s", ", ".join(names[:20]))
    if len(names) < (1 if data.task == "labels" else 2):
        only = f"only {names[0]!r}" if names else "no label"
        raise InputError(
            f"the training examples have {only} in {fields}. A model needs two classes."
        )
    _check_class_count(data, stats)
    return replace(data, output_names=tuple(names)), stats


def _count(data: TrainingData, item: Any) -> LabelStats:
    stats = LabelStats()
    for batch, golds, _, missing in data.splits(item):
        part = LabelStats(len(golds), unlabelled=len(missing), places=missing)
        part.has_lists = data.task == "classes" and any(is_list(c[0]) for c in batch.cells)
        if data.task == "values" and golds:
            part.sums = np.sum(golds, axis=0)
            part.extremes = {*enumerate(np.min(golds, axis=0)), *enumerate(np.max(golds, axis=0))}
        elif data.task == "labels":
            part.labels.update(label for gold in golds for label in gold)
        elif not part.has_lists:
            part.labels.update(golds)
        stats.add(part)
        _check_class_count(data, stats)
    return stats


def _check_class_count(data: TrainingData, stats: LabelStats) -> None:
    if len(stats.labels) > MOST_CLASSES:
        raise InputError(
            f"{data.fields[0]!r} has more than {MOST_CLASSES:,} different values, such as "
            f"{next(iter(stats.labels))[:40]!r}. Is it the right field, or one for `regress`?"
        )
