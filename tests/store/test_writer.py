import json
from dataclasses import asdict
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import xxhash

from corpusmill.errors import CorpusmillError
from corpusmill.store.manifest import content_fingerprint
from corpusmill.store.table import DataFile
from corpusmill.store.writer import TableWriter, write_table
from tests.store.words_table import ROWS, TABLE, columns_of


@pytest.mark.parametrize("batch", [1, 3, 4, 100])
def test_row_groups_are_full_however_rows_come(storage, batch):
    with TableWriter(storage, TABLE, "s") as writer:
        for start in range(0, len(ROWS), batch):
            writer.append(**columns_of(ROWS[start : start + batch]))
    parquet = pq.ParquetFile(Path(storage.location, writer.files[0].path))
    sizes = [parquet.metadata.row_group(at).num_rows for at in range(parquet.num_row_groups)]
    assert sizes == [4] * 6 + [2]
    assert parquet.read().to_pylist() == ROWS


def test_the_record_describes_the_file(storage):
    (file,) = write_table(storage, TABLE, "s", **columns_of(ROWS))
    content = storage.read(file.path)
    assert file.path.startswith("tables/words/segment=s/")
    assert (file.size_bytes, file.checksum) == (len(content), xxhash.xxh3_128_hexdigest(content))
    assert (file.rows, file.first, file.last) == (26, ("", 2**40), ("😀", 2**40 + 12))
    assert DataFile.from_json(json.loads(json.dumps(asdict(file)))) == file


def test_attempts_differ_in_name_and_not_in_content(storage):
    first, again, other = (
        write_table(storage, TABLE, "s", **columns_of(rows)) for rows in (ROWS, ROWS, ROWS[1:])
    )
    assert first[0].path != again[0].path
    assert content_fingerprint(first) == content_fingerprint(again) != content_fingerprint(other)


def test_no_rows_make_no_file(storage):
    assert write_table(storage, TABLE, "s", **columns_of([])) == []
    assert storage.names("tables") == []


def test_a_failed_attempt_lists_no_file(storage):
    with (
        pytest.raises(CorpusmillError, match="lack number"),
        TableWriter(storage, TABLE, "s") as writer,
    ):
        writer.append(**columns_of(ROWS))
        writer.append(word=["the other columns are missing"])
    assert writer.files == []
