import json

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main

SECOND = {"added": ["d", 'e"\n'], "changed": ["b"], "removed": ["c"]}


def records(**texts):
    return [{"id": id, "text": text} for id, text in texts.items()]


@pytest.fixture
def refreshed(root):
    root.build({"1.jsonl": records(a="one", b="two", c="three")})
    root.refresh({"2.jsonl": records(a="one", b="new", d="four", **{'e"\n': "x"})}, delete=["c"])
    return root


def test_by_default_it_is_the_last_refresh(refreshed):
    assert corpusmill.diff(refreshed.path) == SECOND
    refreshed.refresh(compact=True)
    assert corpusmill.diff(refreshed.path) == {"added": [], "changed": [], "removed": []}
    assert corpusmill.diff(refreshed.path, 1) == SECOND


def test_the_first_snapshot_and_going_back(refreshed):
    assert corpusmill.diff(refreshed.path, to_snapshot=1)["added"] == ["a", "b", "c"]
    corpusmill.rollback(refreshed.path)
    undone = {"added": ["c"], "changed": ["b"], "removed": SECOND["added"]}
    assert corpusmill.diff(refreshed.path) == undone


def test_a_blocked_document_is_only_ever_removed(refreshed):
    refreshed.refresh(block=["b", "d"])
    assert corpusmill.diff(refreshed.path)["removed"] == ["b", "d"]
    assert corpusmill.diff(refreshed.path, 1, 2) == SECOND | {"added": ['e"\n'], "changed": []}


def test_the_command_and_its_files(refreshed, tmp_path):
    def run(*options):
        return CliRunner().invoke(main, ["diff", str(refreshed.path), *map(str, options)])

    assert json.loads(run("--json").stdout) == SECOND
    assert "removed  c\nDocuments: 2 added, 1 changed, 1 removed." in run().stdout
    for _ in range(2):
        assert run("--output", tmp_path / "d.json").exit_code == 0
        assert run("--output", tmp_path / "d.jsonl").exit_code == 0
    assert json.loads((tmp_path / "d.json").read_text()) == SECOND
    lines = map(json.loads, (tmp_path / "d.jsonl").read_text().splitlines())
    assert list(lines) == [{"change": k, "id": id} for k, ids in SECOND.items() for id in ids]

    assert "is no diff export" in run("--output", refreshed.input / "1.jsonl").output
    assert "has no snapshot 7. It has: 1, 2" in run("--from", 7).output
