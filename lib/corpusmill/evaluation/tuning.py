"""Choosing search settings by k-fold cross-validation over topics.

Each fold is searched with the point of the grid that is best on the other folds, so no topic's
judgments help to choose the settings that it is scored with.
"""

import gc
import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from corpusmill.arrays import Array
from corpusmill.errors import InputError
from corpusmill.evaluation.batch import BatchSearch, SearchStats
from corpusmill.evaluation.grid import Grid
from corpusmill.evaluation.measures import Measures
from corpusmill.evaluation.scoring import Evaluator
from corpusmill.pipeline.settings import Settings
from corpusmill.search.searcher import Searcher
from corpusmill.search.settings import SearchSettings
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot

FOLDS = 5

log = logging.getLogger("corpusmill")


def assign_folds(topics: Sequence[str], folds: int) -> Array:
    """Give each topic a fold, from 0. Topics are dealt out in the order of their ids' hashes.

    So the order of a file does not matter, and neighbouring topics are not kept together.
    """
    digests = [hashlib.sha256(topic.encode()).hexdigest() for topic in topics]
    return np.argsort(np.argsort(digests)) % folds


def best_point(values: Array) -> int:
    """Return the row with the highest mean, or the first of those that only rounding sets apart."""
    means = values.mean(axis=1)
    return int(np.argmax(means >= means.max() - 1e-12))


@dataclass(frozen=True)
class Tuning:
    """One model's sweep of a grid, and what each fold chooses from it."""

    measure: str
    points: list[Json]
    topics: list[str]
    folds: Array
    """The fold of each topic."""
    values: Array
    """The measure, with a row for each point and a column for each topic."""

    def choices(self) -> Iterator[tuple[Array, int]]:
        """Yield for each fold a mask of its topics, and the best point on all the other topics."""
        for fold in np.unique(self.folds):
            held_out = self.folds == fold
            yield held_out, best_point(self.values[:, ~held_out])

    def as_json(self) -> Json:
        best, means = best_point(self.values), self.values.mean(axis=1).tolist()
        folds = [
            {
                "settings": self.points[chosen],
                "train": float(self.values[chosen, ~held_out].mean()),
                "test": float(self.values[chosen, held_out].mean()),
                "topics": list(compress(self.topics, held_out)),
            }
            for held_out, chosen in self.choices()
        ]
        return {
            "measure": self.measure,
            "folds": folds,
            "settings": self.points[best],
            "best_on_all_topics": means[best],
            "grid": [
                {"settings": point, "all_topics": mean}
                for point, mean in zip(self.points, means, strict=True)
            ],
        }


@dataclass(frozen=True)
class Tuner:
    """Sweeps a grid over one snapshot, and searches each fold with the point that it chose."""

    snapshot: Snapshot
    settings: Settings
    """The settings to which each point of the grid is applied."""
    grid: Grid
    folds: int
    measure: str

    def check(self, batch: BatchSearch, queries: Mapping[str, str]) -> None:
        """Refuse what would fail or mislead, before any topic is searched."""
        if self.folds < 2:
            raise InputError(f"folds must be at least 2, not {self.folds}")
        if len(queries) < self.folds:
            raise InputError(
                f"{self.folds} folds need at least {self.folds} judged topics with a query, and "
                f"there are {len(queries)}. Judge more topics, or give fewer --folds."
            )
        if self.measure.partition("@")[0] in ("fp", "fn"):
            raise InputError(f"a grid maximizes its measure, and {self.measure} counts mistakes")
        if batch.fields and "search.fields" in self.grid.axes:
            raise InputError("--fields would override the grid's search.fields. Give only one.")
        for key, values in self.grid.axes.items():
            for value in values:
                batch.ranking(self._searcher(self.grid.points[0] | {key: value}))

    def sweep(self, evaluator: Evaluator, batch: BatchSearch, queries: Mapping[str, str]) -> Tuning:
        """Search with every point. Of its run, only one number for each topic is kept."""
        evaluator = replace(evaluator, measures=Measures([self.measure]))
        points, topics = self.grid.points, list(evaluator.qrels)
        log.info("tuning %s: %d points, %d topics", batch.model, len(points), len(queries))
        values = np.empty((len(points), len(topics)))
        for row, point in enumerate(points):
            run = batch.search(self._searcher(point), queries.items(), SearchStats())
            values[row] = evaluator.score(run).by_topic(self.measure)
            # A searcher refers to itself, so its cache of postings outlives it until a collection.
            gc.collect()
        self._warn_of_settings_without_effect(values, batch.model)
        return Tuning(self.measure, points, topics, assign_folds(topics, self.folds), values)

    def held_out(
        self, tuning: Tuning, queries: Mapping[str, str]
    ) -> Iterator[tuple[Searcher, dict[str, str]]]:
        """Yield a searcher for each chosen point, and the queries of the folds that chose it."""
        chosen = np.empty(len(tuning.topics), int)
        for held_out, point in tuning.choices():
            chosen[held_out] = point
        for point in np.unique(chosen).tolist():
            topics = compress(tuning.topics, chosen == point)
            own = {topic: queries[topic] for topic in topics if topic in queries}
            yield self._searcher(tuning.points[point]), own

    def _searcher(self, point: Json) -> Searcher:
        return Searcher(self.snapshot, self.settings.changed(point)[SearchSettings])

    def _warn_of_settings_without_effect(self, values: Array, model: str) -> None:
        by_setting = values.reshape(*map(len, self.grid.axes.values()), -1)
        for axis, key in enumerate(self.grid.axes):
            if by_setting.shape[axis] > 1 and not np.ptp(by_setting, axis=axis).any():
                log.warning("%s changes no topic's %s with %s", key, self.measure, model)
