import pytest

from corpusmill.engine.start import executor_budget_bytes


@pytest.mark.parametrize(
    ("executor", "task_cpus", "megabytes"),
    [
        ({}, 1, 384),
        ({"memory": "20g", "cores": "4"}, 1, 512),
        ({"memory": "20G", "cores": "4"}, 2, 1024),
        ({"memory": "8192m", "memoryOverheadFactor": "0.5"}, 1, 4096),
        ({"memory": "20g", "memoryOverhead": "600", "cores": "2"}, 1, 300),
        ({"memoryOverhead": "4g", "pyspark.memory": "1gb", "cores": "2"}, 1, 512),
        ({"cores": "32"}, 1, 64),
        ({}, 4, 384),
    ],
)
def test_python_memory_per_task_slot(executor, task_cpus, megabytes):
    properties = {f"spark.executor.{name}": value for name, value in executor.items()}
    properties["spark.task.cpus"] = str(task_cpus)
    assert executor_budget_bytes(properties) == megabytes << 20
