"""Checking before any work that tasks run the same code, and see the same root, as the driver."""

from collections.abc import Sequence
from functools import partial
from importlib.metadata import PackageNotFoundError, version

from corpusmill.engine.cluster_executor import ClusterExecutor
from corpusmill.errors import CorpusmillError
from corpusmill.store.storage import Storage
from corpusmill.version import __version__

_TOKEN = "written-by-the-driver"


def check_executors(
    executor: ClusterExecutor,
    scratch: Storage | None,
    libraries: Sequence[str] = (),
    what: str = "root",
) -> None:
    """Raise unless a task in each slot has the driver's versions, and sees `scratch`.

    `libraries` are those whose versions shape the data. `scratch` lies in or beside `what`.
    """
    if scratch:
        scratch.create(_TOKEN, b"\n")
    ours, look = _versions(libraries), partial(_look, scratch, libraries)
    for versions, sees_root in executor.map(look, range(executor.running_slots())):
        for name, theirs in versions.items():
            if theirs != ours[name]:
                raise CorpusmillError(
                    f"an executor has {name} {theirs}, and the driver {ours[name]}. "
                    "Give both the same environment; `make dist` packs one."
                )
        if scratch and not sees_root:
            raise unseen(scratch, what)


def unseen(storage: Storage, what: str = "root") -> CorpusmillError:
    return CorpusmillError(
        f"an executor cannot see {storage.location}. The {what} must be on storage that "
        "every machine of the cluster reaches by the same path."
    )


def _versions(libraries: Sequence[str]) -> dict[str, str]:
    return {"corpusmill": __version__} | {name: _version(name) for name in libraries}


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "not installed"


def _look(scratch: Storage | None, libraries: Sequence[str], _: int) -> tuple[dict[str, str], bool]:
    import numba  # noqa: F401 - every stage needs it, so it should fail here if anywhere

    return _versions(libraries), bool(scratch and scratch.read(_TOKEN))
