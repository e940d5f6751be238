"""What keeps a run from publishing although every task succeeded."""

from corpusmill.corpus.tables import REJECTS
from corpusmill.errors import InputError, RejectsError
from corpusmill.sources.settings import InputSettings
from corpusmill.store.manifest import Manifest
from corpusmill.store.reader import Tables
from corpusmill.store.storage import Storage


def check_ingest(storage: Storage, ingest: Manifest, settings: InputSettings) -> None:
    stats = ingest.output.stats
    records, links = stats["records"], stats["links"]
    problems = []
    damaged = sum(stats["damaged_files"].values())
    if damaged > settings.max_damaged_files:
        problems.append(
            f"damaged files: {damaged:,}, more than input.max_damaged_files "
            f"({settings.max_damaged_files})"
        )
    totals = {"records": records["read"] - records["skipped"], "links": sum(links.values())}
    for what, total in totals.items():
        # The reject that marks a file's damage answers to the other limit.
        rejected = stats[what]["rejected"] - stats["damaged_files"][what]
        if rejected > settings.max_rejected * total:
            problems.append(
                f"{rejected:,} of {total:,} {what} were rejected, more than input.max_rejected "
                f"({settings.max_rejected:g})"
            )
    if problems:
        (first,) = Tables(storage, tuple(ingest.output.files))[REJECTS].slice(0, 1).to_pylist()
        raise RejectsError(
            f"{'; '.join(problems)}. Nothing was published.\n"
            f"The first is {first['file']} at {first['position']}: {first['reason']}\n"
            f"List them with: corpusmill rejects {storage.location} --last-run"
        )
    if not records["read"] and not links["kept"]:
        raise InputError("the input files hold no records and no links. Nothing was published.")
