"""What a refresh did."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from corpusmill.api.arguments import Location
from corpusmill.api.asking import Corpus
from corpusmill.store.locations import absolute
from corpusmill.store.snapshot import load_snapshot


def diff(
    root: Location,
    from_snapshot: int | None = None,
    to_snapshot: int | None = None,
    *,
    output: Location | None = None,
    settings: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """The sorted ids that were `added`, `changed` and `removed` between two snapshots.

    By default these are the latest and the one before it. Snapshot 0 is the empty root. With
    `output` the ids go to that file, a line for each if it ends in .jsonl, and their counts are
    returned. Nothing here starts Java.
    """
    from corpusmill.export.changes import KINDS, changes_format
    from corpusmill.export.output import write_export
    from corpusmill.views.changes import changes

    corpus = Corpus(root, snapshot=to_snapshot, settings=settings)
    later = corpus._snapshot()
    number = later.number - 1 if from_snapshot is None else from_snapshot
    earlier = load_snapshot(later.storage, number) if number else None
    found = changes(earlier, later)
    if output is None:
        ids: dict[str, list[str]] = {kind: [] for kind in KINDS}
        for kind, id in found:
            ids[kind].append(id)
        return ids
    location, counts = absolute(output), Counter[str]()
    write_export(changes_format(found, location, counts), location, corpus._endpoint())
    return {"output": location} | {kind: counts[kind] for kind in KINDS}
