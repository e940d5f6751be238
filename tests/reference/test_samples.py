"""Public samples of each format build, with as many pages as an independent reader finds."""

import bz2
import re
import tarfile
from xml.etree import ElementTree

import pytest
from warcio.archiveiterator import ArchiveIterator

import corpusmill

NOINDEX = re.compile(rb"(?i)<meta[^>]*robots[^>]*noindex")
TEXT_TYPES = ("text/html", "application/xhtml+xml", "text/plain")


def in_warc(path):
    records = pages = 0
    with path.open("rb") as stream:
        for record in ArchiveIterator(stream):
            records += 1
            if record.rec_type == "response" and (http := record.http_headers):
                is_text = http.get_header("Content-Type", "").startswith(TEXT_TYPES)
                is_wanted = not NOINDEX.search(record.content_stream().read())
                pages += http.get_statuscode() == "200" and is_text and is_wanted
            pages += record.rec_type == "conversion"
    return records, pages


def in_dump(path):
    pages = ElementTree.fromstring(bz2.decompress(path.read_bytes())).findall("{*}page")
    articles = [p for p in pages if p.findtext("{*}ns") == "0" and p.find("{*}redirect") is None]
    return len(pages), len(articles)


def in_tar(path):
    with tarfile.open(path) as archive:
        names = [member.name for member in archive if member.isfile()]
    return len(names), sum(name.endswith(".html") for name in names)


def lines_starting(start):
    def count(path):
        lines = path.read_text(encoding="utf-8").lower().splitlines()
        return (sum(line.lstrip().startswith(start) for line in lines),) * 2

    return count


SAMPLES = {
    "warc/20130729-heritrix-original.warc.gz": in_warc,
    "warc/20130729-heritrix-revisit-with-http-headers.warc.gz": in_warc,
    "warc/example-iana.org-chunked.warc": in_warc,
    "warc/example.warc": in_warc,
    "warc/iana.warc.gz": in_warc,
    "warc/warcfile.warc.gz": in_warc,
    "warc/whirlwind.warc.gz": in_warc,
    "warc/whirlwind.warc.wat.gz": in_warc,
    "warc/whirlwind.warc.wet.gz": in_warc,
    "mediawiki/bgwiki-sample.xml.bz2": in_dump,
    "mediawiki/enwiki-sample.xml.bz2": in_dump,
    "cacm/cacm.tar.gz": in_tar,
    "cranfield/cran.all.1400": lines_starting(".i "),
    "cranfield/cran.all.1400.xml": lines_starting("<doc>"),
}


def ingested(path, root, spark):
    corpusmill.build(path, root, stages="ingest", spark=spark)
    counts = corpusmill.open(root).status()["records"]
    assert counts["read"] == sum(counts[name] for name in counts if name != "read")
    return counts


@pytest.mark.parametrize("name", SAMPLES)
def test_counts_equal_those_of_another_reader(spark, data, tmp_path, name):
    counts = ingested(data / name, tmp_path, spark)
    assert counts["rejected"] == 0
    assert (counts["read"], counts["kept"] + counts["duplicate"]) == SAMPLES[name](data / name)


@pytest.mark.parametrize(("folder", "kept"), [("cacm", 3204), ("cranfield", 1400)])
def test_collection_builds_from_its_folder(spark, data, tmp_path, folder, kept):
    assert ingested(data / folder, tmp_path, spark)["kept"] == kept


def test_every_archive_and_dump_is_covered(data):
    there = [*data.glob("warc/*"), *data.glob("mediawiki/*")]
    assert {str(path.relative_to(data)) for path in there} <= set(SAMPLES)
