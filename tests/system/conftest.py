import pytest

from tests.system.processes import cli


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder in which `corpusmill demo` ran, and what it printed."""
    folder = tmp_path_factory.mktemp("demo")
    return folder, cli("demo", cwd=folder)


@pytest.fixture(scope="session")
def demo_root(demo):
    return demo[0] / "corpusmill-demo"


@pytest.fixture(scope="session")
def no_java(tmp_path_factory):
    """An environment in which Spark cannot start."""
    return {"JAVA_HOME": tmp_path_factory.mktemp("no-java")}
