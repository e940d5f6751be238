"""Running tasks in turn in this process, without Java. It is for data of a few megabytes."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from corpusmill.spark.cluster import Cluster, Item, Result


class OneProcess(Cluster):
    def __init__(self, budget_bytes: int, partitions: int | None = None, slots: int = 1) -> None:
        self.budget_bytes, self.forced_partitions, self._slots = budget_bytes, partitions, slots
        self.shuffled_bytes = 0

    @property
    def slots(self) -> int:
        return self._slots

    def slots_of_each(self, tasks: int) -> int:
        return 1

    def cores_of_each(self, tasks: int) -> int:
        return 1

    def label(self, description: str | None) -> str | None:
        return None

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(map(work, items))

    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
    ) -> list[Result]:
        sent = defaultdict(list)
        for item in items:
            for partition, message in produce(item):
                sent[partition].append(pickle.dumps(message))
                self.shuffled_bytes += len(sent[partition][-1])
        return [consume(to, map(pickle.loads, sent.pop(to, ()))) for to in range(partitions)]
