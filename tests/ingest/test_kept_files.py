"""A refresh writes `live` and `duplicates` only for the segments whose rows have changed."""

SMALL = {"spark.task_memory": "64KB", "duplicates.text": True}


def pages(name):
    """Three records fill a segment, and two in a row have one text."""
    return [{"id": f"{name}{n:02}", "text": f"{name}{n // 2:02} " * 750} for n in range(24)]


def files(root):
    tables = root.open().tables()
    return [set(tables[name]["files"]) for name in ("live", "duplicates")]


def duplicates(root):
    return sorted(root.open().table("duplicates")["id"].to_pylist())


def test_unchanged_segments_keep_their_files(root):
    root.build({"a.jsonl": pages("a")}, settings=SMALL)
    live, shadowed = files(root)
    assert len(live) >= 8 and len(shadowed) >= 8

    root.refresh({"b.jsonl": [{"id": "b", "text": "New."}]}, settings=SMALL)
    live_now, shadowed_now = files(root)
    assert len(live_now - live) == 1 and live < live_now and shadowed == shadowed_now

    root.refresh({"c.jsonl": [{"id": "a04", "text": "Replaced."}]}, settings=SMALL)
    live, shadowed = files(root)
    assert len(live - live_now) == 2 and len(shadowed - shadowed_now) == 1
    assert duplicates(root) == sorted({f"a{n:02}" for n in range(1, 24, 2)} ^ {"a04", "a05"})


def test_duplicates_outlast_the_merging_of_their_segments(root):
    root.build({"a.jsonl": pages("a")}, settings=SMALL)
    before = duplicates(root)
    root.refresh(compact=True, settings={"spark.task_memory": "256MB"})
    assert root.open().status()["segments"] == 1 and duplicates(root) == before
    root.refresh({"b.jsonl": [{"id": "b", "text": "New."}]})
    assert duplicates(root) == before and len(files(root)[1]) == 1
