"""Users' text stays text on a real terminal, and stays whole in a pipe."""

import csv
import io
import json
import os
import pty
import re
import subprocess
import sys
import tty
from contextlib import suppress

import pytest

import corpusmill
from tests.engine.slots import slot_counts
from tests.support.roots import jsonl, write_files

HOSTILE = "x\x1b]0;title\x07\x9b2J\x7f\r\u202e\u2066y"
SHOWN = r"x\x1b]0;title\x07\x9b2J\x7f\r\u202e\u2066y"
OUR_COLOURS = re.compile(r"\x1b\[(?:0|1|33)m")
STEERING = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
COMMAND = (sys.executable, "-m", "corpusmill")
QUERY = f"""SELECT title AS "{HOSTILE}", [title] AS list, '=' || title AS formula FROM documents"""


def on_terminal(*command, cwd=None, code=0, stdin=subprocess.DEVNULL):
    """All that reaches a terminal from both streams, without our own colours and line ends."""
    ours, theirs = pty.openpty()
    tty.setraw(theirs)
    streams = {"stdin": stdin, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=cwd, **streams) as process:
        os.close(theirs)
        received = b""
        with suppress(OSError):  # Linux reports the end of a terminal as an error
            while chunk := os.read(ours, 1 << 16):
                received += chunk
    os.close(ours)
    assert process.returncode == code, received
    return OUR_COLOURS.sub("", received.decode()).replace("\r\n", "\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Ids, titles, words, labels, and the names of files and folders are all hostile."""
    records = [
        {
            "id": f"{HOSTILE}{number}",
            "title": HOSTILE,
            "text": f"tea {HOSTILE} tea w{number % 2}",
            "links": [f"{HOSTILE}0"],
            "label": f"{HOSTILE}{number % 2}",
        }
        for number in range(4)
    ]
    files = {
        f"{HOSTILE}.jsonl": jsonl(records) + b"{broken\n",
        f"{HOSTILE}.run": "1 Q0 a 1 1.0 run\n",
        "g.jsonl": jsonl(records),
        "other.run": "1 Q0 b 1 1.0 run\n",
        "qrels.txt": "1 0 a 1\n",
    }
    folder = write_files(tmp_path_factory.mktemp("hostile"), files)
    source = folder / f"{HOSTILE}.jsonl"
    settings = {"input.max_rejected": 0.5, "text.tokenizer": "whitespace"}
    with slot_counts([2]):
        corpusmill.build(source, folder / "root", stages="idf,pagerank,lm", settings=settings)
        settings["train.solver"] = "gradient-descent"
        corpusmill.train_classifier(source, "label", folder / "model", settings=settings)
    return folder


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        (0, ["sql", "root", QUERY]),
        (0, ["sql", "root", QUERY, "--format", "csv"]),
        (0, ["sql", "root", QUERY, "--format", "csv", "--raw"]),
        (0, ["sql", "root", QUERY, "--format", "json"]),
        (0, ["sql", "root", QUERY, "--json"]),
        (2, ["sql", "root", "SELECT title::INTEGER FROM documents"]),
        (0, ["search", "root", "tea", "--explain"]),
        (0, ["count", "root", "tea", "--places", "3"]),
        (0, ["ranks", "root"]),
        (0, ["rejects", "root"]),
        (0, ["analyze", HOSTILE]),
        (0, ["lm", "next", "root", "tea"]),
        (0, ["classify", "describe", "model"]),
        (
            0,
            ["classify", "eval", "--label", "label", "--gold", "g.jsonl", "--predicted", "g.jsonl"],
        ),
        (
            0,
            [
                "eval",
                "--qrels",
                "qrels.txt",
                "--run",
                f"{HOSTILE}.run",
                "--run",
                "other.run",
                "--measure",
                "all",
            ],
        ),
        (2, ["status", HOSTILE]),
        (2, ["status", "root", HOSTILE]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else None,
)
def test_no_command_lets_text_steer_the_terminal(folder, code, arguments):
    shown = on_terminal(*COMMAND, *arguments, cwd=folder, code=code)
    assert "]0;title" in shown
    assert not STEERING.findall(shown)


def test_answers_to_queries_that_are_read_in_turn_stay_text(folder, tmp_path):
    write_files(tmp_path, {"queries.txt": f"tea\n({HOSTILE}\n"})
    with (tmp_path / "queries.txt").open() as queries:
        shown = on_terminal(*COMMAND, "search", "root", "--boolean", cwd=folder, stdin=queries)
    assert SHOWN in shown and "error: " in shown
    assert not STEERING.findall(shown)


def test_csv_is_escaped_only_on_a_terminal_and_always_guards_formulas(folder):
    command = (*COMMAND, "sql", "root", f"{QUERY} LIMIT 1", "--format", "csv")
    piped = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout.decode()
    header, (title, listed, formula) = csv.reader(io.StringIO(piped, newline=""))
    assert [header[0], title, *json.loads(listed), formula] == [*[HOSTILE] * 3, f"'={HOSTILE}"]
    header, (title, _, formula) = csv.reader(on_terminal(*command, cwd=folder).splitlines())
    assert [header[0], title, formula] == [SHOWN, SHOWN, f"'={SHOWN}"]


@pytest.mark.parametrize(
    ("code", "body"),
    [(0, "return [text]"), (0, "warnings.warn(text); return []"), (1, "raise ValueError(text)")],
)
def test_what_a_command_or_a_library_did_not_escape_stays_text(code, body):
    script = (
        "import warnings\nfrom corpusmill.cli.command import command\n"
        f"text = {HOSTILE!a}\n@command(iter)\ndef careless(settings): {body}\ncareless()"
    )
    shown = on_terminal(sys.executable, "-c", script, code=code)
    assert SHOWN in shown and not STEERING.findall(shown)
