"""A look at the first records, so that a wrong format or field is reported before Spark starts."""

from itertools import islice

from corpusmill.corpus.document import Rejected
from corpusmill.errors import InputError
from corpusmill.ingest.files.source_file import EDGE_FORMAT, SourceFile, Split
from corpusmill.ingest.formats.edges import edge_layout
from corpusmill.ingest.formats.format import formats
from corpusmill.ingest.formats.records import read_records
from corpusmill.ingest.settings import InputSettings, LinkSettings

_FILES = 20
_RECORDS = 1000


def probe(files: list[SourceFile], settings: InputSettings, links: LinkSettings) -> None:
    """Refuse input of which nothing seen is usable. Damage is left to the run, which lists it."""
    for file in [file for file in files if file.format == EDGE_FORMAT][:_FILES]:
        edge_layout(file, settings, links)
    first_problem = None
    for file in [file for file in files if file.format != EDGE_FORMAT][:_FILES]:
        for record in islice(read_records(Split(file), settings), _RECORDS):
            if not isinstance(record, Rejected):
                return
            if not record.damaged_file and not first_problem:
                unit = formats()[file.format].unit
                first_problem = f"{file.location} {unit} {record.position}: {record.reason}"
    if first_problem and len(files) <= _FILES:
        raise InputError(first_problem)
    if first_problem:
        raise InputError(f"nothing is readable in the first {_FILES} files. {first_problem}")
