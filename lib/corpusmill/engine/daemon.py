"""The daemon from which a local Spark forks its Python workers, warmed while Java starts.

Spark would start its daemon for the first task, and each worker would then import everything anew.
Ours is started with Java. When Spark runs this module, that process only hands its streams and
environment to the warm one.
"""

import gc
import json
import os
import select
import socket
import subprocess
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import IO

from corpusmill.engine.malloc import GLIBC_TUNABLES
from corpusmill.registry import load_built_in_stages

SOCKET_VARIABLE = "CORPUSMILL_DAEMON_SOCKET"

_WARM = "--warm"
_STREAMS = (0, 1, 2)
_IMPORTED_ON_FIRST_USE = ("pyspark.worker", "pandas", "numba.np.arraymath", "pycld2")
"""By Spark, by Arrow for its first array, by numba for many kernels, and by ingest."""
_AS_SPARK_SETS = {"OMP_NUM_THREADS": "1", "PYTHONHASHSEED": "0", "PYTHONUNBUFFERED": "YES"}
"""Python and BLAS read these before Spark could hand them over."""


def start_warm(environment: Mapping[str, str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    """Start a daemon that imports the stages, and then waits for Spark to take it over.

    While it waits, it exits if its input ends, as when this process is killed. It does not look
    during its imports, so `Java.close` kills one that Spark cannot have reached.
    """
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(environment[SOCKET_VARIABLE])
        listener.listen()
        return subprocess.Popen(
            [sys.executable, "-m", __name__, _WARM, str(listener.fileno())],
            env={**_AS_SPARK_SETS, "GLIBC_TUNABLES": GLIBC_TUNABLES, **environment},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            process_group=0,
        )


def _wait_warm(listener: socket.socket) -> None:
    gc.disable()
    from corpusmill.kernels.installed import start_loader  # the driver need not wait for numba

    load_built_in_stages()
    for name in _IMPORTED_ON_FIRST_USE:
        import_module(name)
    start_loader()
    gc.freeze()
    gc.enable()
    if sys.stdin in select.select([sys.stdin, listener], [], [])[0]:
        return
    with listener:
        connection, _ = listener.accept()
    with connection:
        _take_over(connection)
        _serve()


def _take_over(connection: socket.socket) -> None:
    _, streams, _, _ = socket.recv_fds(connection, 1, len(_STREAMS))
    for given, number in zip(streams, _STREAMS, strict=True):
        os.dup2(given, number)
        os.close(given)
    with connection.makefile("rb") as message:
        sys.argv[1:], environment = json.loads(message.readline())
    os.environ.update(environment)


def _hand_over() -> None:
    """Hand over to the warm daemon. Spark watches this process, so it lives as long as that."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(os.environ[SOCKET_VARIABLE])
        except ConnectionRefusedError:  # it serves one kind of worker, and Spark may want another
            return _serve()
        socket.send_fds(connection, [b"."], _STREAMS)
        connection.sendall(json.dumps([sys.argv[1:], dict(os.environ)]).encode() + b"\n")
        connection.recv(1)


def _serve() -> None:
    from pyspark.daemon import manager

    manager()


if __name__ == "__main__":
    if sys.argv[1:2] == [_WARM]:
        _wait_warm(socket.socket(fileno=int(sys.argv[2])))
    else:
        _hand_over()
