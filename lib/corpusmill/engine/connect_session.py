"""Getting a session of Spark Connect: the caller's, one with a server, or a local server's."""

import os
import re
import secrets
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from corpusmill.engine.connect_retries import retrying_session
from corpusmill.engine.resources import PROPERTY_NAMES
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_properties import local_master
from corpusmill.engine.spark_session import spark_context, submitted_remote
from corpusmill.errors import CorpusmillError, InputError

_PARAMETERS = re.compile(r"[;?&,# ]|(?<![:/])/(?=.)")
"""Where the parameters of a URL start: at a semicolon, or at what is typed in its place."""
_LAKE_FORMATION = "spark.emr-serverless.lakeformation.enabled"
_SESSION_PROPERTIES = {
    # Or a shuffle's files fill the disks until Java collects garbage.
    "spark.sql.connect.shuffleDependency.fileCleanup.enabled": "true",
    # A task that runs again names other scratch files. That is no reason to repeat the others.
    "spark.sql.shuffle.orderIndependentChecksum.enableFullRetryOnMismatch": "false",
    "spark.connect.progress.reportInterval": "500ms",
}


def is_connect_session(spark: object) -> bool:
    return any(kind.__module__ == "pyspark.sql.connect.session" for kind in type(spark).__mro__)


def connect_target(spark: Any) -> Any:
    """The session or URL by which tasks must run on DataFrames. None if they run otherwise."""
    if spark is None or spark is True:
        spark = _active_session() or os.environ.get("SPARK_REMOTE") or submitted_remote()
    if isinstance(spark, str) or is_connect_session(spark):
        return spark
    if hasattr(spark, "sparkContext") and spark.conf.get(_LAKE_FORMATION, "").lower() == "true":
        return spark
    return None


def _active_session() -> Any:
    """This program's Connect session, if it has one."""
    module = sys.modules.get("pyspark.sql.connect.session")
    return module.SparkSession.getActiveSession() if module else None


@contextmanager
def connect_session(target: Any, settings: SparkSettings) -> Iterator[Any]:
    """Connect to a URL for the block. A session that is given is neither changed nor stopped."""
    if not isinstance(target, str):
        yield target
    elif target.startswith("sc://"):
        with _connected(target) as session:
            yield session
    elif local := re.fullmatch(r"local(?:\[([1-9]\d*|\*)(?:,\d+)?\])?", target):
        with (
            _local_server(local[1] or 1, settings) as url,
            _connected(url) as session,
        ):
            yield session
    else:
        raise InputError(
            f"{without_secrets(target)} is no URL of Spark Connect. Give sc://HOST:PORT, or "
            "local[CORES] for a server on this machine. A master goes to spark-submit."
        )


def without_secrets(url: str) -> str:
    """A URL without its user and its parameters, which hold its token."""
    return re.sub(r"//[^/]*@", "//", _PARAMETERS.split(url)[0]).rstrip("/")


@contextmanager
def _local_server(cores: int | str, settings: SparkSettings) -> Iterator[str]:
    """Start a server and give its URL. It runs any code, so only this process may reach it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    token = secrets.token_hex()
    properties = {
        "spark.master": local_master(cores),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": str(port),
        "spark.connect.authenticate.token": token,
    }
    with spark_context(settings, None, properties=properties):
        yield f"sc://localhost:{port}/;token={token}"


@contextmanager
def _connected(url: str) -> Iterator[Any]:
    from pyspark.errors import PySparkException

    shown = without_secrets(url)
    try:
        from pyspark.sql.connect.session import SparkSession

        session = SparkSession(url)
    except (PySparkException, ImportError, ValueError) as error:
        raise InputError(f"cannot connect to {shown}: {_cause(error, url)}") from None
    # `session.stop()` would also stop a local server that this program has started for itself.
    with closing(session.client), retrying_session(session, shown) as be_patient:
        try:
            _ = session.version
        except PySparkException as error:
            cause = _cause(error, url)
            raise CorpusmillError(f"no Spark Connect server answers at {shown}: {cause}") from None
        be_patient()
        for name, value in _SESSION_PROPERTIES.items():
            with suppress(PySparkException):  # a managed platform lets users set only a few
                session.conf.set(name, value)
        yield session


def _cause(error: Exception, url: str) -> str:
    text = str(error.__cause__ or error)
    details = re.search(r'details = "(.*)"', text)
    text = details[1] if details else text.strip().partition("\n")[0]
    for parameter in filter(None, _PARAMETERS.split(url)[1:]):
        text = text.replace(parameter, "...")
    return text


def readable_properties(session: Any) -> dict[str, str]:
    """Those of `PROPERTY_NAMES` that are set, and that the platform lets us see."""
    from pyspark.errors import PySparkException

    found = {}
    for name in PROPERTY_NAMES:
        with suppress(PySparkException):
            found[name] = session.conf.get(name, None)
    return {name: value for name, value in found.items() if value is not None}
