import logging
from contextlib import contextmanager

import numpy as np
import pytest

from corpusmill.setting import size_bytes
from corpusmill.spark.cluster import Cluster
from corpusmill.store.storage import Storage


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def storage(tmp_path):
    return Storage(str(tmp_path / "root"))


class InProcess(Cluster):
    slots = 2

    def slots_of_each(self, tasks):
        return 1

    cores_of_each = slots_of_each

    def map(self, work, items):
        return [work(item) for item in items]

    def shuffle(self, produce, items, consume, partitions):
        sent = [message for item in items for message in produce(item)]
        return [consume(n, (m for to, m in sent if to == n)) for n in range(partitions)]


@pytest.fixture
def in_process(monkeypatch, caplog):
    """The stages as they are, with tasks run in turn here, so that many cases are quick."""

    @contextmanager
    def open_cluster(settings, lent=None):
        yield InProcess(None, size_bytes(settings.task_memory or "256MB"), settings.partitions)

    for module in ("pipeline.run", "spark.session"):
        monkeypatch.setattr(f"corpusmill.{module}.open_cluster", open_cluster)
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)
