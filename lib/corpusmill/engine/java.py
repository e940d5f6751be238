"""The JVM of a local Spark of our own. It starts beside whatever this process does meanwhile."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from corpusmill.engine import daemon
from corpusmill.errors import CorpusmillError
from corpusmill.store.records import fingerprint

_POLL_SECONDS = 0.01
_REMOVE_WHEN_INPUT_ENDS = 'read -r line; command -p rm -rf -- "$0"'


class Java:
    """A JVM and its warm daemon, from their launch until `close`.

    Their sockets and their log lie in a folder that only this user can open, since whoever reaches
    the socket of a worker can run code in it.
    """

    def __init__(self, properties: Mapping[str, str]) -> None:
        """`properties` go on its command line, which all users can read."""
        find_java()
        self._gateway: Any = None
        with ExitStack() as cleanup:
            try:
                self._folder = cleanup.enter_context(_private_folder())
                self._address, self._log = self._folder / "address", self._folder / "log"
                self._launch(properties, cleanup)
            except (OSError, ValueError) as error:
                raise CorpusmillError(f"Spark did not start: {error}") from None
            self._cleanup = cleanup.pop_all()

    def _launch(self, properties: Mapping[str, str], cleanup: ExitStack) -> None:
        properties = {
            **properties,
            "spark.python.daemon.module": daemon.__name__,
            # Over TCP, each task waits some 40 ms for delayed acknowledgements.
            "spark.python.unix.domain.socket.enabled": "true",
            "spark.python.unix.domain.socket.dir": str(self._folder),
        }
        options = [word for each in properties.items() for word in ("--conf", "=".join(each))]
        options += shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", "pyspark-shell"))
        script = spark_submit()
        environment = {name: value for name, value in os.environ.items() if name != "SPARK_REMOTE"}
        environment |= {
            "_PYSPARK_DRIVER_CONN_INFO_PATH": str(self._address),
            "SPARK_CONNECT_MODE": "0",
            "SPARK_HOME": str(script.parents[1]),  # or the script starts a Python to ask
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
            daemon.SOCKET_VARIABLE: str(self._folder / "daemon"),
        }
        if os.getcwd() not in map(os.path.abspath, sys.path):
            environment["PYTHONSAFEPATH"] = "1"  # workers import from here only if the driver does
        with self._log.open("wb") as log:
            self._daemon = daemon.start_warm(environment, log)
            cleanup.callback(self._stop_daemon)
            # In a process group of its own, Ctrl-C does not reach it. It exits when its input ends.
            self._process = subprocess.Popen(
                [str(script), *options],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                process_group=0,
            )
            cleanup.callback(self._stop_java)

    def gateway(self) -> Any:
        """Wait until Java listens, and connect."""
        from pyspark.java_gateway import launch_gateway
        from pyspark.serializers import UTF8Deserializer, read_int

        while not self._address.exists():
            if self._process.poll() is not None:
                raise CorpusmillError(f"it exited with code {self._process.returncode}")
            time.sleep(_POLL_SECONDS)
        with self._address.open("rb") as address:
            port, secret = read_int(address), UTF8Deserializer().loads(address)
        with environment_with(PYSPARK_GATEWAY_PORT=str(port), PYSPARK_GATEWAY_SECRET=secret):
            self._gateway = launch_gateway()
        return self._gateway

    def end_warm_daemon(self) -> None:
        """Kill the warm daemon. If Spark needs a daemon later, it starts a cold one."""
        self._daemon.kill()
        self._daemon.wait()

    def exit_code(self) -> int | None:
        """Java's exit code, or None if it still runs. One that has just hung up needs a moment."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(0.2)
        return None

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def close(self) -> None:
        """End Java and the daemon, wait for both, and remove their folder."""
        self._cleanup.close()

    def _stop_java(self) -> None:
        if self._gateway:
            self._gateway.shutdown()  # or Java would wait 0.3 s for the thread that listens
        elif self._process.poll() is None:  # it watches its input only once it has started
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGTERM)
        self._process.communicate()

    def _stop_daemon(self) -> None:
        """A daemon that Spark has taken over exits with Java, and ends its workers."""
        if not self._gateway:
            self.end_warm_daemon()  # it may be importing still, and has no workers
        self._daemon.communicate()


@contextmanager
def _private_folder() -> Iterator[Path]:
    """A temporary folder that goes even if this process is killed.

    A shell waits on a pipe from this process, and removes the folder when that closes.
    """
    folder = tempfile.mkdtemp(prefix="corpusmill-", dir="/tmp")  # a socket's path must be short
    try:
        with subprocess.Popen(
            ["/bin/sh", "-c", _REMOVE_WHEN_INPUT_ENDS, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ):
            yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def environment_with(**values: str | None) -> Iterator[None]:
    """Set environment variables for the length of a block. None unsets one."""
    before = {name: os.environ.pop(name) for name in values if name in os.environ}
    os.environ.update({name: value for name, value in values.items() if value is not None})
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


def spark_submit() -> Path:
    from pyspark.find_spark_home import _find_spark_home

    return Path(_find_spark_home(), "bin", "spark-submit")


def class_archive() -> Path:
    """The path of the class archive for this Java and this Spark. It need not exist."""
    programs = (Path(find_java()).resolve(), spark_submit())
    stamps = [(str(path), path.stat().st_mtime) for path in programs if path.exists()]
    return Path(sysconfig.get_path("data"), "share", "corpusmill", f"{fingerprint(stamps)}.jsa")


def cause_in_log(text: str) -> str:
    """The last line that names an error, or else the last of all."""
    filler = r"\s*(at |\.\.\.|$)|Error: (Could not create the Java|A fatal exception)"
    lines = [line for line in text.splitlines() if not re.match(filler, line)]
    causes = [line for line in lines if re.search("Error|Exception|^error: ", line)]
    return (causes or lines or ["it gave no reason"])[-1].strip().removeprefix(": ")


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
