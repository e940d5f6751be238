"""Checking before any work that tasks run the same code, and see the same root, as the driver."""

from functools import partial

from corpusmill.errors import CorpusmillError
from corpusmill.spark.cluster import Cluster
from corpusmill.store.storage import Storage
from corpusmill.version import __version__

_TOKEN = "written-by-the-driver"


def check_executors(cluster: Cluster, scratch: Storage) -> None:
    scratch.create(_TOKEN, b"")
    for version, sees_root in cluster.map(partial(_look, scratch), range(cluster.slots)):
        if version != __version__:
            raise CorpusmillError(
                f"an executor has corpusmill {version}, and the driver {__version__}. "
                "Give both the same environment."
            )
        if not sees_root:
            raise CorpusmillError(
                f"an executor cannot see {scratch.location}. The root must be on storage that "
                "every machine of the cluster reaches by the same path."
            )


def _look(scratch: Storage, _: int) -> tuple[str, bool]:
    import numba  # noqa: F401 - every stage needs it, so it should fail here if anywhere

    return __version__, scratch.read(_TOKEN) is not None
