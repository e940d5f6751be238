"""Checks that keep a run from publishing although every task succeeded."""

from collections.abc import Mapping

from corpusmill.corpus.kept import document_counts
from corpusmill.corpus.tables import REJECTS
from corpusmill.errors import RejectsError
from corpusmill.ingest.root_status import new_rejects
from corpusmill.ingest.settings import InputSettings, RefreshSettings
from corpusmill.ingest.statistics import UNRESOLVED
from corpusmill.store.manifest import Manifest
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables

_COLLISIONS = (
    "Records that share their id with other content: {:,}. With input.same_id=reject they are "
    "rejects. Set input.same_id=keep to make each a document, input.same_id=later if the later is "
    "the new version, or input.id_field to a field that tells them apart.\n"
)


def check_rejects(storage: Storage, settings: InputSettings, ingest: Manifest) -> None:
    stats = ingest.output.stats
    problems = []
    damaged = sum(counts["damaged"] for counts in stats["read_now"].values())
    if damaged > settings.max_damaged_files:
        problems.append(
            f"damaged files: {damaged:,}, more than input.max_damaged_files "
            f"({settings.max_damaged_files})"
        )
    for what, counts in stats["read_now"].items():
        # The reject that marks a file's damage answers to the other limit.
        rejected = counts["rejected"] - counts["damaged"]
        total = counts["usable"] + counts["rejected"]
        if rejected > settings.max_rejected * total:
            problems.append(
                f"{rejected:,} of {total:,} {what} were rejected, more than input.max_rejected "
                f"({settings.max_rejected:g})"
            )
    if problems:
        (first,) = Tables(storage, new_rejects(ingest))[REJECTS].slice(0, 1).to_pylist()
        advice = _COLLISIONS.format(stats["new_collisions"]) if stats["new_collisions"] else ""
        raise RejectsError(
            f"{'; '.join(problems)}. Nothing was published.\n{advice}"
            f"The first is {first['file']} at {first['position']}: {first['reason']}\n"
            f"List them with: corpusmill rejects {storage.location} --last-run"
        )


def check_repair(lost: list[str], last: Manifest, ingest: Manifest) -> None:
    """Refuse a repair that loses originals of revisits, whose texts are in no input file."""
    before, now = (each.output.stats["skipped"].get(UNRESOLVED, 0) for each in (last, ingest))
    if now > before:
        raise RejectsError(
            f"the originals of {now - before:,} revisits were only in the damaged files, such as "
            f"{lost[0]}. Nothing was published. Restore those files or the archives "
            "that were pruned, or give up these pages with --allow-shrink."
        )


def check_shrinking(settings: RefreshSettings, last: Manifest, ingest: Manifest) -> None:
    """Refuse a run that loses too much. Documents deleted on request do not count."""
    before, now = last.output.stats, ingest.output.stats
    documents = before["records"]["kept"], now["records"]["kept"] + now["deleted_on_request"]
    links = before["edges"], now["edges"]
    cause = "Is an input missing or not mounted?"
    _refuse_loss(settings, "documents", *documents, cause)
    _refuse_loss(settings, "links in edge files", *links, cause)


def check_filtered_shrinking(
    settings: RefreshSettings, before: Mapping[str, Manifest], now: Mapping[str, Manifest]
) -> None:
    """Refuse a run after which the same filters keep far less, as when pages became error pages."""
    had, counts = document_counts(before)["documents"], document_counts(now)
    has = counts["documents"] + now["ingest"].output.stats["deleted_on_request"]
    rules = ", ".join(list(counts["dropped"])[:3]) or "no rule"
    _refuse_loss(settings, "kept documents", had, has, f"The filters drop most by {rules}.")


def _refuse_loss(settings: RefreshSettings, what: str, had: int, has: int, cause: str) -> None:
    if had - has > settings.max_shrink * had:
        raise RejectsError(
            f"{had - has:,} of {had:,} {what} would go, more than refresh.max_shrink "
            f"({settings.max_shrink:g}). Nothing was published. {cause} "
            "If this is meant, run once with --allow-shrink."
        )
