"""`python -m corpusmill.kernels.precompile` compiles every kernel, as installing does."""

import re
import shutil
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name

from corpusmill.kernels import installed
from corpusmill.kernels.jit import compiled

_KERNEL = re.compile(r"^@kernel\ndef (\w+)", re.MULTILINE)


def kernel_names() -> list[str]:
    """As `module:function`. They are found in the source, so that no other module is imported."""
    names = []
    for source in sorted(installed.PACKAGE.rglob("*.py")):
        module = ".".join(source.relative_to(installed.PACKAGE.parent).with_suffix("").parts)
        names += [f"{module}:{name}" for name in _KERNEL.findall(source.read_text("utf-8"))]
    return names


def precompile() -> None:
    """Kernels that are there already stay. Those of another source or machine are removed."""
    folder = installed.folder()
    folder.mkdir(parents=True, exist_ok=True)
    for other in set(folder.parent.iterdir()) - {folder}:
        shutil.rmtree(other)
    with ProcessPoolExecutor() as pool:
        list(pool.map(_compile, kernel_names()))


def _compile(name: str) -> None:
    function = resolve_name(name).__wrapped__
    if not installed.path_of(function).exists():
        installed.save(compiled(function, cache=False))


if __name__ == "__main__":
    precompile()
