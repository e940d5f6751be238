"""Checks of the place of a root, which find in seconds what would fail a run in the night."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from corpusmill.errors import CorpusmillError
from corpusmill.io.locations import bucket_and_key
from corpusmill.io.objects.credentials import credentials_for
from corpusmill.io.objects.retries import retrying
from corpusmill.store.runs import new_run_id
from corpusmill.store.storage import Storage

_CONTENT = b"corpusmill doctor"


class ExpiringCredentials(CorpusmillError):
    """The credentials will expire. They work for now, so other checks can go on."""


def probes(storage: Storage) -> dict[str, Callable[[], str]]:
    """Checks by name, in order. Each gives a line of detail, or raises CorpusmillError.

    Each stands alone and removes what it has made. What a kill leaves behind is `gc`'s to remove.
    """
    checks = {} if storage.is_local else {"credentials": _credentials, "endpoint": _endpoint}
    checks |= {"list": _list, "write": _write, "read": _read, "delete": _delete}
    checks["atomic create"] = _atomic_create
    return {name: partial(_run, check, storage) for name, check in checks.items()}


def _run(check: Callable[[Storage], str], storage: Storage) -> str:
    try:
        return check(storage)
    except OSError as error:
        raise CorpusmillError(f"{storage.location}: {error}") from None


def _credentials(storage: Storage) -> str:
    scheme = storage.location.partition("://")[0]
    credentials = retrying(partial(credentials_for, scheme), "credentials")
    source = credentials.source
    if source is None:
        raise CorpusmillError(
            f"no credentials were found, so only public buckets can be read. {credentials.places}"
        )
    retrying(credentials.current, "credentials")
    if source.expires and not source.is_renewed:
        raise ExpiringCredentials(
            f"the credentials from {source.name} have a session token, which nothing renews, so "
            "a run fails when it expires. Use a role, or a profile that assumes one."
        )
    return f"from {source.name}; {'renewed in time' if source.expires else 'they do not expire'}"


def _endpoint(storage: Storage) -> str:
    bucket, key = bucket_and_key(storage.location, storage.endpoint)
    with suppress(PermissionError):  # a refusal is an answer, and for the other checks to report
        bucket.has_keys_below(key)
    endpoint, region = retrying(bucket.address, bucket.location)
    return f"{endpoint}, region {region}" if region else endpoint


def _list(storage: Storage) -> str:
    if storage.is_file():
        raise CorpusmillError(f"{storage.location} is a file. A root is a folder.")
    count = len(storage.names(""))
    return f"{count:,} {'entry' if count == 1 else 'entries'}" if count else "nothing is there yet"


def _write(storage: Storage) -> str:
    with trial_name(storage) as name:
        storage.overwrite(name, _CONTENT)
    return "a file was written"


def _read(storage: Storage) -> str:
    with trial_name(storage) as name:
        storage.overwrite(name, _CONTENT)
        listed = [file.name for file in storage.files(name.rpartition("/")[0])]
        with storage.reading(name) as read:
            if read((1, 5)).to_pybytes() != _CONTENT[1:5] or listed != [name]:
                raise CorpusmillError(
                    f"{storage.location} does not list and give back at once what was written. "
                    "Keep the root on a store that is strongly consistent."
                )
    return "a new file is listed and read back"


def _delete(storage: Storage) -> str:
    with trial_name(storage) as name:
        storage.overwrite(name, _CONTENT)
        try:
            storage.delete(name)
        except OSError as error:
            raise CorpusmillError(
                f"every run must delete, and {storage.location}/{name} stays: {error}"
            ) from None
        if storage.sizes([name]) != [None]:
            raise CorpusmillError(f"{storage.location}/{name} is still there after its deletion")
    return "a file was deleted"


def _atomic_create(storage: Storage) -> str:
    means = "hard links" if storage.is_local else "conditional puts"
    with trial_name(storage) as name:
        storage.overwrite(name, _CONTENT)
        try:
            is_sound = not storage.create(name, b"another") and storage.create(f"{name}-2", b"")
            problem = "" if is_sound else "are not honoured"
        except OSError as error:
            problem = f"fail ({error})"
    if problem:
        raise CorpusmillError(
            f"{means} in {storage.location} {problem}. They decide which of two writers "
            "publishes. Keep the root in a place that has them."
        )
    return f"by {means}"


@contextmanager
def trial_name(storage: Storage) -> Iterator[str]:
    """The name of a file in a scratch folder, which goes with every folder that was made for it."""
    folder = f"scratch/{new_run_id()}"
    parents = Path(storage.location, folder, "probe").parents if storage.is_local else ()
    new_parents = [parent for parent in parents if not os.path.lexists(parent)]
    try:
        yield f"{folder}/probe"
    finally:
        # By name, since the right to list may be the one that is missing.
        for name in ("probe", "probe-2"):
            with suppress(OSError):
                storage.delete(f"{folder}/{name}")
        for parent in new_parents:
            with suppress(OSError):  # a run may have begun to use it
                parent.rmdir()
