"""Search units hold what their segments do, stay few, and cost a refresh little."""

import random
import shutil
from collections import Counter, defaultdict
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

import corpusmill
from corpusmill.index.block_max import read_blocks
from corpusmill.index.tables import UNIT_TABLES
from corpusmill.index.units import write
from corpusmill.index.units.tiers import even_spans
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage
from tests.pipeline.test_damage import flip
from tests.search.random_corpus import text
from tests.support.roots import build_records, rows, stages_that
from tests.support.small_roots import Root
from tests.support.small_units import small_units, units_of

MANY_SEGMENTS = {
    "spark.task_memory": "64KB",
    "input.same_id": "later",
    "refresh.small_segments": 999,
}
QUERIES = ("tea", "the cup w3", "runs w40 w59", "quokka")


def records(first, count, seed=0):
    draw = random.Random(seed + first)
    numbers = range(first, first + count)
    return [{"id": f"d{n}", "title": text(draw, 3), "text": text(draw, 80, 20)} for n in numbers]


def answers(corpus):
    ranked = [corpus.search(query, 30, snippets=True) for query in QUERIES]
    return ranked, corpus.match('"the tea"'), corpus.match("NOT cup"), corpus.count_phrase("of the")


def files_of(corpus, *tables):
    listed = corpus.tables()
    return {Path(file) for table in tables for file in listed[table]["files"]}


@pytest.fixture(autouse=True)
def _small_units():
    with small_units():
        yield


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    root = Root(tmp_path_factory.mktemp("units"))
    files = {f"{n}.jsonl": records(100 * n, 100) for n in range(6)}
    files["5.jsonl"][-1]["text"] = "A quokka."
    with small_units():
        root.build(files, "idf", settings=MANY_SEGMENTS, spark=False)
    return root


@pytest.fixture
def root(in_process, first_build, tmp_path):
    """A copy. It still reads the first build's input, to which `add` adds without changing it."""
    shutil.copytree(first_build.path, tmp_path / "root")
    return Root(tmp_path)


def add(root, new, name="new.jsonl", **options):
    root.write({name: new})
    return corpusmill.refresh(root.path, root.input / name, **options)


def lists_in(corpus, part, prefix):
    """(part, term, row, field) with its positions, from `terms`, `postings` and `positions`."""
    postings, positions = defaultdict(list), defaultdict(list)
    for label, *posting in rows(corpus, f"{prefix}postings", part, "row", "field", "tf"):
        postings[label].append(posting)
    for label, position in rows(corpus, f"{prefix}positions", part, "position"):
        positions[label].append(position)
    postings, positions = ({k: iter(v) for k, v in each.items()} for each in (postings, positions))
    for label, *term, count in rows(corpus, f"{prefix}terms", part, "term", "stop", "postings"):
        for row, field, tf in islice(postings[label], count):
            yield label, tuple(term), row, field, list(islice(positions[label], tf))


def test_a_unit_has_the_lists_of_its_segments_in_order(first_build):
    corpus, first_rows, count = first_build.open(), {}, 0
    for segment, size in rows(corpus, "unit_segments", "segment", "rows"):
        first_rows[segment], count = count, count + size
    expected = sorted(
        (term, first_rows[segment] + row, *rest)
        for segment, term, row, *rest in lists_in(corpus, "segment", "")
    )
    merged = list(lists_in(corpus, "term_range", "unit_"))
    assert [each[1:] for each in merged] == expected
    assert len(first_rows) > 9 and len({each[0] for each in merged}) > 2
    assert corpusmill.verify(first_build.path)["problems"] == []


def test_a_range_holds_few_terms_however_short_their_lists(in_process, tmp_path):
    """A merge holds all terms of its range. Here they all sort after the bulk of the positions."""
    rare = (" ".join(f"z{n}x{word}" for word in range(50)) for n in range(100))
    documents = [{"id": str(n), "text": "tea " * 500 + words} for n, words in enumerate(rare)]
    root = Root(tmp_path)
    root.build({"a.jsonl": documents}, "idf", settings=MANY_SEGMENTS, spark=False)
    terms = Counter(label for label, _ in rows(root.open(), "unit_terms", "term_range", "term"))
    assert terms.total() == 5001 and max(terms.values()) < 1.5 * write.RANGE_COST / 16


def test_blocks_cover_a_long_list_and_bound_its_postings(first_build):
    index = first_build.open()._root.searcher.index
    infos = index.term_infos["tea", False]
    blocks, read = read_blocks(index, infos), []
    for number in range(len(blocks.starts)):
        documents, fields, tf = index.postings(blocks.ranges(np.array([number])))
        assert blocks.max_tf[number].tolist() == [tf[fields == f].max(initial=0) for f in (0, 1)]
        assert blocks.min_lengths[number] == index.units.column("length", documents).min()
        assert blocks.last_documents[number] == documents[-1]
        read += documents.tolist()
    assert read == index.postings(infos).documents.tolist() and len(blocks.starts) > 4


@pytest.mark.parametrize(
    ("sizes", "most", "expected"),
    [([5], 1, [1]), ([1] * 4, 4, [4]), ([1] * 5, 4, [3, 2]), ([9, 1, 1, 9], 10, [2, 2])],
)
def test_even_spans(sizes, most, expected):
    assert [len(sizes[span]) for span in even_spans(sizes, most)] == expected


def test_full_units_are_cut_by_size_and_never_merged_again(root, tmp_path):
    with small_units(largest_bytes=300_000):
        root.path = tmp_path / "cut"
        root.build({"a.jsonl": records(0, 600)}, "idf", settings=MANY_SEGMENTS)
        before = units_of(root.open())
        root.refresh({"b.jsonl": records(600, 600)})
    assert len(before) > 2 and before.keys() < units_of(root.open()).keys()
    fresh = build_records(
        None, tmp_path / "fresh", records(0, 600) + records(600, 600), stages="idf"
    )
    assert len(units_of(fresh)) == 1
    assert answers(root.open()) == answers(fresh)


def test_a_refresh_leaves_the_large_unit_alone_and_deletes_at_once(root):
    kept = files_of(root.open(), "unit_terms", "unit_postings", "unit_positions", "unit_lengths")
    (root.folder / "gone.txt").write_text("d3")
    add(root, [{"id": "d7", "text": "A wombat."}], delete=root.folder / "gone.txt")
    corpus = root.open()
    assert kept < files_of(corpus, *(table.name for table in UNIT_TABLES))
    assert corpus.match("wombat") == ["d7"] and not {"d3", "d7"} & {*corpus.match("the OR tea")}
    assert corpus.table("unit_hidden")["row"].to_pylist() == [3, 7]


def test_units_stay_few_and_answer_as_a_fresh_build(root, first_build, tmp_path):
    live = {
        r["id"]: r
        for r in first_build.open().sql("SELECT id, title, text FROM documents").to_pylist()
    }
    draw, counts = random.Random(3), []
    for day in range(14):
        new = records(draw.randrange(700), draw.choice([1, 5, 40]), day)
        add(root, new, f"day-{day:02}.jsonl", settings={"refresh.small_segments": 6})
        live |= {record["id"]: record for record in new}
        counts.append(len(units_of(root.open())))
    assert 2 < max(counts) <= 4
    fresh = build_records(None, tmp_path / "fresh", live.values(), stages="idf")
    assert answers(root.open()) == answers(fresh)
    assert root.open().table("idf") == fresh.table("idf")
    assert corpusmill.verify(root.path)["problems"] == []


def test_the_words_of_a_segment_that_is_gone_stay_hidden_until_compaction_erases_them(root):
    (unit,) = units_of(root.open())
    root.refresh(delete=[f"d{n}" for n in range(560, 600)])
    corpus = root.open()
    assert None in units_of(corpus)[unit] and corpus.match("quokka") == []
    assert "quokka" in corpus.table("unit_terms")["term"].to_pylist()
    before = answers(corpus)

    assert "idf" in stages_that("built", root.refresh(compact=True))
    corpusmill.gc(root.path, keep=1)
    assert answers(root.open()) == before
    assert "quokka" not in root.open().table("unit_terms")["term"].to_pylist()
    assert {*root.path.glob("tables/unit_terms/*/*")} == files_of(root.open(), "unit_terms")
    assert not root.refresh()["published"]


def test_compaction_erases_although_the_index_was_behind_a_new_start(root, first_build):
    root.refresh(compact=True)
    corpusmill.build(first_build.input, root.path, stages="ingest", replace=True)
    root.refresh(delete=["d599"], compact=True, stages="ingest")
    root.refresh(delete=["d598"])
    assert "quokka" not in root.open().table("unit_terms")["term"].to_pylist()


@pytest.mark.parametrize("way", ["compaction after a rollback", "starting over"])
def test_no_earlier_build_with_the_words_of_a_gone_segment_comes_back(in_process, tmp_path, way):
    root, secret = Root(tmp_path), [{"id": "s", "text": "quokka " * 2000}]
    root.build({"a.jsonl": records(0, 200), "s.jsonl": secret}, "idf", settings=MANY_SEGMENTS)
    if way == "starting over":
        (root.input / "s.jsonl").unlink()
        root.refresh(prune=True)
    else:
        root.refresh(compact=True)
        root.refresh(delete="s")
    assert "quokka" in root.open().table("unit_terms")["term"].to_pylist()
    if way == "starting over":
        root.build(stages="idf", replace=True)
    else:
        corpusmill.rollback(root.path, to=1)
        root.refresh(delete="s", compact=True)
    assert "quokka" not in root.open().table("unit_terms")["term"].to_pylist()


def test_a_block_holds_in_the_units_of_every_snapshot(root):
    add(root, [{"id": "new", "text": "One more quokka, and tea."}])
    root.refresh(block=["d599", "new"])
    for snapshot in (1, 2, 3):
        corpus = corpusmill.open(root.path, snapshot=snapshot)
        assert corpus.search("quokka") == corpus.match('"a quokka" OR "more quokka"') == []
        assert len(corpus.match("NOT wombat")) == 599


class Killed(BaseException):
    pass


def test_a_merge_that_is_killed_goes_on_where_it_was(root, first_build, tmp_path, monkeypatch):
    merged, write_range = [], write._write_range

    def dying(wanted):
        merged.append(wanted.label)
        if len(merged) == 3:
            raise Killed
        return write_range(wanted)

    monkeypatch.setattr(write, "_write_range", dying)
    with pytest.raises(Killed):
        add(root, records(600, 600))
    assert answers(root.open()) == answers(first_build.open())
    corpusmill.gc(root.path, keep=1)
    corpusmill.refresh(root.path, root.input / "new.jsonl")
    assert len(set(merged)) == len(merged) - 1 > 3
    assert corpusmill.verify(root.path)["problems"] == []
    assert root.open().count("NOT wombat") == 1200


def test_of_two_writers_that_merge_the_same_units_one_publishes(root, monkeypatch):
    add(root, records(600, 3), "a.jsonl")
    publish = Snapshot.publish

    def overtaken(snapshot):
        monkeypatch.setattr(Snapshot, "publish", publish)
        add(root, [{"id": "won", "text": "wombat"}], "b.jsonl")
        publish(snapshot)

    monkeypatch.setattr(Snapshot, "publish", overtaken)
    with pytest.raises(corpusmill.ConflictError):
        add(root, [{"id": "lost", "text": "wombat"}], "c.jsonl")
    corpusmill.gc(root.path, keep=1)
    assert root.open().match("wombat") == ["won"]
    assert corpusmill.verify(root.path)["problems"] == []


@pytest.mark.parametrize("table", [table.name for table in UNIT_TABLES])
def test_a_flipped_bit_is_named_and_mended(root, table, monkeypatch):
    monkeypatch.setattr("corpusmill.search.scorers.READ_WHOLE", 50)
    root.refresh(delete=["d3"])
    expected, damaged = answers(root.open()), files_of(root.open(), table)
    for file in damaged:
        flip(file)
    with pytest.raises(corpusmill.CorpusmillError, match=f"tables/{table}/.*is damaged"):
        answers(root.open())
    corpusmill.build(out=root.path, stages="idf", replace=True)
    assert answers(root.open()) == expected
    assert corpusmill.verify(root.path)["problems"] == []


def test_a_search_opens_no_segment_but_those_of_its_hits(root, monkeypatch):
    opened, open_file = set(), Storage.open
    monkeypatch.setattr(Storage, "open", lambda s, name: opened.add(name) or open_file(s, name))
    (hit,) = root.open().search("the quokka", snippets=True)
    assert hit["id"] == "d599"
    assert [name.split("/")[1] for name in opened if "segment=" in name] == ["documents"]
