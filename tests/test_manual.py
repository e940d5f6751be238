"""The commands and the code that the manual shows, on small files of the names that it uses."""

import re
import shlex
import shutil
from itertools import cycle
from pathlib import Path

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main
from tests.curation.pages import FOOTER, dropped
from tests.support.crawls import page as web_page
from tests.support.roots import DEMO, demo_records, jsonl, read_jsonl, write_files
from tests.system.processes import REPOSITORY, cli_json


@pytest.mark.parametrize("page", ["README.md", "docs/walk-throughs.md"])
def test_its_commands_run(spark, log, demo_root, tmp_path, monkeypatch, page):
    records = demo_records()
    more = cycle(["", records[-1]["text"]])  # every second page is twice as long
    texts = [f"{r['text']} {next(more)} Ask ann@a.org.<p>{FOOTER}." for r in records]
    urls = [f"http://a.example/{r['id']}" for r in records]
    pages = [web_page(url, text, "/tea") for url, text in zip(urls, texts, strict=True)]
    files = {
        "crawl/1.warc": b"".join(pages[:40]),
        **dict.fromkeys(("day2/2.warc", "new-crawl/2.warc"), b"".join(pages[40:])),
        **dict.fromkeys(("articles/a.jsonl", "collection/corpus.jsonl"), DEMO.read_bytes()),
        **dict.fromkeys(
            ("queries.jsonl", "collection/queries.jsonl"), jsonl([{"_id": "q", "text": "tea"}])
        ),
        **dict.fromkeys(
            ("qrels.tsv", "collection/qrels/test.tsv"), "query-id\tcorpus-id\tscore\nq\ttea\t1\n"
        ),
        "tests.jsonl": jsonl([{"question": records[3]["text"][:150].upper(), "answer": "B"}]),
        "links.tsv": "tea\tsun\n",
        "gone.txt": "moon\n",
        "takedowns.txt": f"https://a.example/{records[0]['id']}\n",
    }
    monkeypatch.chdir(write_files(tmp_path, files))
    shutil.copytree(demo_root, "corpusmill-demo")
    commands = re.findall(r"(?m)^(?:\$ )?corpusmill (.*)", (REPOSITORY / page).read_text())
    assert len(commands) > 5
    for command in commands:
        done = CliRunner().invoke(main, shlex.split(command, comments=True), catch_exceptions=False)
        assert done.exit_code == 0, f"{command}: {done.output}"
    if "walk-throughs" in page:
        assert len(Path("changes.jsonl").read_text().splitlines()) == len(pages[40:])
        assert corpusmill.open("web").status()["documents"] == 39
        assert_training_text(leaked=urls[3])


def assert_training_text(leaked):
    corpus = corpusmill.open("text")
    shards = [row for file in Path("shards").iterdir() for row in read_jsonl(file)]
    assert len(shards) == corpus.status()["documents"] == 19
    assert dropped(corpusmill.open("text", snapshot=1)) == {leaked: "exclude_overlap"}
    assert "tests.jsonl:1" in Path("text.html").read_text("utf-8")
    assert corpus.count_phrase(FOOTER)["documents"] == len(shards)
    for row in shards:
        assert FOOTER not in row["text"] and row["text"].endswith("Ask email@example.com.")


def test_the_readme_shows_real_output(log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpusmill.build(DEMO, "corpusmill-demo", spark=False)
    shown = block("README.md", "console").split("$ corpusmill ")[1:]
    assert len(shown) > 2
    for command, _, output in (each.partition("\n") for each in shown):
        assert CliRunner().invoke(main, shlex.split(command)).stdout == output


def test_the_readmes_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_files(tmp_path, {"articles/a.jsonl": DEMO.read_bytes()}))
    exec(block("README.md", "python"), {})
    assert capsys.readouterr().out.startswith("tide 3.75")


@pytest.mark.slow
def test_a_stage_is_one_module_and_one_line(demo_root, tmp_path):
    """As CONTRIBUTING.md shows it, in a copy of the source."""
    text = shutil.copytree(REPOSITORY / "lib", tmp_path / "lib") / "corpusmill" / "text"
    (text / "stages" / "sentence_counts.py").write_text(block("CONTRIBUTING.md", "python"))
    subject, line = text / "subject.py", block("CONTRIBUTING.md", "text")
    subject.write_text(subject.read_text().replace("stages=(", f"stages=({line}"))
    root, env = shutil.copytree(demo_root, tmp_path / "root"), {"PYTHONPATH": tmp_path / "lib"}
    built = cli_json("build", "--out", root, "--stages", "sentence_counts", "--no-spark", env=env)
    assert built["stages"]["sentence_counts"]["rows"] == len(demo_records()) + 1
    counted = cli_json("sql", root, "SELECT count(*) AS n FROM sentence_counts", env=env)
    assert counted == [{"n": len(demo_records())}]
    assert cli_json("verify", root, env=env)["ok"]


def block(page, language):
    (found,) = re.findall(rf"(?s)```{language}\n(.*?)```", (REPOSITORY / page).read_text())
    return found
