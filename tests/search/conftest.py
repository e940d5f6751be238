import random

import pytest

import corpusmill
from corpusmill.search import scorers
from tests.search.random_corpus import record
from tests.support.plain_search import PlainSearch
from tests.support.roots import build_records, jsonl, write_files
from tests.support.small_units import small_units, units_of


@pytest.fixture(scope="session")
@small_units()
def built(executor, tmp_path_factory):
    """A root with several segments and deletions, and its live records for plain evaluation."""
    draw, folder = random.Random(1), tmp_path_factory.mktemp("search")
    first = [record(draw, number) for number in range(1100)]
    first[700]["text"] = "tea " * 500
    build_records(executor, folder, first, settings={"input.fields": ["author"]}, stages="idf")
    second = [record(draw, number) for number in [*range(0, 1100, 11), *range(1100, 1400)]]
    gone = {f"d{number}" for number in range(3, 1100, 13)} - {r["id"] for r in second}
    write_files(folder, {"2.jsonl": jsonl(second), "ids.txt": "\n".join(gone)})
    options = {
        "delete": folder / "ids.txt",
        "stages": "norms,anchors,pagerank,domains",
        "spark": executor,
    }
    corpusmill.refresh(folder / "root", folder / "2.jsonl", **options)
    assert len(units_of(corpusmill.open(folder / "root"))) > 1
    live = {r["id"]: r for r in first + second if r["id"] not in gone}
    return folder / "root", PlainSearch(list(live.values()))


@pytest.fixture
def corpus(built, monkeypatch):
    monkeypatch.setattr(scorers, "READ_WHOLE", 50)
    return corpusmill.open(built[0])
