"""An executor that is as strict as Spark about what a task may share, and needs no Java."""

import pickle

from pyspark import cloudpickle

from corpusmill.engine.inline_executor import InlineExecutor


class PicklingExecutor(InlineExecutor):
    """Each task gets a copy of its work, and the driver a copy of the result."""

    def __init__(self, budget_bytes, partitions, slots, cores):
        super().__init__(budget_bytes, partitions, slots=2)

    def map(self, work, items):
        return [_copy(_copy(work)(_copy(item))) for item in items]

    def shuffle(self, produce, items, consume, partitions, regrouping=None):
        def produce_apart(item):
            return _copy(produce)(_copy(item))

        def consume_apart(partition, messages):
            return _copy(_copy(consume)(partition, messages))

        return super().shuffle(produce_apart, items, consume_apart, partitions, _copy(regrouping))


def _copy(value):
    return pickle.loads(cloudpickle.dumps(value))
