import logging
from contextlib import contextmanager

import numpy as np
import pytest

from corpusmill.setting import size_bytes
from corpusmill.spark.one_process import OneProcess
from corpusmill.store.storage import Storage


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def storage(tmp_path):
    return Storage(str(tmp_path / "root"))


@pytest.fixture
def in_process(monkeypatch, caplog):
    """The stages as they are, with tasks run in turn here, so that many cases are quick."""

    @contextmanager
    def open_cluster(settings, lent=None, java_computes=False):
        yield OneProcess(size_bytes(settings.task_memory or "256MB"), settings.partitions, slots=2)

    for module in ("pipeline.run", "spark.session"):
        monkeypatch.setattr(f"corpusmill.{module}.open_cluster", open_cluster)
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)
