"""The properties that corpusmill gives to a Spark that it starts."""

import os

from corpusmill.engine.settings import SparkSettings

_LOCAL_ATTEMPTS = 3
"""Left to itself, local Spark fails a job with its first failed task."""

PROPERTIES = {
    # Blocks are compressed before they reach the JVM.
    "spark.shuffle.compress": "false",
    "spark.shuffle.file.buffer": "256k",
    "spark.ui.showConsoleProgress": "false",
}
"""A submitted Spark gets these too, unless its user has set them."""
LOCAL_PROPERTIES = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}
JAVA_OPTIONS = "spark.driver.extraJavaOptions"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC"
"""The JVM only schedules and moves bytes: a quick start is worth more than its best compiler."""
FOR_COMPUTING = "-XX:+UseParallelGC"
"""MLlib computes in the JVM, which then needs its best compiler."""


def context_properties(settings: SparkSettings) -> dict[str, str]:
    """The properties of a local SparkContext, in a JVM that runs already."""
    return {
        **PROPERTIES,
        **LOCAL_PROPERTIES,
        "spark.app.name": "corpusmill",
        "spark.master": local_master(settings.cores or "*"),
    }


def launch_properties(settings: SparkSettings, java_options: str) -> dict[str, str]:
    """The properties of a local context, and those that count only when its JVM is launched."""
    heap_mb = 1024 + 128 * (settings.cores or os.cpu_count() or 1)
    for_java = {"spark.driver.memory": f"{heap_mb}m", JAVA_OPTIONS: java_options}
    return context_properties(settings) | for_java


def local_master(cores: int | str) -> str:
    return f"local[{cores},{_LOCAL_ATTEMPTS}]"
