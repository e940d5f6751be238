import logging

import pytest

import corpusmill
from tests.plain import Plain
from tests.roots import LATER, build_records, demo_records


@pytest.fixture(scope="session")
def records():
    """The demo, after an old version of one article, whose words and links must count nowhere."""
    old = {"id": "sun", "title": "Obsolete", "text": "The obsolete sun. " * 9, "links": ["gone"]}
    return [old, *demo_records()]


@pytest.fixture(scope="session")
def plain(records):
    return Plain(records)


@pytest.fixture(scope="session")
def root(spark, records, tmp_path_factory):
    """Every stage with default settings. A test that builds on it takes a copy."""
    folder = tmp_path_factory.mktemp("demo")
    build_records(spark, folder, records, settings=LATER)
    return folder / "root"


@pytest.fixture(scope="session")
def corpus(root):
    return corpusmill.open(root)


@pytest.fixture
def log(caplog, monkeypatch):
    """The product's logger, feeding `caplog` even if a command has configured it before."""
    logger = logging.getLogger("corpusmill")
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)
    caplog.set_level(logging.INFO, logger.name)
    return logger
