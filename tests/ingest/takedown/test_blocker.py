"""A blocked document stays out, whatever is done to the root."""

import gzip
import re
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.sparse import load_npz

import corpusmill
from corpusmill.pipeline.catalog import known_tables, known_views
from tests.support.crawls import DAY_2, page, redirect
from tests.support.roots import Decoded

SECRET = "https://hidden.example/private"
TEXT = "A quokka drinks green tea here."
OTHERS = [f"https://open.example/{n}" for n in range(4)]
STAGES = "idf,norms,pagerank,hits,anchors,adjacency,citations,hosts,domains,ngrams"
STORY = " ".join(f"word{n}" for n in range(200))


def crawl():
    records = [
        page(SECRET, TEXT, *OTHERS, "https://open.example/quokka"),
        page(SECRET + "/", TEXT, "https://open.example/quokka"),
        redirect(OTHERS[0] + "/go", SECRET),
    ]
    for n, url in enumerate(OTHERS):
        records.append(
            page(url, f"Green tea, page {n}.", SECRET, "/0/go", OTHERS[n - 1], OTHERS[0])
        )
    return {"1.warc": b"".join(records)}


def everything_said(corpus, folder):
    folder.mkdir()
    said = [
        corpus.view(n).to_pylist()
        for n, view in known_views().items()
        if view.stage in corpus.status()["stages"]
        and not n.startswith(("idf", "ngrams", "vocabulary"))
    ]
    said += [
        corpus.table(n).to_pylist()
        for n in known_tables()
        if n not in ("idf", "terms", "unit_terms", "dictionary", "vocabulary")
    ]
    for model in ("bm25", "tfidf", "cosine"):
        said.append(corpus.search("quokka tea", model=model, snippets=True))
    said += [corpus.search("tea", prior="pagerank", fields="body,anchor"), corpus.match("NOT x")]
    said += [
        corpus.search('"quokka drinks"'),
        corpus.count_phrase("green tea", places=9),
        corpus.rejects(),
        corpus.top_terms("information", 99),
    ]
    said += [
        corpus.related(OTHERS[1], by=by) for by in ("cosine", "hits", "cocitation", "coupling")
    ]
    said += [corpus.ranks(by, None) for by in ("pagerank", "hub", "in-degree")]
    said += [corpus.ranks(level="host"), corpus.ranks("authority", query="tea"), corpus.degrees()]
    corpus.export("graph", folder)
    corpus.export("ciff", folder / "index.ciff")
    corpus.export("graphml", folder / "all.graphml")
    corpus.export("graphml", folder / "some.graphml", ids=OTHERS[1])
    corpus.export("matrix", folder / "matrix.parquet")
    corpus.report(folder / "report.html")
    said.append(pq.read_table(folder / "matrix.parquet").to_pylist())
    for path in folder.iterdir():
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        # A report has the commonest n-grams, which are totals.
        said.append(content.replace(b"quokka", b"") if path.suffix == ".html" else content)
    return str(said)


@pytest.mark.slow
def test_no_answer_of_any_snapshot_shows_it(root, tmp_path):
    root.build(crawl(), stages=STAGES)
    opened = root.open()
    assert "hidden" in everything_said(opened, tmp_path / "before")
    root.refresh(block=["host:hidden.example"], stages="idf")
    root.refresh()
    for corpus in (opened, corpusmill.open(root.path, snapshot=2), root.open()):
        said = everything_said(corpus, tmp_path / str(corpus.status()["snapshot"]))
        assert OTHERS[1] in said
        assert re.findall(r".{0,80}(?:hidden\.example|quokka).{0,40}", said) == []
        assert corpus.count("tea") == len(OTHERS)
        for ask in (corpus.related, corpus.keywords):
            with pytest.raises(corpusmill.InputError, match="no document"):
                ask(SECRET + "/")
    assert (opened.term("quokka")["df"], root.open().term("quokka")["df"]) == (1, 0)
    assert all(corpusmill.verify(root.path, snapshot=number)["ok"] for number in (1, 2, 3))

    for name, corpus in (("old", opened), ("new", root.open())):
        corpus.export("matrix", tmp_path / f"{name}.npz")
        corpus.export("ciff", tmp_path / f"{name}.ciff")
    assert np.array_equal(*(load_npz(tmp_path / f"{n}.npz").toarray() for n in ("old", "new")))
    assert (tmp_path / "old.ciff").read_bytes() == (tmp_path / "new.ciff").read_bytes()


@pytest.mark.parametrize(
    ("line", "blocks"),
    [
        ("HTTP://www.Hidden.example:80/priv%61te/?utm_source=x#top", True),
        ("hidden.example/private", True),
        ("Host: HIDDEN.example", True),
        ("host:https://www.hidden.example/", True),
        ("host:*.example", True),
        ("prefix:http://hidden.example/priv", True),
        ("prefix:https://hidden.example/private/*", True),
        ("https://hidden.example/priv", False),
        ("host:idden.example", False),
        ("host:example", False),
        ("prefix:https://hidden.exam", False),
    ],
)
def test_what_a_line_matches(root, caplog, line, blocks):
    root.build({"1.warc": page(SECRET, TEXT)}, block=[line])
    assert root.texts() == ({} if blocks else {SECRET: TEXT})
    assert ("match no record" in caplog.text) != blocks
    assert root.open().status()["blocks"] == [line]


@pytest.mark.parametrize(
    "line", ["host:", "host:a.example/path", "prefix:", "prefix:/a", "host:a b"]
)
def test_a_malformed_line_is_refused(root, line):
    root.build(crawl())
    with pytest.raises(corpusmill.InputError, match=r"block\.txt: .* is not like"):
        root.refresh(block=[OTHERS[0], line])
    assert root.open().status()["blocks"] == []


def test_only_unblocking_brings_it_back(root):
    root.build(crawl(), stages="idf,graph")
    before = root.texts(), Decoded(root.open()).edges
    assert root.refresh(block=[SECRET])["changes"]["deleted"] == 1
    assert not root.refresh(block=[SECRET + "/"])["published"]
    for step in (
        lambda: root.refresh({"2.warc": page(SECRET, "A new quokka.", date=DAY_2)}),
        lambda: root.refresh({"3.jsonl": [{"id": "mirror", "text": TEXT}]}),
        lambda: corpusmill.rollback(root.path, to=1),
        lambda: root.refresh(settings={"input.html_text": "all"}, compact=True),
        lambda: corpusmill.gc(root.path, keep=1),
        lambda: root.build(stages="idf,graph", replace=True, settings={"input.html_text": "main"}),
    ):
        step()
        assert set(root.texts()) == set(OTHERS)
        assert root.open().term("quokka")["df"] == 0
        assert set(Decoded(root.open()).degrees) == set(OTHERS)

    for name in ("2.warc", "3.jsonl"):
        (root.input / name).unlink()
    root.refresh(unblock=["http://hidden.example/private/"], prune=True)
    assert (root.texts(), Decoded(root.open()).edges) == before
    assert root.open().status()["blocks"] == []


def test_a_rollback_redoes_the_totals_without_the_inputs(root):
    root.build(crawl(), stages="idf,ngrams")
    root.refresh({"2.jsonl": [{"id": "later", "text": "Later tea."}]}, block=[SECRET])
    shutil.rmtree(root.input)
    assert corpusmill.rollback(root.path) == {"snapshot": 3, "restores": 1}
    corpus = root.open()
    assert (corpus.term("tea")["df"], corpus.ngram("a quokka")["count"]) == (len(OTHERS), 0)
    assert corpus.status()["restores"] == 1


def test_a_copy_stays_blocked_after_the_original_has_gone(root):
    root.build({"1.jsonl": [{"id": "a", "text": TEXT}], "2.jsonl": [{"id": "b", "text": ""}]})
    root.refresh(block=["a", "b"], delete=["a"], compact=True)
    root.refresh({"3.jsonl": [{"id": "copy", "text": TEXT}, {"id": "empty", "text": ""}]})
    assert list(root.texts()) == ["empty"]


@pytest.mark.parametrize("way", ["erased", "pruned"])
def test_the_copy_of_a_record_that_went_before_the_block_is_blocked(root, caplog, way):
    others = [{"id": "copy", "text": TEXT}, {"id": "b", "text": "b"}]
    root.build({"1.jsonl": [{"id": "a", "text": TEXT}], "2.jsonl": others})
    (root.input / "1.jsonl").unlink()
    root.refresh(delete=["a"] if way == "erased" else None, prune=True, compact=True)
    if way == "erased":
        corpusmill.gc(root.path, keep=1)
    root.refresh(block=["a"])
    assert list(root.texts()) == ["b"]
    assert "match no record" not in caplog.text


def test_a_copy_stays_blocked_when_a_setting_gives_it_another_text(root):
    root.build({"1.warc": page(SECRET, TEXT) + page(OTHERS[0], TEXT, "menu")}, block=[SECRET])
    root.refresh(settings={"input.html_text": "all"})
    assert root.texts() == {}
    root.refresh({"2.warc": page(OTHERS[0], "Its own text.", date=DAY_2)})
    assert list(root.texts()) == [OTHERS[0]]


@pytest.mark.parametrize("lifted", [SECRET, "host:hidden.example"])
def test_lifting_one_of_two_blocks_leaves_the_other_whole(root, lifted):
    root.build({"1.warc": page(SECRET, TEXT)}, block=[SECRET, "host:hidden.example"])
    (root.input / "1.warc").unlink()
    root.refresh({"2.warc": page(OTHERS[0], "other")}, prune=True, compact=True)
    corpusmill.gc(root.path, keep=1)
    root.refresh({"3.warc": page(OTHERS[1], TEXT)}, unblock=[lifted])
    assert list(root.texts()) == [OTHERS[0]]


@pytest.mark.parametrize("blocked", ["a", "b"])
def test_its_near_duplicates_are_blocked_with_it(root, blocked):
    texts = {"a": STORY, "b": f"{STORY} more", "c": "Something else."}
    records = [{"id": id, "text": text} for id, text in texts.items()]
    root.build({"1.jsonl": records}, settings={"duplicates.near": True})
    root.refresh(block=[blocked])
    assert list(root.texts()) == ["c"]
    root.refresh(settings={"duplicates.near": False})
    assert list(root.texts()) == ["c"]


@pytest.mark.parametrize("in_the_same_run", [False, True])
def test_it_stays_blocked_under_another_id_and_text(root, in_the_same_run):
    records = [{"id": n, "key": n.upper(), "text": f"text {n}", "note": f"note {n}"} for n in "ab"]
    root.build({"1.jsonl": records})
    if not in_the_same_run:
        root.refresh(block=["a"])
    root.refresh(block=["a"], settings={"input.id_field": "key", "input.text_field": "note"})
    assert root.texts() == {"B": "note b"}


def test_a_record_is_blocked_by_its_url_and_links_to_its_id_go(root):
    records = [
        {"id": "7", "url": SECRET, "text": TEXT},
        {"id": "8", "text": "x", "links": ["7", "9"]},
    ]
    root.build({"1.jsonl": records}, stages="graph", block=["host:hidden.example"])
    assert set(Decoded(root.open()).edges) == {("8", "9")}


def test_a_node_of_an_edge_file_can_be_blocked(root):
    root.build({"links.tsv": "a\tb\nb\tc\nc\ta\nc\td\n"}, stages="graph", block=["b"])
    assert set(Decoded(root.open()).edges) == {("c", "a"), ("c", "d")}


def test_it_holds_although_the_run_fails_and_not_after_a_dry_run(root):
    root.build(crawl())
    assert root.refresh(block=[SECRET], dry_run=True)["stages"]["ingest"]["state"] == "stale"
    assert len(root.texts()) == len(OTHERS) + 1
    with pytest.raises(corpusmill.RejectsError):
        root.refresh({"2.jsonl": '{"id": "a", "text": "a"}\n{\n'}, block=[SECRET])
    assert set(root.texts()) == set(OTHERS)


def test_blocking_reads_no_input_and_is_no_shrinking(root, monkeypatch):
    root.build(crawl())
    monkeypatch.setattr("corpusmill.ingest.split_reader.SplitReader.run", None)
    assert root.refresh(block=["host:open.example"])["documents"] == 1


def test_a_damaged_list_stops_answers_and_outlasts_mending(root):
    root.build(crawl(), block=[SECRET])
    record = max((root.path / "blocks").iterdir())
    record.write_text(record.read_text().replace("version", "versiom"))
    for act in (root.texts, root.refresh, lambda: root.build(replace=True)):
        with pytest.raises(corpusmill.CorpusmillError, match="Blocks cannot be made again"):
            act()
    assert not corpusmill.verify(root.path)["ok"]
    shutil.rmtree(root.path / "blocks")
    root.refresh(block=[SECRET])
    assert set(root.texts()) == set(OTHERS)
