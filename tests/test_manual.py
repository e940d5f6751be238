"""The commands and the code that the manual shows, on small files of the names that it uses."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import corpusmill
from corpusmill.cli import main
from corpusmill.pipeline import dag
from tests.support.crawls import page as web_page
from tests.support.roots import DEMO, demo_records, jsonl, write_files

REPOSITORY = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/walk-throughs.md"])
def test_its_commands_run(spark, log, demo_root, tmp_path, monkeypatch, page):
    records = demo_records()
    pages = [web_page(f"http://a.example/{r['id']}", r["text"], "/tea") for r in records]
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
        "links.tsv": "tea\tsun\n",
        "gone.txt": "moon\n",
        "takedowns.txt": f"https://a.example/{records[0]['id']}\n",
    }
    monkeypatch.chdir(write_files(tmp_path, files))
    shutil.copytree(demo_root, "corpusmill-demo")
    commands = re.findall(r"(?m)^corpusmill (.*)", (REPOSITORY / page).read_text())
    assert len(commands) > 5
    for command in commands:
        done = CliRunner().invoke(main, shlex.split(command, comments=True), catch_exceptions=False)
        assert done.exit_code == 0, f"{command}: {done.output}"
    if "walk-throughs" in page:
        assert len(Path("changes.jsonl").read_text().splitlines()) == len(pages[40:])
        assert corpusmill.open("web").status()["documents"] == 39


def test_the_stage_that_contributing_shows_builds(executor, demo_root, tmp_path, monkeypatch):
    (source,) = re.findall(r"(?s)```python\n(.*?)```", (REPOSITORY / "CONTRIBUTING.md").read_text())
    exec(source, module := {"__name__": "example"})
    monkeypatch.setitem(dag.STAGES, "sentence_counts", module["STAGE"])
    copy = shutil.copytree(demo_root, tmp_path / "root")
    built = corpusmill.build(out=copy, stages="sentence_counts", spark=executor)
    assert built["stages"]["sentence_counts"]["rows"] == len(demo_records()) + 1
