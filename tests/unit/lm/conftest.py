"""The stages as they are, with tasks run one after another here, so that many cases are quick."""

import itertools
import logging
from contextlib import contextmanager

import pytest

import corpusmill
from corpusmill.setting import size_bytes
from corpusmill.spark.cluster import Cluster

AS_KENLM = {"text.tokenizer": "whitespace", "text.sentences": "lines"}


class InProcess(Cluster):
    slots = 2

    def map(self, work, items):
        return [work(item) for item in items]

    def shuffle(self, produce, items, consume, partitions):
        sent = [message for item in items for message in produce(item)]
        return [consume(n, (m for to, m in sent if to == n)) for n in range(partitions)]


@pytest.fixture(autouse=True)
def in_process(monkeypatch, caplog):
    @contextmanager
    def open_cluster(settings, lent=None):
        yield InProcess(None, size_bytes(settings.task_memory or "256MB"), settings.partitions)

    for module in ("pipeline.run", "spark.session"):
        monkeypatch.setattr(f"corpusmill.{module}.open_cluster", open_cluster)
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)


@pytest.fixture
def train(tmp_path):
    """From sentences of words, or from a text, to a root. Keywords are `lm` settings."""
    numbers = itertools.count()

    def train(text, order=3, settings=AS_KENLM, stages="lm", partitions=None, **lm):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        text = text if isinstance(text, str) else "\n".join(map(" ".join, text))
        (folder / "text.txt").write_text(text, encoding="utf-8")
        chosen = settings | {"ngrams.order": order, "lm": lm, "spark.partitions": partitions}
        corpusmill.build(folder / "text.txt", folder / "root", stages=stages, settings=chosen)
        return folder / "root"

    return train
