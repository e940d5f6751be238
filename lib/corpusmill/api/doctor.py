"""Trying out everything that a build needs, on this machine."""

import platform
import tempfile
from collections.abc import Callable
from importlib.metadata import version

import pyarrow as pa

from corpusmill.engine.preflight import check_executors
from corpusmill.engine.settings import SparkSettings
from corpusmill.engine.spark_executor import SparkExecutor
from corpusmill.engine.spark_session import java_version
from corpusmill.engine.start import open_executor
from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.settings import Settings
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
    with (
        open_executor(settings[SparkSettings]) as executor,
        tempfile.TemporaryDirectory() as folder,
    ):
        check_executors(executor, Storage(folder))
        assert isinstance(executor, SparkExecutor)
        if executor.map(_count_tokens, ["Three short words."]) != [3]:
            raise CorpusmillError("a compiled kernel gave a wrong result in a task")
        return (
            f"a task ran a compiled kernel on {executor.context.master}, "
            f"with {executor.slots} slots of {executor.budget_bytes >> 20} MB"
        )


def _count_tokens(text: str) -> int:
    return len(Tokenizer(TextSettings()).tokenize(pa.array([text])).codes)
