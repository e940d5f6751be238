"""How work is cut into tasks. None of these settings changes a result."""

from dataclasses import dataclass

from corpusmill.setting import Section, setting, size_bytes

_LEAST_TASK_MEMORY = "64KB"


@dataclass(frozen=True)
class SparkSettings(Section, name="spark"):
    task_memory: str | None = setting(
        None,
        "Memory for the buffers of one task, such as `256MB`. By default it follows from the "
        "machine, or on a cluster from the executor's memory overhead for each task slot.",
    )
    partitions: int | None = setting(
        None,
        "Key ranges of each shuffle, and the most tasks in a step of an iteration. "
        "By default they follow from the size of the data.",
        ge=1,
    )
    cores: int | None = setting(None, "Cores to use in local mode. By default all.", ge=1)
    concurrent_stages: int = setting(
        2,
        "How many independent stages may run at once, so that one takes the slots that another "
        "leaves idle. Through Spark Connect and without Spark they run in turn.",
        ge=1,
    )

    def __post_init__(self) -> None:
        if self.task_memory and size_bytes(self.task_memory, "task_memory") < size_bytes(
            _LEAST_TASK_MEMORY
        ):
            raise ValueError(f"task_memory must be at least {_LEAST_TASK_MEMORY}")
