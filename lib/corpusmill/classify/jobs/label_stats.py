"""A first pass over labelled examples: what there is to predict, and what lacks a label."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from corpusmill.arrays import Array
from corpusmill.classify.examples import Batch
from corpusmill.classify.labels import (
    MOST_CLASSES,
    Gold,
    Outputs,
    Task,
    is_list,
    spellings,
)
from corpusmill.classify.settings import TrainSettings
from corpusmill.engine.executor import Executor
from corpusmill.errors import InputError

_LISTED = 100

log = logging.getLogger("corpusmill")


@dataclass(frozen=True)
class Labelled:
    task: Task
    fields: tuple[str, ...]
    read: Callable[[Any], Iterator[Batch]]
    items: Sequence[Any]
    settings: TrainSettings

    def parted(self, item: Any) -> Iterator[tuple[Batch, list[Gold], Batch, list[str]]]:
        """Those to train on with their labels, those held out, and the places without a label."""
        for batch in self.read(item):
            golds = batch.golds(self.task)
            given = np.array([gold is not None for gold in golds], bool)
            held = batch.held_out(self.settings.heldout, self.settings.seed)
            used = [golds[at] for at in np.flatnonzero(given & ~held)]
            yield (
                batch.only(given & ~held),
                used,
                batch.only(given & held),
                batch.only(~given).places,
            )


@dataclass
class Census:
    examples: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    sums: Any = 0.0
    distinct: set[tuple[int, float]] = field(default_factory=set)
    """The least and greatest value of each target in each batch."""
    unlabelled: int = 0
    places: list[str] = field(default_factory=list)
    has_lists: bool = False

    def add(self, other: "Census") -> None:
        for name in ("examples", "labels", "sums", "unlabelled", "places"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        self.distinct |= other.distinct
        self.has_lists |= other.has_lists
        del self.places[_LISTED:]

    def sizes(self, outputs: Outputs) -> Array:
        sizes = np.zeros(len(outputs.names))
        for label, count in self.labels.items():
            sizes[outputs.column(label)] += count
        return sizes


def take_census(executor: Executor, labelled: Labelled) -> tuple[Labelled, Census, Outputs]:
    """Classes that turn out to be lists are labels."""
    census = Census()
    for part in executor.map(lambda item: _count(labelled, item), labelled.items):
        census.add(part)
    if census.has_lists:
        return take_census(executor, replace(labelled, task="labels"))
    fields = ", ".join(map(repr, labelled.fields))
    if not census.examples:
        first = f" The first without is {census.places[0]}." if census.places else ""
        raise InputError(f"no example to train on has a value in {fields}.{first}")
    if census.unlabelled:
        log.warning(
            "%d examples lack %s, and are left out: %s",
            census.unlabelled,
            fields,
            "; ".join(census.places[:5]),
        )
    if labelled.task == "values":
        for at, name in enumerate(labelled.fields):
            if sum(target == at for target, _ in census.distinct) < 2:
                raise InputError(
                    f"every example has the same {name!r}, so there is nothing to learn"
                )
        return labelled, census, Outputs("values", labelled.fields)
    names = sorted(spellings(census.labels).values())
    if len(names) < len(census.labels):
        log.warning("labels that differ only in case count as one: %s", ", ".join(names[:20]))
    if len(names) < (1 if labelled.task == "labels" else 2):
        only = f"only {names[0]!r}" if names else "no label"
        raise InputError(
            f"the training examples have {only} in {fields}. A model needs two classes."
        )
    _limit(labelled, census)
    return labelled, census, Outputs(labelled.task, tuple(names))


def _count(labelled: Labelled, item: Any) -> Census:
    census = Census()
    for batch, golds, _, missing in labelled.parted(item):
        part = Census(len(golds), unlabelled=len(missing), places=missing)
        part.has_lists = labelled.task == "classes" and any(is_list(c[0]) for c in batch.cells)
        if labelled.task == "values" and golds:
            part.sums = np.sum(golds, axis=0)
            part.distinct = {*enumerate(np.min(golds, axis=0)), *enumerate(np.max(golds, axis=0))}
        elif not part.has_lists:
            part.labels.update(
                (one for gold in golds for one in gold) if labelled.task == "labels" else golds
            )
        census.add(part)
        _limit(labelled, census)
    return census


def _limit(labelled: Labelled, census: Census) -> None:
    if len(census.labels) > MOST_CLASSES:
        raise InputError(
            f"{labelled.fields[0]!r} has more than {MOST_CLASSES:,} different values, such as "
            f"{next(iter(census.labels))[:40]!r}. Is it the right field, or one for `regress`?"
        )
