"""Small items share a task, which combines what they send."""

from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest
from pyspark import TaskContext, cloudpickle

from corpusmill.engine import executor as executor_module
from corpusmill.engine.executor import _SMALLEST_SHUFFLE_BYTES, in_item_order
from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.engine.relation import Source, for_segment, to_segments
from corpusmill.engine.scatter import Target, addressed, scatter
from corpusmill.engine.shuffle import Note, shuffle_blocks
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.kernels.counts import Counts

MB = 1 << 20


class Watching(InlineExecutor):
    """Keeps the messages of its last shuffle."""

    def shuffle(self, produce, items, *more):
        self.sent = [sent for item in items for sent in produce(item)]
        return super().shuffle(iter, [self.sent], *more)


@pytest.mark.parametrize(
    ("budget", "slots", "items", "tasks", "largest"),
    [
        (256 * MB, 2, 8, 8, 1),
        (256 * MB, 100, 400, 400, 1),
        (256 * MB, 2, 1600, 200, 8),
        (1024 * MB, 100, 100_000, 12_500, 8),
        (2 * MB, 2, 709, 8, 89),
        (2 * MB, 2, 20_000, 158, 127),
        (MB // 16, 2, 20_000, 80, 250),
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


def through_many_ranges(executor, partitions):
    """Each of 20 items has the keys 2p and 2p + 1 for every range p, and tallies p there."""

    def produce(item):
        yield Counts.of([np.arange(2 * partitions)])
        yield Note(partitions - 1 - item, item)

    def tally(block):
        return block.counts[::2, None] * np.arange(partitions)[:, None]

    def consume(arrived):
        rows = [row for chunk in arrived.chunks for row in chunk.rows.tolist()]
        return rows, arrived.notes, arrived.own, 0 if arrived.tally is None else arrived.tally[0]

    boundaries, own = [(2 * p,) for p in range(1, partitions)], list(map(str, range(partitions)))
    found = shuffle_blocks(
        executor, Counts, produce, range(20), boundaries, consume, own=own, tally=tally
    )
    for p, (rows, *more) in enumerate(found):
        notes = [partitions - 1 - p] if p >= partitions - 20 else []
        assert rows == [[2 * p, 20], [2 * p + 1, 20]] and more == [notes, str(p), 20 * p]
    assert len(found) == partitions


@pytest.mark.parametrize(("partitions", "groups"), [(100, 100), (1100, 18)])
def test_a_block_is_cut_by_groups_where_ranges_are_many(partitions, groups):
    executor = Watching(MB, slots=2)
    through_many_ranges(executor, partitions)
    assert sum(not isinstance(message, Note) for _, message in executor.sent) == 8 * groups


def test_spark_cuts_groups_again_on_the_way(spark, monkeypatch):
    monkeypatch.setattr("corpusmill.engine.shuffle._MOST_CUTS", 2)
    through_many_ranges(SparkExecutor(spark.sparkContext, MB, None), 66)


class Weighing(InlineExecutor):
    """Keeps the most bytes that any task of its shuffles has been given."""

    most_bytes = 0

    def shuffle(self, produce, items, consume, partitions):
        def weighed(index, messages):
            messages = list(messages)
            self.weigh(consume, messages)
            return consume(index, iter(messages))

        for item in items:
            self.weigh(produce, item)
        return super().shuffle(produce, items, weighed, partitions)

    def weigh(self, *given):
        self.most_bytes = max(self.most_bytes, len(cloudpickle.dumps(given)))


def test_a_task_gets_only_its_own_segments():
    segments = [f"{number:01000}" for number in range(400)]
    executor = Weighing(MB, partitions=8, slots=2)

    sources = [Source(lambda: [for_segment(pa.table({"segment": [7, 399, 7]}))], 3)]
    found = to_segments(
        SimpleNamespace(executor=executor), sources, segments, lambda s, rows: (s, len(rows or ()))
    )
    assert found == [(each, {7: 2, 399: 1}.get(n, 0)) for n, each in enumerate(segments)]

    def produce(number):
        yield addressed(*np.array([[number], [0], [number]]))

    targets = [Target(each, 1) for each in segments]
    found, _ = scatter(executor, produce, range(400), targets, lambda s, v: (s, v[0, 0]), 1)
    assert found == [(each, number) for number, each in enumerate(segments)]
    assert 50_000 < executor.most_bytes < 70_000


def test_a_tiny_budget_makes_no_more_ranges_than_a_small_one(monkeypatch):
    monkeypatch.setattr(executor_module, "_SMALLEST_SHUFFLE_BYTES", _SMALLEST_SHUFFLE_BYTES)
    ranges = [InlineExecutor(budget * MB).partitions_for(1024 * MB) for budget in (2, 64, 256)]
    assert ranges == [64, 64, 16]
