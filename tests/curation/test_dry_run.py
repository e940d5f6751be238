"""A dry run shows what filters would hide, and changes nothing."""

from corpusmill.cli.build import build_summary
from tests.curation.pages import FOOTER, GOOD, page

PAGES = [page(str(n), f"{GOOD}{' more' * n}\n{FOOTER}") for n in range(8)]
MANY = [each | {"id": f"{each['id']}-{n}"} for n in range(5) for each in PAGES]
STRICTER = {"filters": {"rules": "gopher", "gopher_max_words": 87, "repeated_lines": 2}}


def listing(root):
    return sorted(root.path.rglob("*"))


def test_it_gives_what_the_refresh_then_does(filtered, root):
    for published in ({}, {"rules": "gopher", "gopher_max_words": 89}):
        filtered(PAGES, **dict.fromkeys(STRICTER["filters"]) | published)
        files = listing(root)
        result = root.refresh(settings=STRICTER, dry_run=True)
        assert listing(root) == files
        effect, done = result["stages"]["filter"]["effect"], root.refresh(settings=STRICTER)
        assert 0 < effect["kept"] == done["documents"] < 8 and not effect["sample"]
        assert (effect["dropped"], effect["masked_lines"]) == (
            done["dropped"],
            done["masked_lines"],
        )
    printed = [line.split() for line in build_summary(result)]
    now = done["dropped"]["gopher_max_words"]
    assert ["gopher_max_words", "documents", str(now), str(now - 2)] in printed


def test_a_large_root_and_unread_input_are_sampled(root, monkeypatch):
    settings = STRICTER | {"spark.task_memory": "64KB"}
    new = root.build({"a.jsonl": MANY}, settings=settings, dry_run=True)["stages"]["filter"]
    assert new["effect"]["sample"] and new["effect"]["dropped"]["gopher_max_words"] > 0
    root.build(settings={"spark.task_memory": "64KB"})
    monkeypatch.setattr("corpusmill.pipeline.preview._MOST_BYTES", 1)
    effect = root.refresh(settings=STRICTER, dry_run=True)["stages"]["filter"]["effect"]
    assert effect["sample"] and 0 < effect["kept"] + sum(effect["dropped"].values()) < len(MANY)
