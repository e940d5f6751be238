"""The formats of documents that corpusmill reads. Files of links are in `edges`."""

from collections.abc import Iterator
from functools import partial

from corpusmill.corpus.document import Record, Rejected
from corpusmill.ingest.files.archives import tar_members, zip_members
from corpusmill.ingest.files.members import read_archive
from corpusmill.ingest.formats.delimited import read_csv, read_tsv
from corpusmill.ingest.formats.format import Format, formats
from corpusmill.ingest.formats.json_records import read_json, read_jsonl
from corpusmill.ingest.formats.mediawiki import read_mediawiki
from corpusmill.ingest.formats.reading import Reading
from corpusmill.ingest.formats.records import records_in
from corpusmill.ingest.formats.smart import read_smart
from corpusmill.ingest.formats.table_records import read_arrow, read_parquet
from corpusmill.ingest.formats.text import read_text, read_text_lines
from corpusmill.ingest.formats.trec import read_trec
from corpusmill.ingest.web.html import read_html
from corpusmill.ingest.web.warc import read_warc


def _read_member(member: Reading) -> Iterator[Record]:
    """Read a file in an archive, and add its name and position to the reason of each reject."""
    file = member.split.file
    for record in records_in(member):
        if isinstance(record, Rejected):
            unit = formats()[file.format].unit
            record.reason = f"{file.name} {unit} {record.position}: {record.reason}"
        yield record


_read_tar = partial(read_archive, tar_members, _read_member)
_read_zip = partial(read_archive, zip_members, _read_member)

FORMATS = (
    Format("jsonl", read_jsonl, ("jsonl", "ndjson"), cut_at="lines"),
    Format("json", read_json, unit="record"),
    Format("parquet", read_parquet, ("parquet", "pq"), unit="row", cut_at="bytes"),
    Format("arrow", read_arrow, ("arrow", "arrows", "feather"), unit="row"),
    Format("csv", read_csv, ("csv",)),
    Format("tsv", read_tsv, ("tsv", "tab")),
    Format("text", read_text, ("txt", "text", "md", "rst"), one_document=True),
    Format("lines", read_text_lines, cut_at="lines"),
    Format("html", read_html, ("html", "htm", "xhtml", "shtml"), one_document=True),
    Format("warc", read_warc, ("warc", "wet", "wat", "arc"), unit="record"),
    Format("trec", read_trec, ("trec", "trecweb", "trectext", "sgml", "sgm")),
    Format("smart", read_smart),
    Format("mediawiki", read_mediawiki, unit="page"),
    Format("tar", _read_tar, ("tar", "tgz", "tbz2", "txz"), unit="record"),
    Format("zip", _read_zip, ("zip", "wacz"), unit="record"),
)
