"""Reading CIFF with the protobuf library, from a description of its messages made here."""

import gzip
import io
from itertools import accumulate

from google.protobuf import descriptor_pb2, message_factory, proto

_FIELDS = {
    "Header": "int32 version, int32 lists, int32 records, int32 terms, int32 documents, "
    "int64 tokens, double mean_length, string description",
    "Posting": "int32 gap, int32 tf",
    "List": "string term, int64 df, int64 cf, Posting postings",
    "Record": "int32 number, string id, int32 length",
}


def _classes():
    file = descriptor_pb2.FileDescriptorProto(name="ciff", syntax="proto3")
    for name, fields in _FIELDS.items():
        message = file.message_type.add(name=name)
        for number, (kind, field) in enumerate(map(str.split, fields.split(",")), 1):
            typed = {"type": f"TYPE_{kind.upper()}"}
            if kind in _FIELDS:
                typed = {"type_name": kind, "label": "LABEL_REPEATED"}
            message.field.add(name=field, number=number, **typed)
    return message_factory.GetMessages([file])


def read_ciff(content):
    """The header, each term's df, cf and tf by id, and each id's length."""
    source = io.BytesIO(gzip.decompress(content) if content[:2] == b"\x1f\x8b" else content)
    classes = _classes()

    def read(name, count):
        return [proto.parse_length_prefixed(classes[name], source) for _ in range(count)]

    (header,) = read("Header", 1)
    lists, records = read("List", header.lists), read("Record", header.records)
    assert not source.read()
    assert [record.number for record in records] == list(range(len(records)))
    terms = {}
    for each in lists:
        assert all(posting.gap > 0 for posting in each.postings[1:])
        numbers = accumulate(posting.gap for posting in each.postings)
        tf = {records[n].id: p.tf for n, p in zip(numbers, each.postings, strict=True)}
        terms[each.term] = each.df, each.cf, tf
    assert list(terms) == sorted(terms, key=str.encode) and len(terms) == len(lists)
    return header, terms, {record.id: record.length for record in records}
