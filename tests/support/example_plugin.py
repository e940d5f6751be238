"""The example plug-in, installed as a user would: with pip, from outside the checkout."""

import shutil
import sys

from tests.system.processes import REPOSITORY, run


def install_example(folder):
    """Returns the environment in which it is found."""
    source = shutil.copytree(REPOSITORY / "examples" / "plugin", folder / "source")
    offline = ("--no-deps", "--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", source)
    shutil.rmtree(source)
    return {"PYTHONPATH": folder / "site"}
