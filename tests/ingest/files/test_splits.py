import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.ingest.files.lines import count_lines
from corpusmill.ingest.files.listing import list_sources
from corpusmill.ingest.files.source_file import Split
from corpusmill.ingest.files.splits import needs_line_count, numbered, split_file
from corpusmill.ingest.formats.records import read_records
from corpusmill.ingest.settings import InputSettings

SETTINGS = InputSettings(max_record_size="1KB")


def in_splits(path, format, segment_bytes):
    """How many splits there are, their records, and those of the whole file."""
    (file,) = list_sources([path], [], format).files
    splits = split_file(file, segment_bytes, SETTINGS)
    counts = {split: count_lines(SETTINGS, split) for split in filter(needs_line_count, splits)}
    parts = [r for split in numbered(splits, counts) for r in read_records(split, SETTINGS)]
    return len(splits), parts, list(read_records(Split(file), SETTINGS))


@pytest.mark.parametrize("format", ["jsonl", "lines"])
@pytest.mark.parametrize("segment_bytes", [100, 5000])
def test_lines_keep_their_numbers(write, rng, format, segment_bytes):
    kinds = ['{"text": "café"}\n', '{"text": "tea"}\r\n', "\n", "broken\r", "long " * 300 + "\n"]
    content = "\ufeff" + "".join(rng.choice(kinds, 300, p=[0.4, 0.3, 0.15, 0.1, 0.05])) + "last"
    count, parts, whole = in_splits(write("a", content), format, segment_bytes)
    assert count > 2
    assert parts == whole
    assert whole[-1].position == len(content.splitlines())


def test_parquet_rows_keep_their_numbers(write):
    buffer, texts = io.BytesIO(), [f"row {n}" for n in range(1000)]
    pq.write_table(pa.table({"text": texts}), buffer, row_group_size=70)
    count, parts, whole = in_splits(write("a.parquet", buffer.getvalue()), None, 2000)
    assert count > 2
    assert parts == whole
    assert [(record.position, record.text) for record in whole] == list(enumerate(texts, 1))


def test_compressed_file_is_not_cut_whatever_its_name(write):
    count, parts, _ = in_splits(write("a.jsonl", gzip.compress(b'{"text": "a"}\n' * 99)), None, 10)
    assert (count, len(parts)) == (1, 99)


def test_utf16_is_not_cut(write):
    text = '{"text": "café"}\n' * 99
    count, parts, _ = in_splits(write("a.jsonl", text.encode("utf-16")), None, 100)
    assert count == 1
    assert parts == in_splits(write("a.jsonl", text), None, 100)[1]
