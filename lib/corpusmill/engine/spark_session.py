"""Getting a SparkContext: the caller's, spark-submit's, or a local one of our own."""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from corpusmill.engine.interrupts import interrupts_kept, interrupts_put_off
from corpusmill.engine.java import Java, cause_in_log, class_archive, environment_with, find_java
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_properties import (
    FOR_COMPUTING,
    PROPERTIES,
    QUICK_START,
    context_properties,
    launch_properties,
)
from corpusmill.errors import CorpusmillError, InputError

if TYPE_CHECKING:
    from pyspark import SparkContext

log = logging.getLogger("corpusmill")


@contextmanager
def spark_context(
    settings: SparkSettings,
    session: Any,
    java_computes: bool = False,
    properties: Mapping[str, str] | None = None,
) -> Iterator["SparkContext"]:
    """Start Spark unless it runs already. What was running is neither changed nor stopped.

    `session` may be a `Java` that is starting. `properties` are for a Spark that must be started
    for them.
    """
    from pyspark import SparkContext

    java = session if isinstance(session, Java) else None
    if session is None or java:
        running = SparkContext._active_spark_context
    else:
        running = _context_of(session)
    if running is not None:
        if properties:
            raise InputError("Spark runs in this process already. Give its session as `spark`.")
        yield running
        return
    with ExitStack() as cleanup:
        # PySpark's own handler is dropped: it calls into Java from the middle of another call.
        with interrupts_put_off():
            if java is None and needs_java():
                java = cleanup.enter_context(launched_java(settings, java_computes))
            if java:
                context = cleanup.enter_context(_context_in(java, settings, properties or {}))
            elif is_submitted():
                context = _start_submitted(properties or {})
            else:  # in the JVM that an earlier Spark of this process has left
                context = _start_own(None, settings, properties or {})
            cleanup.callback(_stop, context)
        yield context


@contextmanager
def _context_in(
    java: Java, settings: SparkSettings, properties: Mapping[str, str]
) -> Iterator["SparkContext"]:
    """Start a context in a JVM of our own. If that dies, the block's error says so."""
    with ExitStack() as cleanup:
        cleanup.callback(_forget_java)
        context = _start_own(java, settings, properties)
        if context.environment.keys() - {"PYTHONHASHSEED"}:
            java.end_warm_daemon()  # it has started without `spark.executorEnv`
        # PySpark would wait up to 1.5 s for its server of accumulators to stop. We use none.
        accumulators: Any = vars(context).pop("_accumulatorServer")
        accumulators.handle_error = lambda *_: None  # it fails when Java hangs up
        cleanup.callback(
            threading.Thread(target=_shut_down, args=[accumulators], daemon=True).start
        )
        try:
            yield context
        except Exception:
            if (code := java.exit_code()) is None:
                raise
            raise CorpusmillError(
                f"Spark's Java has ended with code {code}, as when memory runs out and the system "
                "kills it. The next run goes on from the finished work."
            ) from None


def needs_java() -> bool:
    """Whether this process has no JVM yet."""
    from pyspark import SparkContext

    return SparkContext._gateway is None and not is_submitted()


@contextmanager
def launched_java(settings: SparkSettings, java_computes: bool = False) -> Iterator[Java]:
    """Launch a JVM, which goes on starting while the block runs, and ends with it."""
    options = FOR_COMPUTING if java_computes else QUICK_START
    if (archive := class_archive()).exists():
        options += f' "-XX:SharedArchiveFile={archive}"'
    with closing(Java(launch_properties(settings, options))) as java:
        log.info("starting Spark")
        yield java


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def submitted_remote() -> str | None:
    """What spark-submit was given as --remote."""
    if not is_submitted():
        return None
    from pyspark import SparkConf, SparkContext

    if SparkContext._active_spark_context is not None:
        return None
    SparkContext._ensure_initialized()
    remote = SparkConf().get("spark.remote", None)
    if remote and remote.startswith("local"):
        raise InputError(
            f"spark-submit --remote {remote} loads no server. Put --remote after the job's name."
        )
    return remote


@interrupts_kept()
def _stop(context: "SparkContext") -> None:
    from py4j.protocol import Py4JError

    with suppress(Py4JError, OSError), warnings.catch_warnings(action="ignore"):  # Java may be gone
        context.stop()


def _shut_down(server: Any) -> None:
    with suppress(FileNotFoundError):  # its socket goes with Java's folder
        server.shutdown()


def _forget_java() -> None:
    """A later SparkSession of this process must not inherit our heap, properties and log."""
    from pyspark import SparkContext

    SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None


def _context_of(session: Any) -> "SparkContext":
    try:
        return session.sparkContext
    except AttributeError:
        raise InputError(
            f"spark must be a SparkSession, a Connect URL or False, not a {type(session).__name__}"
        ) from None


def _start_submitted(properties: Mapping[str, str]) -> "SparkContext":
    """The master, the memory and any property that the user gave stay as submitted."""
    from py4j.protocol import Py4JError
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    conf = SparkConf().setAll(list(properties.items()))
    for key, value in PROPERTIES.items():
        conf.setIfMissing(key, value)
    try:
        context = SparkContext(conf=conf)
    except Py4JError as error:
        raise CorpusmillError(f"Spark did not start: {cause_in_log(str(error))}") from None
    context.setLogLevel("WARN")
    return context


def _start_own(
    java: Java | None, settings: SparkSettings, properties: Mapping[str, str]
) -> "SparkContext":
    from pyspark import SparkConf, SparkContext

    try:
        SparkContext._ensure_initialized(gateway=java.gateway() if java else None)
        conf = SparkConf().setAll(list((context_properties(settings) | dict(properties)).items()))
        with environment_with(PYSPARK_PYTHON=sys.executable, SPARK_REMOTE=None):
            return SparkContext(conf=conf)
    except Exception as error:
        cause = cause_in_log((java and java.log()) or str(error))
        raise CorpusmillError(
            f"Spark did not start with {find_java()}: {cause}. Spark 4 needs Java 17 or later."
        ) from None


def require_pyspark() -> str:
    """Return the version of PySpark. A platform's own PySpark may be unknown to pip."""
    try:
        import pyspark
    except ImportError:
        raise CorpusmillError(
            "PySpark is not installed. Run: pip install 'pyspark[connect]'. "
            "For a small corpus, --no-spark needs none."
        ) from None
    return pyspark.__version__
