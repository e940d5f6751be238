"""Trying out everything that a build needs, on this machine."""

import platform
import tempfile
from collections.abc import Callable
from importlib.metadata import version

import pyarrow as pa

from corpusmill.config import Settings
from corpusmill.errors import CorpusmillError
from corpusmill.spark.preflight import check_executors
from corpusmill.spark.session import java_version, open_cluster
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.text.settings import TextSettings
from corpusmill.text.tokenizer import Tokenizer


def diagnose(settings: Settings) -> Json:
    """Each check in turn, up to the first that fails."""
    packages = ("corpusmill", "pyspark", "pyarrow", "numpy", "numba")
    checks: dict[str, Callable[[], str]] = {
        "python": platform.python_version,
        "packages": lambda: ", ".join(f"{name} {version(name)}" for name in packages),
        "java": java_version,
        "spark": lambda: _try_spark(settings),
    }
    results: list[Json] = []
    for name, check in checks.items():
        try:
            results.append({"check": name, "ok": True, "detail": check()})
        except CorpusmillError as error:
            results.append({"check": name, "ok": False, "detail": str(error)})
            break
    return {"ok": results[-1]["ok"], "checks": results}


def _try_spark(settings: Settings) -> str:
    with open_cluster(settings.spark) as cluster, tempfile.TemporaryDirectory() as folder:
        check_executors(cluster, Storage(folder))
        if cluster.map(_count_tokens, ["Three short words."]) != [3]:
            raise CorpusmillError("a compiled kernel gave a wrong result in a task")
        return (
            f"a task ran a compiled kernel on {cluster.context.master}, "
            f"with {cluster.slots} slots of {cluster.budget_bytes >> 20} MB"
        )


def _count_tokens(text: str) -> int:
    return len(Tokenizer(TextSettings()).tokenize(pa.array([text])).codes)
