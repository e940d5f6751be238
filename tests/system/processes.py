"""Running commands as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
SCRIPTS = Path(sys.executable).parent


def run(*command, code=0, cwd=None, env=(), typed=None):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PYSPARK_")}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=inherited | {key: str(value) for key, value in dict(env).items()},
        input=typed,
        capture_output=True,
        text=True,
        check=False,
        timeout=1800,
    )
    assert done.returncode == code, f"exit {done.returncode}:\n{done.stdout}{done.stderr[-5000:]}"
    return done


def cli(*arguments, **options):
    return run(SCRIPTS / "corpusmill", *arguments, **options)


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)
