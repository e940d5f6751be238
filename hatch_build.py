"""Compile the kernels as the package is built, so that no first run and no executor has to."""

import os
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileKernels(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = os.path.join(self.root, "lib")
        path = os.pathsep.join(filter(None, [source, os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-m", "corpusmill.kernels.precompile"]
        if subprocess.run(command, env=os.environ | {"PYTHONPATH": path}, check=False).returncode:
            self.app.display_warning("Some kernels were not compiled. They will be on first use.")
