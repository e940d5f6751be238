"""Getting a SparkContext: the caller's, spark-submit's, or a local one of our own."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from corpusmill.engine.interrupts import interrupts_kept, interrupts_put_off
from corpusmill.engine.settings import SparkSettings
from corpusmill.errors import CorpusmillError, InputError

if TYPE_CHECKING:
    from pyspark import SparkContext

_LOCAL_ATTEMPTS = 3
"""Left to itself, local Spark fails a job with its first failed task."""

PROPERTIES = {
    # Blocks are compressed before they reach the JVM.
    "spark.shuffle.compress": "false",
    "spark.shuffle.file.buffer": "256k",
    "spark.ui.showConsoleProgress": "false",
}
LOCAL_PROPERTIES = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    # The JVM only schedules and moves bytes: a quick start is worth more than its best compiler.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseParallelGC",
    # Over TCP, each task waits some 40 ms for delayed acknowledgements.
    "spark.python.unix.domain.socket.enabled": "true",
    "spark.python.unix.domain.socket.dir": "/tmp",  # the path of a socket must be short
}

log = logging.getLogger("corpusmill")


@contextmanager
def spark_context(
    settings: SparkSettings, session: Any, java_computes: bool
) -> Iterator["SparkContext"]:
    """Start Spark unless it runs already. What was running is neither changed nor stopped."""
    from pyspark import SparkContext

    running = SparkContext._active_spark_context if session is None else _context_of(session)
    if running is not None:
        yield running
        return
    submitted = is_submitted()
    launches_java = SparkContext._gateway is None and not submitted
    with ExitStack() as cleanup:
        if launches_java:
            log.info("starting Spark")
            cleanup.callback(_end_java)
        # A JVM that is left while it starts never ends. PySpark's own handler is dropped too: it
        # calls into Java from the middle of another call.
        with interrupts_put_off():
            context = _start_submitted() if submitted else _start_local(settings, java_computes)
            cleanup.callback(_stop, context)
        yield context


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


@interrupts_kept()
def _stop(context: "SparkContext") -> None:
    from py4j.protocol import Py4JError

    with suppress(Py4JError, OSError), warnings.catch_warnings(action="ignore"):  # Java may be gone
        context.stop()


def _end_java() -> None:
    """A later SparkSession of this process must not inherit our heap, properties and log."""
    from pyspark import SparkContext

    gateway: Any = SparkContext._gateway
    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
    if gateway is not None:
        gateway.close()
        gateway.proc.stdin.close()  # it exits when its input ends
        gateway.proc.wait()


def _context_of(session: Any) -> "SparkContext":
    try:
        return session.sparkContext
    except (AttributeError, NotImplementedError):
        raise InputError(
            "spark must be a classic SparkSession. Spark Connect does not run RDD jobs."
        ) from None


def _start_submitted() -> "SparkContext":
    """The master, the memory and any property that the user gave stay as submitted."""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    conf = SparkConf()
    for key, value in PROPERTIES.items():
        conf.setIfMissing(key, value)
    context = SparkContext(conf=conf)
    context.setLogLevel("WARN")
    return context


def _start_local(settings: SparkSettings, java_computes: bool) -> "SparkContext":
    from pyspark import SparkConf, SparkContext

    java = find_java()
    master = f"local[{settings.cores or '*'},{_LOCAL_ATTEMPTS}]"
    conf = SparkConf().setAppName("corpusmill").setMaster(master)
    conf.setAll([*PROPERTIES.items(), *LOCAL_PROPERTIES.items()])
    if java_computes:
        conf.set("spark.driver.extraJavaOptions", "-XX:+UseParallelGC")
    conf.set("spark.driver.memory", f"{1024 + 128 * (settings.cores or os.cpu_count() or 1)}m")
    with tempfile.TemporaryFile() as log, _launch_environment(log.fileno()):
        try:
            return SparkContext(conf=conf)
        except Exception as error:
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
            causes = [line for line in lines if re.search("Error|Exception", line)]
            cause = (causes or lines or [str(error)])[-1].strip().partition("\n")[0]
            raise CorpusmillError(
                f"Spark did not start with {java}: {cause}. Spark 4 needs Java 17 or later."
            ) from None


@contextmanager
def _launch_environment(log: int) -> Iterator[None]:
    """The JVM inherits this interpreter for its workers, and a log in place of standard error."""
    wanted = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    before = {name: os.environ.get(name) for name in wanted}
    os.environ.update(wanted)
    sys.stderr.flush()
    terminal = os.dup(2)
    os.dup2(log, 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def find_java() -> str:
    """The Java that Spark's launcher will run."""
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(os.path.join(home, "bin", "java") if home else "java")
    if java is None:
        where = f"JAVA_HOME ({home}) has no bin/java" if home else "there is no java on PATH"
        raise CorpusmillError(
            f"building needs Java 17 or later, and {where}. Install Java, or set JAVA_HOME. "
            "For a small corpus, --no-spark needs none."
        )
    return java


def java_version() -> str:
    answer = subprocess.run([find_java(), "-version"], capture_output=True, text=True, check=False)
    return next((line for line in answer.stderr.splitlines() if "version" in line), "unknown")
