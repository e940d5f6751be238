"""Masking e-mail and IP addresses in an export."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.sql.addresses import mask_addresses
from tests.support.roots import read_jsonl


def masked(text):
    return mask_addresses(pa.table({"text": [text]}))["text"][0].as_py()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to Ann.O'Neil+tea@mail.a-b.co.uk.", "Write to email@example.com."),
        ("<mailto:jürgen@müller.de>, 'b@c.org'", "<mailto:email@example.com>, 'email@example.com'"),
        ("请联系bob@a.cn谢谢", "请联系email@example.com谢谢"),
        ("From 81.2.69.160:8080, and 10.0.0.1.", "From 192.0.2.1:8080, and 192.0.2.1."),
        ("[2A02:ff0::1]:80 fe80::1ff:fe23:4567:890a", "[2001:db8::1]:80 2001:db8::1"),
        ("2001:4860:4860:0:0:0:0:8888", "2001:db8::1"),
        ("::ffff:10.1.2.3 host_10.1.2.3_a", "::ffff:192.0.2.1 host_192.0.2.1_a"),
        ("ann%40home@a.org", "email@example.com"),
        ("192.168.001.010 mailto:ann%40a.org", "192.0.2.1 mailto:email@example.com"),
    ],
)
def test_addresses_are_replaced(text, expected):
    assert masked(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "@tea a@b logo@2x.png",
        "v1.2.3.4 1.2.3.4.5 300.1.1.1",
        "std::vector x[1::2]",
        "2024:12:31 10:30:00",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert masked(text) == text


def test_a_long_word_takes_no_quadratic_time():
    text = "a." * 500_000 + " @" + "b." * 500_000
    assert masked(text) == text


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_an_export_masks_every_field_but_the_id(root, tmp_path, format):
    address = "ann@a.org"
    record = {"id": address, "title": address, "text": f"Ask {address}", "score": 1}
    record |= {"to": [address], "meta": {"by": address}, "mixed": f"a\n{address}"}
    root.build({"a.jsonl": [record, {"id": "b", "text": "None", "mixed": 3}]})
    root.open().export("documents", tmp_path / "out", format=format, mask_addresses=True)
    (file,) = (tmp_path / "out").glob(f"*.{format}")
    row, _ = pq.read_table(file).to_pylist() if format == "parquet" else read_jsonl(file)
    assert row.pop("id") == address and address not in str(row)
    assert str(row).count("email@example.com") == 5 and row["score"] == 1


@pytest.mark.parametrize("format", ["parquet", "jsonl"])
def test_keys_are_masked_and_lose_no_value(root, tmp_path, format):
    root.build({"a.jsonl": [{"id": "a", "text": "Tea", "to": {"ann@a.org": 17, "bo@b.org": 19}}]})
    root.open().export("documents", tmp_path / "out", format=format, mask_addresses=True)
    (file,) = (tmp_path / "out").glob(f"*.{format}")
    (row,) = pq.read_table(file).to_pylist() if format == "parquet" else read_jsonl(file)
    assert (row["to"] if format == "jsonl" else json.loads(row["to"])) == {
        "email@example.com": 17,
        "email@example.com (2)": 19,
    }
