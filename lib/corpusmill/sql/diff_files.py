"""The changes between two snapshots as a file: one JSON object, or a line for each id."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from corpusmill.io.exports import ExportFormat

KINDS = ("added", "changed", "removed")

Changes = Iterator[tuple[str, str]]
"""Kinds with ids, in the order of KINDS."""


def changes_format(changes: Changes, location: str, counts: Counter[str]) -> ExportFormat:
    """Writing adds to `counts`."""

    def counted() -> Changes:
        for kind, id in changes:
            counts[kind] += 1
            yield kind, id

    def write(path: Path) -> None:
        as_text = _lines if location.lower().endswith((".jsonl", ".ndjson")) else _object
        with path.open("w", encoding="utf-8") as file:
            file.writelines(as_text(counted()))

    return ExportFormat("diff", write, _is_export)


def _lines(changes: Changes) -> Iterator[str]:
    return (f'{{"change": "{kind}", "id": {json.dumps(id)}}}\n' for kind, id in changes)


def _object(changes: Changes) -> Iterator[str]:
    change = next(changes, None)
    for kind in KINDS:
        yield f'{{"{kind}": [' if kind == KINDS[0] else f'\n], "{kind}": ['
        separator = "\n"
        while change and change[0] == kind:
            yield separator + json.dumps(change[1])
            separator, change = ",\n", next(changes, None)
    yield "\n]}\n"


def _is_export(file: pa.NativeFile) -> bool:
    starts = [f'{{"change": "{kind}", "id": ' for kind in KINDS] + [f'{{"{KINDS[0]}": [\n']
    return file.read(64).startswith(tuple(map(str.encode, starts)))
