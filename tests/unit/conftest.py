import numpy as np
import pytest

from corpusmill.store.storage import Storage


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def storage(tmp_path):
    return Storage(str(tmp_path / "root"))
