"""What a stage saves with a checkpoint is what it gets back."""

import pytest

from corpusmill.errors import CorpusmillError
from corpusmill.pipeline.checkpoints import Checkpoints


@pytest.fixture(autouse=True)
def always_due(monkeypatch):
    monkeypatch.setattr("corpusmill.pipeline.checkpoints.LEAST_SECONDS_APART", 0)


@pytest.mark.parametrize("state", [{}, {"loss": 0.5}])
def test_the_state_comes_back(storage, state):
    assert Checkpoints(storage).save_if_due(7, lambda _: state)
    last = Checkpoints(storage).last()
    assert (last.step, last.state) == (7, state)


@pytest.mark.parametrize("key", ["format", "checksum"])
def test_a_key_that_would_not_come_back_is_refused(storage, key):
    with pytest.raises(CorpusmillError, match=f"cannot have the key '{key}'"):
        Checkpoints(storage).save_if_due(7, lambda _: {key: "mine"})
