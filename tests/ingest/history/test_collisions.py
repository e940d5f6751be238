"""Records that share an id."""

import re

import pytest

import corpusmill
from tests.support import crawls

KEEP = {"input.same_id": "keep"}


def shard(name, count=3):
    return [{"id": number, "text": f"{name} {number}"} for number in range(count)]


def chapters(*texts):
    return [{"url": "https://example.org/book", "text": text} for text in texts]


SHARDS = {"news.jsonl": shard("news"), "poems.jsonl": shard("poems")}


def by_text(root):
    return {text: id for id, text in root.texts().items()}


def test_shards_that_restart_their_ids_stop_the_run(root):
    with pytest.raises(corpusmill.RejectsError, match="3 of 6 records") as raised:
        root.build(SHARDS)
    assert all(f"input.same_id={v}" in str(raised.value) for v in ("reject", "later", "keep"))
    rejects = root.open().rejects(last_run=True)
    assert [(r["file"], r["position"]) for r in rejects] == [
        (str(root.input / "news.jsonl"), line) for line in (1, 2, 3)
    ]
    assert f'"2" is also that of other content, in {root.input}/poems.jsonl at 3' in str(rejects[2])


def test_a_few_collisions_are_rejects_for_as_long_as_they_last(root):
    result = root.build({"a.jsonl": shard("a", 200), "b.jsonl": shard("b", 1)})
    counts = {"read": 201, "kept": 200, "duplicate": 0, "skipped": 0, "rejected": 1}
    assert (result["records"], root.texts()["0"]) == (counts, "b 0")

    root.refresh({"c.jsonl": [{"id": "c", "text": "an old collision fails no later run"}]})
    assert (len(root.open().rejects()), root.open().rejects(last_run=True)) == (1, [])
    (root.input / "b.jsonl").unlink()
    assert root.refresh(prune=True)["records"]["rejected"] == 0
    assert (root.open().rejects(), root.texts()["0"]) == ([], "a 0")


def test_reading_a_collision_again_fails_no_run(root):
    root.build({"a.jsonl": shard("a", 1), "b.jsonl": shard("b", 200)})
    assert root.refresh({"a.jsonl": shard("a", 1)})["records"]["rejected"] == 1


def test_later_takes_them_for_versions(root):
    result = root.build(SHARDS, settings={"input.same_id": "later"})
    assert (result["records"]["duplicate"], result["records"]["rejected"]) == (3, 0)
    assert set(root.texts().values()) == {"poems 0", "poems 1", "poems 2"}


@pytest.mark.parametrize("dates", [(None, None), ("2024-01-01", None), ("2024-01-01",) * 2])
def test_dates_that_order_nothing_are_no_excuse(root, dates):
    records = [r | {"date": d} for r, d in zip(chapters("one", "two"), dates, strict=True)]
    with pytest.raises(corpusmill.RejectsError, match="1 of 2 records"):
        root.build({"book.jsonl": records})


@pytest.mark.parametrize("same_id", ["reject", "keep"])
def test_repeats_dated_versions_and_updates_are_no_collisions(root, same_id):
    url = "https://example.org/"
    files = {
        "b.jsonl": [
            *[{"id": "repeat", "text": "same"}] * 2,
            {"id": "dated", "text": "new", "date": "2024-02-01"},
            {"id": "dated", "text": "old", "date": "2024-01-01"},
            {"id": "updated", "text": "old"},
        ],
        "c.warc": crawls.page(url, "page"),
        "c.wet": crawls.wet(url, "extract"),
    }
    root.build(files, settings={"input.same_id": same_id})
    root.refresh({"a.jsonl": [{"id": "updated", "text": "new"}]})
    result = root.refresh(settings={"input.columns": "text"})  # which reads every file again
    assert result["records"]["rejected"] == 0
    assert root.texts() == {"repeat": "same", "dated": "new", "updated": "new", url: "page"}


def test_keep_makes_each_a_document_and_leaves_other_ids_alone(root):
    files = SHARDS | {"more.jsonl": [*shard("news", 1), {"id": "own", "text": "alone"}]}
    result = root.build(files, settings=KEEP)
    assert (result["documents"], result["records"]["duplicate"]) == (7, 1)
    ids = by_text(root)
    assert ids.pop("alone") == "own"
    assert all(re.fullmatch(rf"{text[-1]}~\d{{12}}", id) for text, id in ids.items())


def test_kept_ids_outlast_whatever_happens_around_them(root):
    root.build(SHARDS | {"book.jsonl": chapters("one", "two")}, settings=KEEP)
    ids = by_text(root)
    root.refresh({"book.jsonl": chapters("preface", "one", "two"), "art.jsonl": shard("art")})
    root.refresh(settings={"input.title_field": "text"}, compact=True)
    assert ids.items() <= by_text(root).items()
    assert len(root.texts()) == 12

    (root.input / "poems.jsonl").unlink()
    edited = [{"id": 0, "text": "corrected"}, *shard("news")[1:]]
    changes = root.refresh({"news.jsonl": edited}, prune=True)["changes"]
    assert changes == {"added": 0, "replaced": 1, "deleted": 3, "unchanged": 8}
    assert [root.texts()[ids[text]] for text in ("news 0", "news 1")] == ["corrected", "news 1"]


def test_an_edited_record_keeps_its_own_id_and_takes_no_other(root):
    root.build({"book.jsonl": chapters("one", "two", "three")}, settings=KEEP)
    ids = by_text(root)
    root.refresh({"book.jsonl": chapters("two", "three")})
    root.refresh({"book.jsonl": chapters("two", "three, edited")})
    assert by_text(root) == {"two": ids["two"], "three, edited": ids["three"]}


def test_kept_documents_are_deleted_one_by_one_or_by_their_shared_id(root):
    root.build(SHARDS, settings=KEEP)
    root.refresh(delete=f"{by_text(root)['poems 0']}\n1\n2~100000000000\n", compact=True)
    (warning,) = root.open().status()["stages"]["ingest"]["warnings"]
    assert "never had: 1, such as ['2~100000000000']" in warning
    left = {"news 0", "news 2", "poems 2"}
    root.refresh(SHARDS)
    assert by_text(root).keys() == left
    root.refresh(SHARDS, settings={"input.same_id": "later"})
    assert root.texts() == {"0": "news 0", "2": "poems 2"}


def test_kept_documents_keep_their_links(root):
    records = [
        {"id": "x", "text": "first", "links": ["a"]},
        {"id": "x", "text": "second", "links": ["b"]},
        {"id": "a", "text": "to x", "links": ["x"]},
        {"id": "b", "text": "quiet"},
    ]
    root.build({"a.jsonl": records}, "idf,pagerank", settings=KEEP)
    first, second = (by_text(root)[text] for text in ("first", "second"))
    edges = {tuple(row.values()) for row in root.open().view("edges").to_pylist()}
    assert edges == {(first, "a"), (second, "b"), ("a", min(first, second))}
    assert [hit["id"] for hit in root.open().search("second")] == [second]
    assert corpusmill.verify(root.path)["problems"] == []


def test_keep_recovers_what_later_hid_even_if_the_files_are_gone(root):
    root.build(SHARDS, settings={"input.same_id": "later"})
    for file in root.input.iterdir():
        file.unlink()
    assert root.refresh(settings=KEEP)["documents"] == len(root.texts()) == 6
