"""Folders that Delta, Spark and Hugging Face's `datasets` write."""

import json
import shutil
import struct
import sys
import zlib
from datetime import UTC, date, datetime
from operator import itemgetter

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.feather
import pytest
from deltalake import DeltaTable, write_deltalake

import corpusmill
from corpusmill.ingest import split_reader
from tests.support.roots import INDEX_TABLES, Decoded, assert_same, write_files


def rows(*numbers, **more):
    days = [date(2024, 1, 1 + number // 10) for number in numbers]
    columns = {"id": list(map(str, numbers)), "text": [f"tea w{n}" for n in numbers], "day": days}
    return pa.table(columns | {name: [value] * len(numbers) for name, value in more.items()})


def documents(root, *names):
    return corpusmill.open(root).view("documents").select(names).sort_by("id").to_pylist()


def test_a_refresh_follows_a_delta_table(root, monkeypatch):
    def paths():
        return set(DeltaTable(root.input).file_uris())

    write_deltalake(root.input, rows(*range(40)), partition_by=["day"])
    root.build(stages="idf")
    read, records_in = [], split_reader.records_in
    monkeypatch.setattr(
        split_reader,
        "records_in",
        lambda reading: read.append(reading.split.file.location) or records_in(reading),
    )
    steps = [
        lambda: write_deltalake(root.input, rows(40, 70, n=1), mode="append", schema_mode="merge"),
        lambda: DeltaTable(root.input).update({"text": "'new milk'"}, predicate="id = '3'"),
        lambda: DeltaTable(root.input).delete("id = '11' OR day = '2024-01-03'"),
        lambda: write_deltalake(root.input, rows(41, n=2), mode="append"),
        lambda: DeltaTable(root.input).optimize.compact(),
    ]
    for number, (step, changed) in enumerate(zip(steps, [2, 1, 11, 1, 0], strict=True)):
        before = paths()
        step()
        read.clear()
        changes = root.refresh()["changes"]
        assert sorted(read) == sorted(paths() - before)
        assert changes["added"] + changes["replaced"] + changes["deleted"] == changed
        current = pa.table(DeltaTable(root.input).scan())
        assert documents(root.path, *current.column_names) == sorted(
            current.to_pylist(), key=itemgetter("id")
        )
        fresh = root.folder / f"fresh-{number}"
        corpusmill.build(current, fresh, stages="idf")
        assert_same(Decoded(root.open()), Decoded(corpusmill.open(fresh)), INDEX_TABLES)
    assert not root.refresh()["published"]


@pytest.mark.parametrize("given", ["", "table", "table/**/*.parquet", "table/place=*"])
def test_no_way_into_a_delta_table_gives_a_deleted_row(root, given):
    table, seen = root.input / "table", datetime(2024, 1, 2, 3, tzinfo=UTC)
    write_deltalake(table, rows(1, 2, place="a b/ü%", seen=seen), partition_by=["place", "seen"])
    DeltaTable(table).delete("id = '1'")
    corpusmill.build(root.input / given, root.path, stages="ingest")
    assert documents(root.path, "id", "place", "seen") == [
        {"id": "2", "place": "a b/ü%", "seen": seen}
    ]


def test_a_table_in_an_archive_is_refused(root):
    write_deltalake(root.input, rows(1))
    archive = shutil.make_archive(root.folder / "table", "gztar", root.input)
    with pytest.raises(corpusmill.InputError, match=r"a table of Delta.*Unpack"):
        corpusmill.build(archive, root.path)


def test_the_cache_of_the_hub_is_read_once(root):
    line = '{"text": "tea"}'
    root.build({"datasets--a--b/blobs/0f": line, "datasets--a--b/snapshots/1e/a.jsonl": line})
    assert len(root.texts()) == 1


def test_one_partition_of_a_delta_table(root):
    write_deltalake(root.input, rows(1, 2, 30), partition_by=["day"])
    DeltaTable(root.input).delete("id = '1'")
    corpusmill.build(root.input / "day=2024-01-01", root.path, stages="ingest")
    assert list(root.texts()) == ["2"]


def test_renamed_columns_of_a_delta_table(root):
    table = rows(1, source={"name": "cc", "spans": [{"at": 1}]})
    mapped = {"delta.columnMapping.mode": "name"}
    write_deltalake(root.input, table, partition_by=["day"], configuration=mapped)
    for given in ("", "*/*.parquet"):
        corpusmill.build(root.input / given, root.path, stages="ingest", replace=True)
        assert documents(root.path, *table.column_names) == table.to_pylist()


def test_a_deletion_vector(root):
    """The library writes none, so this adds one as the protocol has it: a roaring bitmap."""
    write_deltalake(
        root.input, rows(*range(6)), configuration={"delta.enableDeletionVectors": "true"}
    )
    root.build()
    log = root.input / "_delta_log"
    actions = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    (added,) = [action["add"] for action in actions if "add" in action]
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + struct.pack(
        "<IIHHIHH", 12346, 1, 0, 1, 16, 1, 4
    )
    content = (
        b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    )
    (root.input / "vector.bin").write_bytes(content)
    vector = {"storageType": "p", "pathOrInlineDv": (root.input / "vector.bin").as_uri()}
    vector |= {"offset": 1, "sizeInBytes": len(bitmap), "cardinality": 2}
    commit = [
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector}},
    ]
    (log / f"{1:020}.json").write_text("\n".join(map(json.dumps, commit)))
    assert root.refresh()["changes"] == {"added": 0, "replaced": 0, "deleted": 2, "unchanged": 4}
    assert sorted(root.texts()) == ["0", "2", "3", "5"]


def test_without_the_extra_the_refusal_names_it(root, monkeypatch):
    write_deltalake(root.input, rows(1))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(corpusmill.InputError, match=r"a Delta table.*corpusmill\[delta\]"):
        root.build()


@pytest.mark.parametrize("given", ["", "data", "data/*.parquet"])
@pytest.mark.parametrize(
    ("format", "mark"),
    [("Iceberg", "metadata/00001-ab.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")],
)
def test_other_tables_are_refused_by_name(root, format, mark, given):
    ds.write_dataset(rows(1), root.input / "data", format="parquet")
    root.write({mark: "{}"})
    with pytest.raises(corpusmill.InputError, match=f"{format} table.*DataFrame.*{format.lower()}"):
        corpusmill.build(root.input / given, root.path)


def test_hive_partition_values_are_fields(root):
    one = '{"id": "%s", "text": "tea"}'
    root.build(
        {
            "year=2024/zip=01234/place=a%2Fb/part-0.json": one % "a",
            "year=__HIVE_DEFAULT_PARTITION__/zip=7/place=c/part-0.csv": "id,text\nb,tea\n",
            "_temporary/0/year=1/part-0.json": one % "c",
            "year=2024/_committed_123": one % "d",
            "_spark_metadata/0": one % "e",
        }
    )
    assert documents(root.path, "id", "year", "zip", "place") == [
        {"id": "a", "year": 2024, "zip": "01234", "place": "a/b"},
        {"id": "b", "year": None, "zip": "7", "place": "c"},
    ]
    night = write_files(root.folder / "more" / "year=2025", {"part-0.json": one % "f"})
    root.refresh(inputs=night)
    assert documents(root.path, "id", "year")[-1] == {"id": "f", "year": 2025}


def test_the_name_of_a_folder_is_no_text(root):
    root.build({"content=news/a.csv": "id,body\na,tea\n"})
    assert documents(root.path, "id", "text", "content") == [
        {"id": "a", "text": "tea", "content": "news"}
    ]


def test_a_table_that_spark_has_written(root, spark):
    seen = datetime(9999, 1, 2, 3, tzinfo=UTC)
    given = [{"id": "a", "text": "tea", "year": 2024, "seen": seen, "at": [seen]}]
    spark.createDataFrame(given).write.partitionBy("year").parquet(str(root.input))
    root.build()
    assert documents(root.path, *given[0]) == given


@pytest.mark.slow
def test_a_saved_hugging_face_dataset(root):
    import datasets

    splits = {"train": rows(1, 2, tags=["x"]), "test": rows(3, tags=[""])}
    saved = datasets.DatasetDict({name: datasets.Dataset(some) for name, some in splits.items()})
    datasets.Dataset(rows(7, 8)).save_to_disk(root.input / "train", num_shards=2)  # left behind
    saved.save_to_disk(root.input)
    datasets.load_from_disk(root.input).map(lambda row: {"text": "cached"})
    assert list(root.input.glob("train/cache-*.arrow"))
    assert root.build({"README.md": "# A card"})["records"]["read"] == 3
    expected = pa.concat_tables(splits.values())
    assert documents(root.path, *expected.column_names) == expected.to_pylist()


def test_a_feather_file_and_a_cut_one(root):
    root.input.mkdir()
    pyarrow.feather.write_feather(rows(1), root.input / "a.feather")
    root.build()
    assert documents(root.path, "id", "text", "day") == rows(1).to_pylist()
    with pytest.raises(corpusmill.RejectsError, match="damaged"):
        root.refresh({"b.arrow": (root.input / "a.feather").read_bytes()[:-30]})
