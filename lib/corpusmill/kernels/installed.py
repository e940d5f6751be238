"""The machine code of kernels that was compiled with the package, and so needs no first use.

Numba's own cache cannot ship it: that must be writable, and misses changes to a kernel's helpers.
Loading from here also leaves out the half second in which numba prepares to compile.
"""

import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import xxhash
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

PACKAGE = Path(__file__).parents[1]


@cache
def folder() -> Path:
    """Named for all that the code depends on, so that no other machine or source finds it."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = xxhash.xxh3_64(repr((numba.__version__, sys.version_info[:2], processor)).encode())
    for source in sorted(map(str, PACKAGE.rglob("*.py"))):
        digest.update(Path(source).read_bytes())
    return PACKAGE / "compiled" / digest.hexdigest()


def path_of(function: Callable[..., Any]) -> Path:
    return folder() / f"{function.__module__}.{function.__name__}"


def save(dispatcher: Any) -> None:
    (result,) = dispatcher.overloads.values()
    path = path_of(dispatcher.py_func)
    unfinished = path.with_name(f"{path.name}.unfinished")
    unfinished.write_bytes(serialize.dumps(result._reduce()))
    unfinished.replace(path)


@global_compiler_lock
def start_loader() -> Any:
    """Do once what every load needs, and return numba's context."""
    folder()
    rtsys.initialize(cpu_target.target_context)
    return cpu_target.target_context


@global_compiler_lock
def load(function: Callable[..., Any]) -> Any:
    context = start_loader()
    dispatcher = numba.njit(function)
    parts = pickle.loads(path_of(function).read_bytes())
    dispatcher.add_overload(CompileResult._rebuild(context, *parts))
    dispatcher.disable_compile()
    return dispatcher
