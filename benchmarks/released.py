"""The released version, run from the repository's history in this environment."""

import compileall
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import program

COMMIT = "888f2eb"
RELEASED = "corpusmill 0.1.0"


def released_command(*arguments, output=None):
    """As `harness.command`. The first call unpacks that version and compiles it."""
    return _run(_unpacked().name, *arguments, output=output)


@cache
def _unpacked():
    folder = TemporaryDirectory()
    archive = subprocess.check_output(
        ["git", "archive", COMMIT, "lib"], cwd=Path(__file__).parent.parent
    )
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    compileall.compile_dir(folder.name, quiet=1)
    _run(folder.name, "demo", "--out", f"{folder.name}/demo")
    return folder


def _run(folder, *arguments, output=None):
    env = os.environ | {"PYTHONPATH": f"{folder}/lib"}
    return program(sys.executable, "-m", "corpusmill", *arguments, output=output, env=env)[0]
