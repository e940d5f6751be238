"""A dry run shows what filters would hide, and changes nothing."""

import pytest

import corpusmill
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


def effect_of(result):
    return result["stages"]["filter"].get("effect")


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr("corpusmill.pipeline.preview._MOST_BYTES", 1)
    monkeypatch.setattr("corpusmill.ingest.preview_change._SAMPLE_BYTES", 2000)
    monkeypatch.setattr("corpusmill.ingest.preview_change._LEAST_HEAD_BYTES", 2000)


def test_it_follows_replacements_deletions_and_blocks(filtered, root):
    filtered(PAGES, rules="gopher", where="position > 1")
    root.refresh(block=["7"])
    options = {"delete": ["2"], "allow_shrink": True}
    new = {"b.jsonl": [page("3", "Buy"), page("4", "Buy now"), page("new", GOOD)]}
    files = listing(root)
    effect = effect_of(root.refresh(new, dry_run=True, **options))
    assert listing(root) == files
    done = root.refresh(**options)
    assert effect["dropped"] == done["dropped"] and effect["dropped"]["where"] == 1
    assert (effect["kept"], effect["sample"]) == (done["documents"], False) == (4, False)


def test_a_large_root_is_sampled_and_compared_to_scale(root, large):
    root.build({"a.jsonl": MANY}, settings=STRICTER | {"spark.task_memory": "64KB"})
    result = root.refresh(settings={"filters.gopher_max_words": 10}, dry_run=True)
    effect, last = effect_of(result), result["stages"]["filter"]["last_effect"]
    size = effect["dropped"]["gopher_max_words"]
    assert effect["sample"] and effect["kept"] == 0 < size < len(MANY)
    scaled = round(last["dropped"]["gopher_max_words"] * size / len(MANY))
    printed = [line.split() for line in build_summary(result)]
    assert ["gopher_max_words", "documents", str(size), str(scaled)] in printed


def test_a_sample_of_unread_input_has_all_its_columns(root, large):
    settings = {"filters.where": "file LIKE '%a.jsonl' AND position > 1"}
    effect = effect_of(root.build({"a.jsonl": MANY}, settings=settings, dry_run=True))
    assert effect["sample"] and effect["dropped"] == {"where": 1}
    assert 0 < effect["kept"] < len(MANY) - 1


def test_a_condition_that_will_fail_is_refused(root):
    with pytest.raises(corpusmill.InputError, match="stars"):
        root.build({"a.jsonl": PAGES}, settings={"filters.where": "stars > 0"}, dry_run=True)


def test_on_a_sample_that_is_only_a_warning(root, large, caplog):
    result = root.build({"a.jsonl": PAGES}, settings={"filters.where": "stars > 0"}, dry_run=True)
    assert effect_of(result) is None and "on a sample" in caplog.text
