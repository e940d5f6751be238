"""What the pipeline guarantees for a stage that it does not know, and the slips that it names."""

from dataclasses import replace
from functools import partial

import pyarrow as pa
import pytest

import corpusmill
from corpusmill import plugins
from corpusmill.plugins import DOCUMENTS, LIVE, ROW, Output, Table, View, column, write_table

PAGES = [{"id": name, "text": f"secret {name}", "links": ["a"]} for name in "abc"]
TEXT = column("text", pa.string(), "")
BY_ROW = Table("by_row", "", (ROW, TEXT, column("nodes", pa.int64(), "")), part="segment")
WHOLE = Table("whole", "", (TEXT,))
PAGERANK = plugins.table_named("pagerank")


def by_row(context, settings):
    def work(ranks, segment):
        rows = segment[DOCUMENTS].read(["row", "text"]).to_pydict()
        nodes = [ranks.rows] * len(rows["row"])
        return Output(write_table(ranks.storage, BY_ROW, segment.name, nodes=nodes, **rows))

    segments = plugins.segments_with(context.inputs, DOCUMENTS)
    parts = context.map_segments(partial(work, context.inputs[PAGERANK]), segments)
    return Output(plugins.files_of(parts))


def whole(context, settings):
    segments = plugins.segments_with(context.inputs, DOCUMENTS)
    batches = (rows for segment in segments for rows in segment.live_documents(["text"]))
    texts = [text for rows in batches for text in rows["text"].to_pylist()]
    return Output(write_table(context.storage, WHOLE, text=texts))


def stage(table, run, *reads):
    view = View(table.name, "", f"SELECT * FROM {{{table.name}}}")
    fields = {"reads": (DOCUMENTS, *reads), "writes": (table,), "views": (view,)}
    return plugins.Stage(name=table.name, version=1, run=run, **fields)


def test_segments_are_done_again_when_a_corpus_wide_input_changes(root, install):
    install(stage(BY_ROW, by_row, PAGERANK))
    root.build({"a.jsonl": PAGES[:2]}, stages="by_row")
    root.refresh({"b.jsonl": PAGES[2:]})
    assert root.open().view("by_row")["nodes"].to_pylist() == [3, 3, 3]


def test_no_table_of_an_older_snapshot_shows_what_is_blocked(root, install):
    install(stage(BY_ROW, by_row, PAGERANK), stage(WHOLE, whole, LIVE))
    root.build({"a.jsonl": PAGES}, stages="by_row,whole")
    root.refresh(block=["b"])
    older, latest = corpusmill.open(root.path, snapshot=1), root.open()
    for rows in (older.view("by_row"), older.table("by_row"), latest.table("by_row")):
        assert rows["text"].to_pylist() == ["secret a", "secret c"]
    assert latest.view("whole")["text"].to_pylist() == ["secret a", "secret c"]
    for read in (older.view, older.table, lambda name: older.sql(f"SELECT text FROM {name}")):
        with pytest.raises(corpusmill.InputError, match="whole was built before today's blocks"):
            read("whole")


def test_a_block_holds_although_a_plugin_is_missing(root, install):
    install(stage(WHOLE, whole, LIVE))
    root.build({"a.jsonl": PAGES}, stages="whole")
    install()
    with pytest.raises(corpusmill.InputError, match="pytest, for the stage whole"):
        root.refresh(block=["b"])
    assert list(root.texts()) == ["a", "c"]


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        ({"reads": (DOCUMENTS,)}, "reads live, which it must list in `reads`"),
        ({"writes": ()}, "must list whole in `writes`"),
        ({"run": lambda *_: None}, "must return an Output"),
        ({"run": lambda c, _: write_table(c.storage, WHOLE, txt=[""])}, "whole lack text"),
        ({"run": lambda c, _: write_table(c.storage, BY_ROW)}, "by_row is cut by segment"),
        ({"run": lambda *_: open("/no/lexicon").close()}, "whole stage failed.*/no/lexicon"),
    ],
)
def test_a_slip_is_named_and_publishes_nothing(root, install, slip, message):
    install(replace(stage(WHOLE, whole, LIVE), **slip))
    with pytest.raises(corpusmill.CorpusmillError, match=message):
        root.build({"a.jsonl": PAGES}, stages="whole")
    assert not (root.path / "snapshots").exists()
