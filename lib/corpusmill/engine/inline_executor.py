"""The executor that runs tasks in turn in this process, without Java."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cache
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any

from threadpoolctl import ThreadpoolController

from corpusmill.engine.executor import Executor, Item, Regrouping, Result
from corpusmill.engine.progress import counted

_thread_pools = cache(ThreadpoolController)


class InlineExecutor(Executor):
    """An executor that cuts work as for so many `slots`, and still does it in turn.

    A map gives BLAS one thread, as Spark's workers do: the last bits of its sums depend on that.
    """

    def __init__(
        self, budget_bytes: int, partitions: int | None = None, slots: int = 1, cores: int = 1
    ) -> None:
        self.budget_bytes, self.forced_partitions = budget_bytes, partitions
        self._slots, self._cores = slots, cores
        self.shuffled_bytes = 0

    @property
    def slots(self) -> int:
        return self._slots

    def slots_of_each(self, tasks: int) -> int:
        return self._cores

    def cores_of_each(self, tasks: int) -> int:
        return self._cores

    def labelled(self, description: str) -> AbstractContextManager[None]:
        return nullcontext()

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with _thread_pools().limit(limits=1, user_api="blas"):
            return [work(item) for item in counted(items)]

    def shuffle(
        self,
        produce: Callable[[Item], Iterable[tuple[int, Any]]],
        items: Sequence[Item],
        consume: Callable[[int, Iterator[Any]], Result],
        partitions: int,
        regrouping: Regrouping | None = None,
    ) -> list[Result]:
        with ExitStack() as stack:
            messages_for = stack.enter_context(self._spooled(map(produce, counted(items))))
            if regrouping:
                groups = map(messages_for, range(0, partitions, regrouping.group_size))
                messages_for = stack.enter_context(self._spooled(map(regrouping.recut, groups)))
            return [consume(at, messages_for(at)) for at in counted(range(partitions))]

    @contextmanager
    def _spooled(
        self, senders: Iterable[Iterable[tuple[int, Any]]]
    ) -> Iterator[Callable[[int], Iterator[Any]]]:
        """Messages wait in memory, and in a temporary file once they outgrow the budget."""
        with SpooledTemporaryFile(self.budget_bytes) as spool:
            offsets = defaultdict(list)
            for partition, message in chain.from_iterable(senders):
                offsets[partition].append(spool.tell())
                pickle.dump(message, spool)
            self.shuffled_bytes += spool.tell()

            def messages_for(partition: int) -> Iterator[Any]:
                for offset in offsets[partition]:
                    spool.seek(offset)
                    yield pickle.load(spool)

            yield messages_for
