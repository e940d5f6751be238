"""Beside the pages of a saved site lie files for browsers, crawlers and scripts."""

import re
from collections.abc import Iterable

from corpusmill.corpus.document import Record
from corpusmill.ingest.formats.fields import Textless

DATA_FORMATS = ("json", "jsonl", "csv", "tsv", "parquet")
SITE_NOTICE = re.compile(r"(^|/)(robots|humans|(app-)?ads|security|sitemap)\.txt$", re.IGNORECASE)
SAMPLE_RECORDS = 100


def holds_no_text(first_records: Iterable[Record]) -> bool:
    return all(isinstance(record, Textless) for record in first_records)
