import logging

import pytest


@pytest.fixture
def saved(tmp_path):
    def save(content, name="file"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return str(tmp_path / name)

    return save


@pytest.fixture
def notes(caplog, monkeypatch):
    """What the product logs, even if a command has configured its logger before."""
    monkeypatch.setattr(logging.getLogger("corpusmill"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("corpusmill"), "propagate", True)
    return caplog
