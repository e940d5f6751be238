"""Small items share a task, which combines what they send."""

import numpy as np
import pytest
from pyspark import TaskContext

from corpusmill.engine import executor as executor_module
from corpusmill.engine.executor import _SMALLEST_SHUFFLE_BYTES, in_item_order
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.engine.shuffle import Note, shuffle_blocks
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.kernels.counts import Counts

MB = 1 << 20


class Watching(InlineExecutor):
    """Keeps the messages of its last shuffle."""

    def shuffle(self, produce, items, consume, partitions):
        self.sent = [sent for item in items for sent in produce(item)]
        return super().shuffle(iter, [self.sent], consume, partitions)


@pytest.mark.parametrize(
    ("budget", "slots", "items", "tasks", "largest"),
    [
        (256 * MB, 2, 8, 8, 1),
        (256 * MB, 100, 400, 400, 1),
        (256 * MB, 2, 1600, 200, 8),
        (1024 * MB, 100, 100_000, 12_500, 8),
        (2 * MB, 2, 709, 8, 89),
        (2 * MB, 2, 20_000, 158, 127),
    ],
)
def test_a_task_takes_more_items_the_smaller_they_are(budget, slots, items, tasks, largest):
    batches = InlineExecutor(budget, slots=slots).batches(range(items))
    assert (len(batches), max(map(len, batches))) == (tasks, largest)
    assert min(map(len, batches)) >= largest - 1
    assert in_item_order(batches) == list(range(items))


def test_spark_maps_many_items_in_few_tasks(spark):
    executor = SparkExecutor(spark.sparkContext, MB, None)
    results = executor.map(lambda item: (item, TaskContext.get().partitionId()), range(501))
    items, tasks = zip(*results, strict=True)
    assert items == tuple(range(501)) and len(set(tasks)) == 8


def test_messages_number_tasks_times_partitions():
    def produce(item):
        yield Counts.of([np.arange(item % 2, 100)])
        yield Counts.of([np.arange(0)])
        if item == 7:
            yield Note(3, "seven")

    def consume(arrived):
        return np.concatenate([chunk.counts for chunk in arrived.chunks]), arrived.notes

    executor, boundaries = Watching(MB, slots=2), [(key,) for key in range(10, 100, 10)]
    ranges = shuffle_blocks(executor, Counts, produce, range(500), boundaries, consume)
    counts, notes = zip(*ranges, strict=True)
    assert np.concatenate(counts).tolist() == [250] + [500] * 99
    assert notes[3] == ["seven"] and len(executor.sent) == 8 * 10 + 1


def test_a_tiny_budget_makes_no_more_ranges_than_a_small_one(monkeypatch):
    monkeypatch.setattr(executor_module, "_SMALLEST_SHUFFLE_BYTES", _SMALLEST_SHUFFLE_BYTES)
    ranges = [InlineExecutor(budget * MB).partitions_for(1024 * MB) for budget in (2, 64, 256)]
    assert ranges == [64, 64, 16]
