"""No answer comes from damaged bytes, and `build --replace` mends them."""

import random
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import corpusmill
from corpusmill.pipeline.catalog import known_tables
from corpusmill.store.snapshot import load_snapshot
from corpusmill.store.storage import Storage, storage_at
from tests.formats.answers import questions, unpack_crawl
from tests.support.roots import demo_records, texts

pytestmark = pytest.mark.usefixtures("small_files")

PARTS = ("start", "anywhere", "anywhere", "footer", "end")


def flip(path, part="anywhere", draw=None):
    draw, content = draw or random.Random(1), bytearray(path.read_bytes())
    size = len(content)
    footer = int.from_bytes(content[-8:-4], "little") if path.suffix == ".parquet" else size // 2
    spans = {"start": (0, 40), "footer": (size - 8 - footer, size), "end": (size - 8, size)}
    low, high = spans.get(part, (0, size))
    content[draw.randrange(max(low, 0), min(high, size))] ^= 1 << draw.randrange(8)
    path.write_bytes(content)


def every_question(root):
    """Those of the commands, and one for every value of every table."""
    asked = questions(root, None, root.parent / "exports")
    for name in known_tables():
        asked[f"table {name}"] = lambda name=name: corpusmill.open(root).table(name)
    del asked["status"]  # it tells the time of a run
    return asked


def readers_and_answers(root, monkeypatch):
    """The questions that open each file, and the answer to each."""
    readers, found, opened = defaultdict(set), {}, Storage.open
    for name in every_question(root):
        view = root.with_name(f"{root.name}-{len(found)}")  # so that nothing comes from a cache
        view.symlink_to(root)

        def noted(storage, file, name=name):
            readers[file].add(name)
            return opened(storage, file)

        with monkeypatch.context() as patch:
            patch.setattr(Storage, "open", noted)
            found[name] = every_question(view)[name]()
    return readers, found


def compact(root):
    return corpusmill.refresh(root, compact=True, stages="all", settings={"glove.epochs": 1})


@pytest.mark.parametrize("flips", [10, pytest.param(500, marks=pytest.mark.long)])
@pytest.mark.slow
def test_a_flipped_bit_gives_the_right_answer_or_an_error(in_process, tmp_path, monkeypatch, flips):
    sound = unpack_crawl(tmp_path)
    corpusmill.migrate(sound)
    corpusmill.gc(sound, keep=1)
    compacted = shutil.copytree(sound, tmp_path / "compacted")
    assert compact(compacted)["published"]
    before, after = (readers_and_answers(root, monkeypatch) for root in (sound, compacted))

    kinds = defaultdict(list)
    for path in sorted(sound.rglob("*")):
        if path.is_file():
            name = path.relative_to(sound)
            kinds[name.parts[: 2 if name.parts[0] in ("tables", "stages") else 1]].append(name)
    draw, noticed = random.Random(flips), 0
    order = draw.sample(sorted(kinds), len(kinds))
    for number in range(flips):
        name = draw.choice(kinds[order[number % len(order)]])
        root = shutil.copytree(sound, tmp_path / f"flip-{number}")
        flip(root / name, draw.choice(PARTS), draw)
        asked = every_question(root)
        noticed += refusals(asked, before[0][str(name)], before[1], root / name)
        try:
            compact(root)
        except corpusmill.CorpusmillError as error:
            assert str(root / name) in str(error)
        else:
            some = {*after[0][str(name)], *(q for q in asked if q.startswith("table "))}
            refusals(asked, some, after[1], root / name)
        shutil.rmtree(root)
    assert noticed > flips / 2


def refusals(asked, names, expected, damaged):
    """Whether any of the questions failed. All others have given the right answer."""
    failed = False
    for name in sorted(names):
        try:
            assert asked[name]() == expected[name], (name, damaged)
        except corpusmill.CorpusmillError as error:
            assert str(damaged) in str(error) and "--replace" in str(error)
            assert error.exit_code == 1
            failed = True
    return failed


@pytest.fixture
def lived_in(root):
    """It has a deletion, and an update in a file whose name comes first."""
    root.build({"b.jsonl": demo_records()}, "idf,ngrams")
    root.refresh({"a.jsonl": [{"id": "tea", "text": "An update."}]}, delete="coffee")
    root.refresh({"b.jsonl": demo_records()})  # its file is now the newer, and its records are not
    return root


def file_of(root, table):
    return max(map(Path, root.open().tables()[table]["files"]), key=lambda p: p.stat().st_size)


@pytest.mark.parametrize(
    "table", ["documents", "live", "links", "duplicates", "tokens", "ngrams_2"]
)
def test_replace_mends_a_table_and_keeps_the_history(lived_in, table):
    expected = lived_in.texts(), lived_in.open().ngram("the sun")
    damaged = file_of(lived_in, table)
    flip(damaged)
    assert corpusmill.verify(lived_in.path)["problems"][0]["file"] == str(damaged)
    result = corpusmill.build(out=lived_in.path, replace=True)
    assert "ppmi" not in result["stages"]
    assert corpusmill.verify(lived_in.path)["problems"] == []
    assert (lived_in.texts(), lived_in.open().ngram("the sun")) == expected

    assert len(list(lived_in.path.glob(f"damaged/**/{damaged.name}"))) == 1
    corpusmill.gc(lived_in.path, keep=1)
    assert not list(lived_in.path.glob("damaged/*"))


@pytest.mark.parametrize(
    "pattern", ["checksums/*", "stages/idf/*", "parts/tokenize/*", "runs/*", "corpusmill.json"]
)
def test_replace_mends_other_files(lived_in, pattern):
    expected = lived_in.open().search("sun")
    for path in lived_in.path.glob(pattern):
        flip(path)
    corpusmill.build(out=lived_in.path, stages="idf", replace=True)
    assert corpusmill.verify(lived_in.path)["problems"] == []
    assert lived_in.open().search("sun") == expected
    assert lived_in.open().status()["documents"] == 47
    assert corpusmill.gc(lived_in.path, keep=1)["snapshots"]


@pytest.mark.parametrize(
    "pattern", ["tables/tombstones/*", "tables/sources/*", "stages/ingest/*", "snapshots/*3.json"]
)
def test_history_that_is_damaged_is_given_up_only_by_starting_over(lived_in, pattern):
    for path in lived_in.path.glob(pattern):
        flip(path)
    with pytest.raises(corpusmill.CorpusmillError, match=r"cannot be made again.*build INPUT"):
        corpusmill.build(out=lived_in.path, stages="idf", replace=True)
    lived_in.build(stages="idf", replace=True, settings={"input.same_id": "later"})
    assert corpusmill.verify(lived_in.path)["problems"] == []


def test_gc_names_the_way_past_an_older_snapshot_that_is_damaged(lived_in):
    (lived_in.path / load_snapshot(storage_at(str(lived_in.path)), 2).stages["idf"]).unlink()
    with pytest.raises(corpusmill.CorpusmillError, match=r"give up snapshot 2.* --keep 1 "):
        corpusmill.gc(lived_in.path, keep=2)
    assert corpusmill.gc(lived_in.path, keep=1, keep_days=0)["snapshots"] == [1, 2]


def test_a_replaced_version_stays_replaced_when_its_segment_is_lost(root):
    first = [{"id": "x", "text": "old"}, *texts(*"abcdefghi")]
    root.build({"a.jsonl": first})
    root.refresh({"b.jsonl": [{"id": "x", "text": "new"}]})
    root.refresh({"a.jsonl": [*first, {"id": "z", "text": "appended"}]})
    (segment,) = [
        r["segment"] for r in root.open().table("documents").to_pylist() if r["id"] == "z"
    ]
    shutil.rmtree(root.path / f"tables/documents/segment={segment}")
    corpusmill.build(out=root.path, stages="ingest", replace=True)
    assert root.texts()["x"] == "new"


def test_a_start_that_fails_does_not_bring_the_snapshot_before_back(lived_in):
    flip(lived_in.path / "snapshots/00000003.json")
    with pytest.raises(corpusmill.RejectsError):
        lived_in.build(replace=True)
    with pytest.raises(corpusmill.CorpusmillError, match=r"00000003\.json is damaged"):
        lived_in.open()
    assert lived_in.build(replace=True, settings={"input.same_id": "later"})["snapshot"] == 4
    assert corpusmill.gc(lived_in.path)["snapshots"] == []


def test_documents_that_no_input_has_are_not_given_up(lived_in):
    damaged = file_of(lived_in, "documents")
    flip(damaged)
    (lived_in.input / "b.jsonl").unlink()
    with pytest.raises(corpusmill.CorpusmillError, match=r"b\.jsonl did, which is gone"):
        corpusmill.build(out=lived_in.path, replace=True)
    assert damaged.exists()


def test_a_file_whose_block_list_is_lost_is_checked_whole(lived_in, caplog):
    corpusmill.build(out=lived_in.path, stages="ppmi", settings={"cooccurrence.min_count": 1})
    file = file_of(lived_in, "ppmi")
    copy = shutil.copytree(lived_in.path, lived_in.folder / "copy")
    shutil.rmtree(copy / "checksums")
    assert corpusmill.open(copy).table("ppmi") == lived_in.open().table("ppmi")
    assert "had to be checked whole" in caplog.text

    shutil.rmtree(lived_in.path / "checksums")
    flip(file)
    with pytest.raises(corpusmill.CorpusmillError, match="its checksum is wrong"):
        corpusmill.open(shutil.move(lived_in.path, lived_in.folder / "moved")).table("ppmi")
