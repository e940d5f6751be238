"""Moving the files of a job out of its work folder, so that an interruption can be undone.

An object store cannot rename. There tasks upload each file again under its final name, and the
work folder keeps its own until the job has ended.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from corpusmill.store.concurrency import read_each
from corpusmill.store.records import read_record, replace_record
from corpusmill.store.storage import ObjectStorage, Storage

RunTasks = Callable[[Callable[[Any], None], Sequence[Any]], object]
"""An executor's `map`."""

_RECORD = "delivery.json"


def deliver_files(
    work: Storage, folder: Storage, names: dict[str, str], run_tasks: RunTasks
) -> None:
    """`names` has, for each file in `work`, its name in the folder that holds `work`."""
    replace_record(work, _RECORD, {"names": names})
    if isinstance(work, ObjectStorage):
        run_tasks(partial(_upload, work, folder), list(names.items()))
    else:
        for name, final_name in names.items():
            work.move(name, folder, final_name)


def _upload(work: ObjectStorage, folder: Storage, names: tuple[str, str]) -> None:
    name, final_name = names
    work.upload_again(name, folder, final_name)


def partly_delivered(work: Storage) -> set[str]:
    """The entries of the output folder that an interrupted delivery may have made."""
    return {name.partition("/")[0] for name in _names(work).values()}


def undo_delivery(work: Storage, folder: Storage) -> None:
    """Take back the files of an interrupted delivery. The caller holds the lease of `work`."""
    names = _names(work)
    if not names:
        return
    if work.is_local:
        _move_back(work, folder, names)
    else:
        read_each(folder, folder.delete, names.values())
    work.delete(_RECORD)


def _move_back(work: Storage, folder: Storage, names: dict[str, str]) -> None:
    sizes = folder.sizes(list(names.values()))
    for (name, final_name), size in zip(names.items(), sizes, strict=True):
        if size is not None:
            folder.move(final_name, work, name)
    for entry in partly_delivered(work) & set(folder.names("")):
        if not folder.files(entry):
            folder.delete_folder(entry)


def _names(work: Storage) -> dict[str, str]:
    record = read_record(work, _RECORD)
    return record["names"] if record else {}
