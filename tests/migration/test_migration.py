"""Roots and models as a release wrote them. The files in `tests/formats` never change."""

import json
import os
import shutil
from importlib.util import find_spec
from itertools import count

import pytest
from pyarrow.fs import LocalFileSystem

import corpusmill
from corpusmill.store.leases import writing
from corpusmill.store.records import FORMAT
from corpusmill.store.storage import LocalStorage, storage_at
from tests.formats.answers import FORMATS, answers, find_inputs_by, rounded, unpack_crawl
from tests.pipeline.test_damage import flip
from tests.support.crawls import DAY_1, page, revisit
from tests.support.random_records import read_export
from tests.support.roots import jsonl, scores, stages_that, write_files
from tests.support.small_units import small_units

pytestmark = pytest.mark.usefixtures("libraries_of_format_1")


@pytest.fixture
def old_root(tmp_path):
    """Built from a, b, c and d; then refreshed with a new a and with d deleted."""
    return shutil.copytree(FORMATS / "1", tmp_path / "root")


@pytest.fixture
def crawl(tmp_path):
    return unpack_crawl(tmp_path)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_old_root_names_the_command_and_is_left_alone(old_root):
    before = contents(old_root)
    for ask in (corpusmill.open, corpusmill.verify, corpusmill.gc, corpusmill.rollback):
        with pytest.raises(corpusmill.InputError, match=f"Run: corpusmill migrate {old_root}"):
            ask(old_root)
    with pytest.raises(corpusmill.InputError, match="corpusmill migrate"):
        corpusmill.refresh(old_root, dry_run=True)
    with pytest.raises(corpusmill.InputError, match="unknown setting"):
        corpusmill.refresh(old_root, settings={"input.slip": 1})
    assert contents(old_root) == before


def test_it_answers(old_root):
    result = corpusmill.migrate(old_root)
    assert (result["from_format"], result["format"], result["damaged"]) == (1, FORMAT, [])
    corpus = corpusmill.open(old_root)
    assert corpusmill.verify(old_root)["problems"] == []
    assert corpus.status()["documents"] == 3
    assert [(hit["id"], hit["title"]) for hit in corpus.search("cats")] == [("a", "Cat")]
    assert (corpus.term("tea")["df"], corpus.term("quartz")["df"]) == (2, 0)
    assert corpus.ngram("green tea")["count"] == 2
    assert corpusmill.open_lm(old_root).next("green", 1)[0]["word"] == "tea"
    for kind in ("svd", "word2vec", "glove"):
        assert corpusmill.open_vectors(old_root, kind).similarity("tea", "Tea") == 1
    assert corpus.ppmi("green", "tea")["count"] == 2
    assert scores(corpus.ranks()) == pytest.approx(
        {"a": 0.25974, "b": 0.480519, "c": 0.25974}, 1e-5
    )
    assert corpusmill.open(old_root, snapshot=1).term("quartz")["df"] == 1

    before = contents(old_root)
    assert not corpusmill.migrate(old_root)["migrated"]
    assert contents(old_root) == before


def without_layout(answered):
    """Leaves out the tables that only serve queries and have changed, and their stages' sizes."""
    changed = ("ppmi_by_context", "directory", "posting_blocks", "unit_")
    answered["tables"] = {
        n: rows for n, rows in answered["tables"].items() if not n.startswith(changed)
    }
    for stage in ("index", "idf", "ppmi"):
        del answered["status"][-1][stage]["bytes"]
    return answered


def test_every_snapshot_answers_as_it_did_to_its_release(crawl, tmp_path):
    tables = contents(crawl / "tables")
    corpusmill.migrate(crawl)
    assert contents(crawl / "tables").items() >= tables.items()
    corpusmill.gc(crawl, keep=2)
    for snapshot, expected in json.loads((tmp_path / "answers.json").read_text()).items():
        for document in expected["sql documents"]:
            document["language_score"] = None
        found = answers(crawl, int(snapshot), tmp_path / snapshot)
        assert rounded(without_layout(found)) == rounded(without_layout(expected))
        assert corpusmill.verify(crawl, snapshot=int(snapshot))["problems"] == []


def test_a_refresh_migrates_first(in_process, old_root, tmp_path):
    day = write_files(
        tmp_path / "day", {"e.jsonl": jsonl([{"id": "e", "text": "More green tea."}])}
    )
    result = corpusmill.refresh(old_root, day)
    assert result["changes"] == {"added": 1, "replaced": 0, "deleted": 0, "unchanged": 3}
    corpus = corpusmill.open(old_root)
    assert (corpus.term("tea")["df"], corpus.ngram("green tea")["count"]) == (3, 3)


def test_old_segments_are_not_inverted_or_merged_again(in_process, crawl, tmp_path):
    with small_units():
        corpusmill.migrate(crawl)
        before = corpusmill.open(crawl).tables()
        corpusmill.refresh(crawl, write_files(tmp_path / "day", {"e.txt": "tea"}), stages="idf")
    after = corpusmill.open(crawl).tables()
    for table in ("postings", "unit_postings"):
        assert {*before[table]["files"]} & {*after[table]["files"]}


def test_a_damaged_index_gets_no_units_and_says_so(crawl):
    for file in crawl.glob("tables/positions/*/*"):
        flip(file)
    assert corpusmill.migrate(crawl)["damaged"]
    with pytest.raises(corpusmill.CorpusmillError, match=r"no search units.*--replace"):
        corpusmill.open(crawl).search("whales")


def test_a_migrated_root_ranks_with_web_and_names_what_would_help(in_process, crawl, log, caplog):
    corpusmill.migrate(crawl)
    corpus = corpusmill.open(crawl)
    assert corpus.search("sun", prior="pagerank") == corpusmill.open(
        crawl, settings={"search.prior_weight": "default"}
    ).search("sun", prior="pagerank")

    def fields():
        hits = corpusmill.open(crawl).search("sun moon tea", None, model="web", explain=True)
        return {field for h in hits for part in h["explanation"] for field in part.get("tf", ())}

    assert fields() == {"body", "title"} and "--stages anchors" in caplog.text
    assert stages_that("built", corpusmill.build(out=crawl, stages="anchors")) == ["anchors"]
    assert "anchor" in fields()


def test_a_migrated_root_keeps_its_work_and_how_it_took_ids(in_process, crawl, tmp_path):
    assert stages_that("built", corpusmill.refresh(crawl, stages="idf,pagerank")) == []
    assert corpusmill.open(crawl).status()["settings"]["input.same_id"] == "later"

    twins = jsonl([{"id": "new", "text": text} for text in ("one", "two")])
    day = write_files(tmp_path / "day", {"e.jsonl": twins})
    stages = "all,embed" if find_spec("onnxruntime") else "all"
    settings = {"embed.model": tmp_path / "encoder"}
    result = corpusmill.refresh(crawl, day, stages=stages, settings=settings, compact=True)
    assert result["changes"] == {"added": 1, "replaced": 0, "deleted": 0, "unchanged": 53}
    if "embed" in stages:
        assert result["stages"]["embed"]["embedding"]["embedded"] == 2
    assert corpusmill.verify(crawl)["problems"] == []
    assert corpusmill.open(crawl).match("quokka OR (second AND two)") == ["twice"]


def test_host_ranks_stay_until_weights_are_asked_for(in_process, crawl):
    def ranks():
        corpus = corpusmill.open(crawl)
        return [corpus.table(f"{level}_pagerank") for level in ("host", "domain")]

    corpusmill.migrate(crawl)
    released = ranks()
    assert stages_that("built", corpusmill.refresh(crawl, stages="domains")) == []
    assert ranks() == released
    result = corpusmill.refresh(crawl, stages="domains", settings={"hosts.weights": True})
    assert stages_that("built", result) == ["hosts", "domains"]
    assert corpusmill.open(crawl).table("host_weighted_edges").num_rows > 0
    corpusmill.refresh(crawl, stages="domains", settings={"hosts.weights": "default"})
    assert ranks() == released


def test_an_id_that_the_release_deleted_stays_deleted_under_other_settings(in_process, tmp_path):
    """The shard is written here, and found in place of the one that the root remembers."""
    root = unpack_crawl(tmp_path)
    corpusmill.migrate(root)
    (shard,) = [
        f for f in corpusmill.open(root).table("sources")["file"].to_pylist() if "shard" in f
    ]
    records = [
        {"id": "twice", "text": "The first of two."},
        {"id": "twice", "text": "The second of two."},
        {"id": "private", "text": "A quokka lives here."},
    ]
    here = write_files(tmp_path, {"shard.jsonl": jsonl(records)}) / "shard.jsonl"
    with pytest.MonkeyPatch.context() as patch:
        find_inputs_by(patch, _located(shard, here))
        settings = {"input.title_field": "text"}
        corpusmill.refresh(root, shard, stages="ingest", settings=settings)
    titles = corpusmill.open(root).sql("SELECT id, title FROM documents WHERE file LIKE '%shard%'")
    assert titles.to_pylist() == [{"id": "twice", "title": "The second of two."}]


@pytest.fixture
def nights(tmp_path, monkeypatch):
    """The release skipped the revisit that ends a bad night, and deleted the id with `%7Ebob`."""
    root = unpack_crawl(tmp_path, "1-nights")
    corpusmill.migrate(root)
    (archive,) = corpusmill.open(root).table("sources")["file"].to_pylist()
    find_inputs_by(monkeypatch, _located(archive, tmp_path / "input/nights.warc"))
    return root, archive


def texts_by_id(root):
    rows = corpusmill.open(root).sql("SELECT id, text FROM documents").to_pylist()
    return {row["id"]: row["text"] for row in rows}


def test_web_archives_are_read_again_when_asked(in_process, nights):
    root, archive = nights
    corpusmill.refresh(root, archive, reread=True)
    assert texts_by_id(root) == {
        "https://a.example/": "The ferry leaves at noon.",
        "https://a.example/~ann": "A wombat.",
    }


@pytest.mark.parametrize("reference", [{"body": "as before"}, {"record_of": ("x", DAY_1)}])
def test_a_revisit_finds_a_page_that_the_release_stored(in_process, tmp_path, reference):
    """No file of the release is read again, though it stored no digest or record id."""
    root = unpack_crawl(tmp_path)
    corpusmill.migrate(root)
    before = texts_by_id(root)
    url = min(id for id in before if id.startswith("https://"))
    write_files(tmp_path, {"bad.warc": page(url, "Down.", date="2030-01-01T00:00:00Z")})
    corpusmill.refresh(root, tmp_path / "bad.warc", stages="ingest")
    assert texts_by_id(root) == before | {url: "Down."}
    write_files(tmp_path, {"good.warc": revisit(url, "2030-01-02T00:00:00Z", **reference)})
    corpusmill.refresh(root, tmp_path / "good.warc", stages="ingest")
    assert texts_by_id(root) == before


def test_migrating_marks_no_file_to_be_read_again(nights):
    assert not any(corpusmill.open(nights[0]).table("sources")["drift"].to_pylist())


def test_an_old_root_keeps_its_analysis_until_it_is_moved(in_process, old_root, tmp_path):
    german = "Die Kinder spielen jeden Nachmittag in den alten Häusern der Stadt."
    records = [{"id": "de", "text": german}, {"id": "zh", "text": "北京大学 don’t"}]
    corpusmill.refresh(old_root, write_files(tmp_path / "day", {"e.jsonl": jsonl(records)}))

    def found():
        corpus = corpusmill.open(old_root)
        counts = [corpus.ngram(word)["count"] for word in ("京", "don't")]
        return corpus.match("Haus"), corpus.match("hausern"), corpus.match("北京"), counts

    assert found() == ([], [], ["zh"], [1, 0])
    changed = ["text.tokenizer", "index.stemmer", "index.stopwords", "index.fold_accents"]
    corpusmill.refresh(old_root, reread=True, settings=dict.fromkeys(changed, "default"))
    assert found() == (["de"], ["de"], ["zh"], [0, 1])
    assert corpusmill.open(old_root).match("cats") == ["a"]  # its file is gone


def _located(location, path):
    return lambda at, _: (LocalFileSystem(), str(path if at == location else path.parent / "none"))


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_a_migration_may_be_killed_after_any_write(crawl, tmp_path):
    latest = (crawl / "snapshots/00000002.json").read_bytes()
    others = {p.relative_to(crawl): c for p, c in contents(crawl).items() if p.parent != crawl}
    for writes in count():
        root, left = shutil.copytree(crawl, tmp_path / str(writes)), iter(range(writes))

        def dying(action, left=left):
            def run(*arguments, **options):
                if next(left, None) is None:
                    raise Killed
                return action(*arguments, **options)

            return run

        try:
            with pytest.MonkeyPatch.context() as patch:
                for owner, name in ((LocalStorage, "write"), (os, "link"), (os, "replace")):
                    patch.setattr(owner, name, dying(getattr(owner, name)))
                corpusmill.migrate(root)
            break
        except Killed:
            assert (root / "snapshots/00000002.json").read_bytes() == latest
            kept = (name for name in others if name.parts[0] != "snapshots")
            assert all((root / name).read_bytes() == others[name] for name in kept)
        assert corpusmill.migrate(root)["migrated"]
        assert all(corpusmill.verify(root, snapshot=number)["ok"] for number in (1, 2))
        shutil.rmtree(root)
    assert writes > 15


def test_damage_is_named_and_gets_no_new_checksum(crawl):
    file = max(crawl.glob("tables/documents/*/*.parquet"), key=lambda path: path.stat().st_size)
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    assert corpusmill.migrate(crawl)["damaged"] == [str(file.relative_to(crawl))]
    with pytest.raises(corpusmill.CorpusmillError, match=f"{file}: it is damaged"):
        corpusmill.open(crawl).table("documents")
    assert corpusmill.open(crawl).term("whales")["df"] > 0


def test_a_migration_waits_for_writers(old_root, monkeypatch):
    monkeypatch.setattr("corpusmill.store.leases._WAIT_SECONDS", 0)
    with writing(storage_at(str(old_root))), pytest.raises(corpusmill.ConflictError):
        corpusmill.migrate(old_root)
    assert corpusmill.migrate(old_root)["migrated"]


@pytest.mark.usefixtures("small_files")
def test_the_work_of_a_first_run_that_failed_is_migrated_too(in_process, crawl, tmp_path):
    shutil.rmtree(crawl / "snapshots")
    day = write_files(tmp_path / "day", {"a.txt": "tea"})
    corpusmill.build(day, crawl, stages="ingest")
    assert len(list(crawl.glob("checksums/*"))) > 4


def test_old_snapshots_do_not_become_young(old_root):
    corpusmill.migrate(old_root)
    assert corpusmill.gc(old_root, keep=1, keep_days=0.001)["snapshots"] == [1]


def test_folders_of_models_answer(tmp_path):
    folder = shutil.copytree(FORMATS / "1-models", tmp_path / "models")
    opening = {"lm": corpusmill.open_lm, "vectors": corpusmill.open_vectors}
    for model in folder.iterdir():
        with pytest.raises(corpusmill.InputError, match=f"corpusmill migrate {model}"):
            opening.get(model.name, corpusmill.open_model)(model)
        assert corpusmill.migrate(model)["migrated"]
    assert corpusmill.open_model(folder / "classifier").predict("Cats")["label"] == "pet"
    (span,) = corpusmill.open_model(folder / "tagger").predict("in Oslo")["spans"]
    assert span == {"text": "Oslo", "type": "loc", "start": 3, "end": 7}
    assert corpusmill.open_vectors(folder / "vectors").similarity("tea", "coffee") == 0.6
    assert corpusmill.open_lm(folder / "lm").sentence("tea")["log10_prob"] == pytest.approx(-0.75)


def test_any_other_folder_is_refused(tmp_path):
    with pytest.raises(corpusmill.InputError, match="neither a corpusmill root nor a model"):
        corpusmill.migrate(tmp_path)


def test_string_columns_stay_until_typed_ones_are_asked_for(in_process, tmp_path):
    root = unpack_crawl(tmp_path, "1-fields")
    corpusmill.migrate(root)
    strings = [
        {"id": "a", "year": "1999", "field_language": "tlh", "meta_tags": '["x", "1.50"]'},
        {"id": "b", "year": None, "field_language": None, "meta_tags": None},
    ]

    def fields():
        rows = corpusmill.open(root).view("documents").sort_by("id")
        first = rows.column_names.index("position") + 1
        return rows.select(["id", *rows.column_names[first:]]).to_pylist()

    assert fields() == strings
    day = write_files(
        tmp_path / "day", {"c.jsonl": '{"id": "c", "text": "", "year": 2001, "n": 1}'}
    )
    corpusmill.refresh(root, day, compact=True)
    assert fields() == [*strings, strings[1] | {"id": "c", "year": "2001"}]
    corpusmill.open(root).export("documents", tmp_path / "out", format="jsonl")
    assert read_export(tmp_path / "out")["a"]["language"] == "tlh"

    typed = {"input.typed": True, "input.columns": "*"}
    corpusmill.refresh(root, settings=typed, prune=True, allow_shrink=True)
    assert fields()[-1].items() >= {"id": "c", "year": 2001, "n": 1}.items()


def test_languages_stay_as_stored_until_their_records_are_read_again(in_process, tmp_path):
    """The release took Lao for Chinese, kept only that, and stored a field `language_score`."""
    root = unpack_crawl(tmp_path, "1-languages")
    corpusmill.migrate(root)

    def languages():
        rows = corpusmill.open(root).view("documents").to_pylist()
        names = ("language", "language_score", "field_language_score")
        return {row["id"]: tuple(row[name] for name in names) for row in rows}

    stored = {"lao": ("zh", None, "0.25"), "short": (None, None, "0.5")}
    assert languages() == stored
    assert stages_that("built", corpusmill.refresh(root)) == []
    record = {"id": "new", "text": "milk", "language_score": 1}
    day = write_files(tmp_path / "day", {"b.jsonl": jsonl([record])})
    corpusmill.refresh(root, day, compact=True)
    assert languages() == stored | {"new": ("unknown", 0, "1")}

    (lao,) = (
        corpusmill.open(root).sql("SELECT id, text FROM documents WHERE id = 'lao'").to_pylist()
    )
    write_files(day, {"c.jsonl": jsonl([lao])})
    corpusmill.refresh(root, settings={"input.languages": []})
    assert languages()["lao"][0] == "lo"
