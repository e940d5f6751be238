"""What a reused worker carries from task to task."""

import gc

from corpusmill.engine.spark_executor import SparkExecutor


def test_what_earlier_tasks_loaded_is_not_walked_by_each_collection(spark):
    def load(_):
        vars(gc).setdefault("loaded", []).append([[] for _ in range(50_000)])

    def walked(_):
        return len(gc.get_objects()), len(vars(gc).pop("loaded", ()))

    cluster = SparkExecutor(spark.sparkContext, 1 << 20, None)
    cluster.map(abs, range(8))
    cluster.map(load, range(8))
    objects, loads = zip(*cluster.map(walked, range(8)), strict=True)
    assert sum(loads) > 0 and max(objects) < 50_000
