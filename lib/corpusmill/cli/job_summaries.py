"""What a job that reads a corpus and writes a part of it has done with each record."""

from collections.abc import Iterator

from corpusmill.cli.printing import counts, harmless
from corpusmill.store.records import Json


def accounting(result: Json) -> Iterator[str]:
    """Each record that was read is in one count, and each kept one is written or dropped."""
    yield f"Records: {counts(result['records'])}."
    yield harmless("Wrote {kept:,} of {documents:,} documents to {output}.".format_map(result))
    for option, count in result["dropped"].items():
        yield f"Dropped by --{option.replace('_', '-')}: {count:,}."
