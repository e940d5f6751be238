from pathlib import Path

import pytest

from corpusmill.pipeline.settings import Settings, read_config
from tests.support.reference_pages import pages


@pytest.mark.parametrize("path", pages(), ids=lambda path: path.name)
def test_generated_page_is_current(path):
    assert path.read_text(encoding="utf-8") == pages()[path], "run `make docs`"


@pytest.mark.parametrize("name", ["laptop.toml", "cluster.toml"])
def test_example_settings_are_accepted(name):
    values = read_config(Path(__file__).parents[1] / "conf" / name)
    assert values
    assert Settings().changed(values).flat().items() >= values.items()
