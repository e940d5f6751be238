"""Documents go only when asked, and then stay gone."""

import os
import shutil
import tarfile

import pyarrow.parquet as pq
import pytest

import corpusmill
from corpusmill.pipeline import cache_keys
from tests.support.roots import demo_records, write_files

PEOPLE = [
    {"id": name, "key": f"k-{name}", "text": f"about {name}", "bio": f"{name} lives", "by": "me"}
    for name in ("ann", "bob", "cy")
]


def test_a_build_keeps_the_documents_of_a_file_that_is_gone(root):
    root.build({"a.jsonl": PEOPLE[:2], "b.jsonl": PEOPLE[2:]})
    (root.input / "b.jsonl").unlink()
    root.build({"c.jsonl": [{"id": "ann", "text": "an update"}]})
    corpusmill.build(out=root.path, stages="ingest", replace=True)
    assert root.texts() == {"ann": "an update", "bob": "about bob", "cy": "about cy"}
    assert root.refresh(prune=True)["changes"]["deleted"] == 1


def test_mending_keeps_the_links_of_a_file_that_is_gone(root):
    root.build({"a.jsonl": PEOPLE, "links.tsv": "ann\tbob\n"})
    (root.input / "links.tsv").unlink()
    assert corpusmill.build(out=root.path, stages="ingest", replace=True)["links"]["kept"] == 1


@pytest.mark.parametrize("grows", [False, True])
@pytest.mark.parametrize(
    "setting", [{"columns": "by"}, {"title_field": "by"}, {"text_field": "bio"}]
)
def test_no_setting_brings_a_deleted_id_back(root, setting, grows):
    root.build({"a.jsonl": PEOPLE})
    root.refresh(delete="bob", compact=True)
    grown = {"a.jsonl": [{"id": "dee", "text": "x", "bio": "y"}, *PEOPLE]}
    root.refresh(grown if grows else {}, settings={"input": setting})
    assert "bob" not in root.texts()
    root.refresh(grown)
    root.refresh(settings={"input": dict.fromkeys(setting)})
    assert root.texts().keys() == {"ann", "cy", "dee"}


def test_no_library_brings_a_deleted_id_back(root, monkeypatch):
    root.build({"a.html": "<p>first<p>second", "b.html": "<p>other"})
    root.refresh(delete="a.html")
    monkeypatch.setattr(cache_keys, "version", lambda name: "99")
    monkeypatch.setattr("corpusmill.ingest.web.page_text.extract.as_text", lambda *_: "anew")
    root.refresh()
    assert root.texts() == {"b.html": "anew"}


BY_KEY = {"input.id_field": "key"}
DEE = {"id": "dee", "key": "k-dee", "text": "about dee"}


@pytest.mark.parametrize(
    ("files", "settings"),
    [({}, {}), ({}, {"input.text_field": "bio"}), ({"a.jsonl": [DEE, *PEOPLE]}, {})],
)
@pytest.mark.parametrize("in_one_run", [False, True])
def test_a_deleted_record_stays_so_under_another_id(root, files, settings, in_one_run):
    root.build({"a.jsonl": PEOPLE})
    if not in_one_run:
        root.refresh(delete="bob", compact=True)
    root.refresh(files, delete="bob" if in_one_run else None, settings=BY_KEY | settings)
    assert root.texts().keys() - {"k-dee"} == {"k-ann", "k-cy"}
    root.refresh(settings={"input.id_field": None})
    assert root.texts().keys() - {"dee"} == {"ann", "cy"}


def test_it_stays_so_if_its_file_was_pruned_while_the_ids_changed(root):
    root.build({"a.jsonl": PEOPLE, "b.jsonl": [DEE]})
    root.refresh(delete="bob")
    (root.input / "a.jsonl").unlink()
    root.refresh(prune=True, settings=BY_KEY)
    root.refresh({"a.jsonl": PEOPLE})
    assert root.texts().keys() == {"k-ann", "k-cy", "k-dee"}


def test_a_deleted_line_stays_so_when_it_moves(root):
    root.build({"a.txt": "one\nsecret\nthree\n"}, format="lines")
    root.refresh(delete="a.txt:2")
    root.refresh({"a.txt": "zero\none\nsecret\nthree\n"})
    assert root.texts() == {"a.txt:1": "zero", "a.txt:2": "one", "a.txt:4": "three"}


def test_its_text_under_an_id_of_its_own_is_another_document(root):
    root.build({"a.jsonl": PEOPLE})
    root.refresh(delete="bob")
    root.refresh({"a.jsonl": [PEOPLE[0], {"id": "twin", "text": "about bob"}]})
    assert root.texts().keys() == {"ann", "twin"}


def test_other_ids_undo_no_update(root):
    root.build({"z.jsonl": PEOPLE})
    root.refresh({"b.jsonl": [PEOPLE[0] | {"text": "an update"}]})
    root.refresh({"z.jsonl": [*PEOPLE, DEE]})
    root.refresh(settings=BY_KEY)
    assert root.texts()["k-ann"] == "an update"


def test_a_deletion_outlasts_a_time_in_which_its_record_is_not_read(root):
    root.build({"a.jsonl": PEOPLE, "b.jsonl": [{"id": "dee", "text": "x", "bio": "y"}]})
    root.refresh(delete="bob")
    (root.input / "a.jsonl").rename(root.folder / "away")
    root.refresh(prune=True, settings={"input.text_field": "bio"})
    (root.folder / "away").rename(root.input / "a.jsonl")
    root.refresh()
    assert root.texts() == {"ann": "ann lives", "cy": "cy lives", "dee": "y"}


def test_a_file_that_comes_back_is_read_with_the_settings_of_today(root):
    root.build({"a.jsonl": PEOPLE[:1], "b.jsonl": PEOPLE[1:2]})
    (root.input / "b.jsonl").rename(root.folder / "away")
    root.refresh(settings={"input.text_field": "bio"})
    (root.folder / "away").rename(root.input / "b.jsonl")
    root.refresh()
    assert root.texts() == {"ann": "ann lives", "bob": "bob lives"}


def test_new_content_after_a_deletion_is_not_taken_for_the_deleted(root):
    root.build({"a.jsonl": PEOPLE})
    root.refresh(delete="bob")
    root.refresh({"a.jsonl": [*PEOPLE, {"id": "bob", "text": "again", "bio": "he is back"}]})
    root.refresh(settings={"input.text_field": "bio"})
    assert root.texts()["bob"] == "he is back"


def test_starting_over_says_that_it_forgets_deletions(root, caplog):
    root.build({"a.jsonl": PEOPLE})
    root.refresh(delete="bob")
    root.build(replace=True)
    assert "forgets the ids that were deleted" in caplog.text
    assert "bob" in root.texts()


def files_with(root, *needles):
    def content(path):
        if path.suffix == ".parquet":
            return str(pq.read_table(path).to_pydict()) + str(pq.read_metadata(path).metadata)
        return path.read_bytes().decode("latin-1")

    paths = (path for path in root.rglob("*") if path.is_file())
    return [path for path in paths if any(needle in content(path) for needle in needles)]


@pytest.mark.parametrize("in_one_run", [False, True])
def test_nothing_but_its_id_is_left_of_a_deleted_document(root, in_one_run):
    link = {"target": "https://quokka.example/", "anchor": "wombat"}
    secret = {"id": "p", "title": "Zzyzx", "text": "aaaardvark " * 20, "links": [link, "sun"]}
    small = {f"{kind}.dimensions": 4 for kind in ("svd", "word2vec", "glove")}
    settings = small | {"spark.task_memory": "256KB", "duplicates.near": True}
    filler = [{"id": f"f{n}", "text": f"filler{n} " * 300} for n in range(40)]
    files = {"a.jsonl": [*demo_records(), *filler, secret]}
    root.build(files, "all", settings=settings | {"graph.outside_targets": True})
    needles = ("aaaardvark", "zzyzx", "Zzyzx", "quokka", "wombat")
    assert root.open().status()["segments"] > 4
    assert all(files_with(root.path, needle) for needle in needles)

    root.refresh(delete="p", compact=in_one_run)
    root.refresh(compact=True)
    corpusmill.gc(root.path, keep=1)
    assert files_with(root.path, *needles) == []
    assert corpusmill.verify(root.path)["problems"] == []


def test_reading_its_file_again_does_not_undo_an_erasure(root):
    files = {"a.jsonl": [*demo_records(), {"id": "p", "text": "quokka"}]}
    root.build(files, "idf")
    root.refresh(delete="p", compact=True)
    root.refresh(files)
    corpusmill.gc(root.path, keep=1)
    assert files_with(root.path, "quokka") == []


def test_a_deletion_names_the_stages_that_it_has_not_reached(root, caplog):
    root.build({"a.jsonl": PEOPLE}, "idf,ngrams")
    root.refresh(delete="bob", stages="idf")
    assert "still hold what was deleted or blocked: vocabulary, ngrams" in caplog.text


@pytest.mark.parametrize(
    "place", ["copy", "link to root", "link to tables", "link to a file", "archive"]
)
def test_no_root_is_read_as_input(root, small_root, place):
    root.write({"a.jsonl": PEOPLE})
    if place == "copy":
        shutil.copytree(small_root, root.input / "old")
        write_files(root.input / "old", {"report.html": "<p>A report"})
    elif place == "archive":
        with tarfile.open(root.input / "backup.tar", "w") as archive:
            archive.add(small_root, "old")
    else:
        file = next(small_root.glob("tables/documents/*/*.parquet"))
        targets = {"link to root": small_root, "link to tables": small_root / "tables"}
        os.symlink(targets.get(place, file), root.input / "there.parquet")
    assert root.build()["records"]["rejected"] == 0
    assert root.texts().keys() == {"ann", "bob", "cy"}


def test_a_root_among_its_own_inputs_is_passed_over_by_any_path(root):
    root.write({"a.jsonl": PEOPLE})
    os.symlink(root.input, root.folder / "link")
    corpusmill.build(root.input, root.input / "r", stages="ingest")
    assert not corpusmill.refresh(root.folder / "link" / "r")["published"]
    result = corpusmill.refresh(root.input / "r", root.folder / "link" / "**" / "*.*")
    assert (result["documents"], result["records"]["read"]) == (3, 6)


@pytest.mark.parametrize("part", ["", "tables/documents", "**/*.parquet", "corpusmill.json"])
def test_naming_a_root_as_input_is_refused(root, small_root, part):
    with pytest.raises(corpusmill.InputError, match="never input"):
        corpusmill.build(small_root / part, root.path)


def test_files_of_ones_own_are_input_whatever_lies_beside_them(root):
    root.build({"a.jsonl": PEOPLE, "corpusmill.json": '[{"id": "mine", "text": "no marker"}]'})
    write_files(root.path, {"incoming/b.txt": "beside the tables"})
    assert root.refresh(inputs=root.path / "incoming")["documents"] == 5
