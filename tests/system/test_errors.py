"""A failure is one clear message and an exit code, never a stack trace."""

import re

import pytest

from tests.support.roots import jsonl, texts, write_files
from tests.system.processes import cli, cli_json

TRACE = re.compile(r"Traceback|^\s+at [\w.$]+\(|py4j", re.MULTILINE)


@pytest.fixture
def folder(tmp_path):
    files = {
        "good.jsonl": jsonl(texts("tea")),
        "html.jsonl": jsonl([{"id": "1", "body_html": "tea"}]),
        "half.jsonl": jsonl(texts("tea")) + b"{cut\n",
    }
    return write_files(tmp_path, files)


def only_error(done):
    assert done.stdout == ""
    assert not TRACE.search(done.stderr)
    (message,) = re.findall(r"^error: (.*)", done.stderr, re.MULTILINE)
    return message


@pytest.mark.parametrize(
    ("command", "code", "named"),
    [
        ("build --out root", 2, "no input"),
        ("build missing.jsonl --out root", 2, "missing.jsonl"),
        ("build html.jsonl --out root", 2, "body_html, id). Set input.text_field"),
        ("build good.jsonl --out root --set cooccurrence.windw=2", 2, "cooccurrence.window"),
        ("build good.jsonl --out .", 2, "not empty"),
        ("search root tea --json", 2, "not a corpusmill root"),
        ("build good.jsonl --out root", 1, "JAVA_HOME"),
    ],
)
def test_refusals(folder, no_java, command, code, named):
    assert named in only_error(cli(*command.split(), code=code, cwd=folder, env=no_java))


def test_a_java_that_does_not_start(folder):
    script = "#!/bin/sh\necho 'Error: this Java is too old' >&2\nexit 1\n"
    (write_files(folder, {"jdk/bin/java": script}) / "jdk/bin/java").chmod(0o755)
    env = {"JAVA_HOME": folder / "jdk"}
    done = cli("build", "good.jsonl", "--out", "root", code=1, cwd=folder, env=env)
    assert "this Java is too old" in only_error(done)


def test_what_a_task_refuses_is_one_line_after_its_retries(folder):
    write_files(folder, {"later.jsonl": jsonl(texts("tea")).decode().encode("utf-16-le")})
    cli("build", "good.jsonl", "--out", "root", "--stages", "ingest", cwd=folder)
    done = cli("refresh", "root", "later.jsonl", code=2, cwd=folder)
    assert "[1/1] ingest" in done.stderr, "it was refused before any task"
    assert only_error(done).startswith(f"{folder}/later.jsonl is UTF-16 without a byte-order mark")


def test_too_many_rejects(folder, no_java):
    done = cli("build", "half.jsonl", "--out", "root", code=3, cwd=folder)
    assert "input.max_rejected" in only_error(done)
    (reject,) = cli_json("rejects", folder / "root", "--last-run", env=no_java)
    assert (reject["file"], reject["position"]) == (str(folder / "half.jsonl"), 2)
    assert "exit code 3" in cli("status", folder / "root", env=no_java).stdout
