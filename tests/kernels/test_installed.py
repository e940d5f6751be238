"""Kernels that were compiled with the package."""

import importlib
import pkgutil

import numba
import numpy as np
import pytest

import corpusmill
from corpusmill.kernels import installed, jit
from corpusmill.kernels.jit import Int64s
from corpusmill.kernels.precompile import kernel_names


def doubled(values: Int64s) -> np.ndarray:
    result = np.empty(len(values), np.int64)
    for at in range(len(values)):
        result[at] = 2 * values[at]
    return result


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "helpers.py").write_text("FACTOR = 2\n")
    monkeypatch.setattr(installed, "PACKAGE", tmp_path)
    monkeypatch.setattr(installed, "folder", installed.folder.__wrapped__)
    return tmp_path


def test_one_is_loaded_without_compiling_and_keeps_its_signature(package, monkeypatch):
    installed.folder().mkdir(parents=True)
    installed.save(jit.compiled(doubled, cache=False))
    monkeypatch.delattr(jit, "compiled")
    loaded = jit.kernel(doubled)
    assert loaded(np.arange(3)).tolist() == [0, 2, 4]
    with pytest.raises(TypeError, match="No matching definition"):
        loaded(np.zeros(3))


def test_another_source_or_compiler_finds_none(package, monkeypatch):
    folders = [installed.folder()]
    (package / "helpers.py").write_text("FACTOR = 3\n")
    folders.append(installed.folder())
    monkeypatch.setattr(numba, "__version__", "99.0")
    assert len({*folders, installed.folder()}) == 3


def test_installing_finds_every_kernel():
    call = jit.kernel(doubled).__code__
    found = set()
    for each in pkgutil.walk_packages(corpusmill.__path__, "corpusmill."):
        if "kernel" in each.module_finder.find_spec(each.name).loader.get_source(each.name):
            values = vars(importlib.import_module(each.name)).values()
            kernels = (value for value in values if getattr(value, "__code__", None) is call)
            found |= {f"{kernel.__module__}:{kernel.__name__}" for kernel in kernels}
    assert found == set(kernel_names())
