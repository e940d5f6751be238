"""Moving the files of a job out of its work folder, so that an interruption can be undone."""

from corpusmill.store.records import read_record, replace_record
from corpusmill.store.storage import Storage

_RECORD = "delivery.json"


def deliver_files(work: Storage, folder: Storage, names: dict[str, str]) -> None:
    """`names` has, for each file in `work`, its name in the folder that holds `work`."""
    replace_record(work, _RECORD, {"names": names})
    for name, final_name in names.items():
        work.move(name, folder, final_name)


def partly_delivered(work: Storage) -> set[str]:
    """The entries of the output folder that an interrupted delivery may have made."""
    return {name.partition("/")[0] for name in _names(work).values()}


def undo_delivery(work: Storage, folder: Storage) -> None:
    """Take back the files of an interrupted delivery. The caller holds the lease of `work`."""
    names = _names(work)
    if not names:
        return
    for (name, final_name), size in zip(
        names.items(), folder.sizes([*names.values()]), strict=True
    ):
        if size is not None:
            folder.move(final_name, work, name)
    for entry in partly_delivered(work) & set(folder.names("")):
        if not folder.files(entry):
            folder.delete_folder(entry)
    work.delete(_RECORD)


def _names(work: Storage) -> dict[str, str]:
    record = read_record(work, _RECORD)
    return record["names"] if record else {}
