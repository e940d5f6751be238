"""Running a command of corpusmill under spark-submit, as a job would run."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpusmill.engine.java import cause_in_log, spark_submit
from corpusmill.errors import CorpusmillError

_SCRIPT = "from corpusmill.cli import main\n\nmain()\n"


def submit(options: Sequence[str], command: Sequence[str]) -> Any:
    """The value of the command's `--json`. The driver runs here, in this Python's environment."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
    environment = {name: value for name, value in os.environ.items() if name != "SPARK_REMOTE"}
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "corpusmill_command.py")
        script.write_text(_SCRIPT)
        with subprocess.Popen(
            [spark_submit(), *options, "--deploy-mode", "client", script, *command],
            env=environment | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process:
            try:
                output, _ = process.communicate()
            finally:
                process.terminate()
    values = [line for line in output.splitlines() if line.startswith('{"ok"')]
    if not values:
        raise CorpusmillError(f"spark-submit failed: {cause_in_log(output)}")
    return json.loads(values[-1])
