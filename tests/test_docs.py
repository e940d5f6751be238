import re
from pathlib import Path

import pytest

from corpusmill.pipeline.dag import stages
from corpusmill.pipeline.settings import Settings, read_config
from tests.support.reference_pages import pages
from tests.system.processes import REPOSITORY


@pytest.mark.parametrize("path", pages(), ids=lambda path: path.name)
def test_generated_page_is_current(path):
    assert path.read_text(encoding="utf-8") == pages()[path], "run `make docs`"


@pytest.mark.parametrize("name", ["laptop.toml", "cluster.toml"])
def test_example_settings_are_accepted(name):
    values = read_config(Path(__file__).parents[1] / "conf" / name)
    assert values
    assert Settings().changed(values).flat().items() >= values.items()


def test_every_stage_has_a_script():
    scripts = "".join(path.read_text() for path in REPOSITORY.glob("jobs/*.py"))
    unswitched = {name for name, stage in stages().items() if not stage.switch}
    assert unswitched <= set(re.findall(r'run_job\("(\w+)"\)', scripts))


def test_links_lead_to_files_and_headings():
    written = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("*/*.md")]
    for page in (page for page in written if not page.parent.name.startswith(".")):
        for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                anchors = {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}
                assert anchor in anchors, f"{page.name} links to {path}#{anchor}"
