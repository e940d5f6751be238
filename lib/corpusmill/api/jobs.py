"""What the Spark jobs share that write a folder of their own and not a root."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from corpusmill.api.arguments import Location, locations
from corpusmill.api.asking import Corpus
from corpusmill.api.building import build, check_inputs
from corpusmill.catalog import list_rejects
from corpusmill.config import Settings, endpoint_in, flatten, read_config
from corpusmill.errors import CorpusmillError, InputError, RejectsError
from corpusmill.store.layout import MARKER
from corpusmill.store.locations import OBJECT_STORES
from corpusmill.store.records import Json
from corpusmill.store.snapshot import Snapshot
from corpusmill.store.storage import Storage

if TYPE_CHECKING:
    from corpusmill.spark.cluster import Cluster

OUTPUT_FORMATS = ("parquet", "jsonl")
READING = ("input.", "duplicates.", "storage.", "spark.")
_WORK, _REJECTS = ".corpusmill-work", ".rejects.jsonl"

log = logging.getLogger("corpusmill")


def job_settings(
    config: Location | None, settings: Mapping[str, Any] | None, used: tuple[str, ...]
) -> Json:
    """Those that start with one of `used`, checked. A file may well hold others too."""
    given = read_config(config, settings) | flatten(settings or {})
    Settings().changed(given)
    for key in flatten(settings or {}):
        if not key.startswith(used):
            log.warning("%s is ignored here, where only %s apply", key, "*, ".join(used) + "*")
    return {key: value for key, value in given.items() if key.startswith(used)}


def check_output_format(name: str) -> None:
    if name not in OUTPUT_FORMATS:
        raise InputError(f"cannot write {name!r}. Choose from: {', '.join(OUTPUT_FORMATS)}")


def root_among(sources: list[str], endpoint: str | None) -> Snapshot | None:
    if not sources:
        raise InputError("no input: name files, folders, patterns or a root")
    folders = (at for at in sources if "://" not in at or at.startswith(OBJECT_STORES))
    roots = [at for at in folders if Storage(at, endpoint).sizes([MARKER])[0]]
    if roots and len(sources) > 1:
        raise InputError(f"{roots[0]} is a root, which is read without other inputs")
    return Corpus(roots[0], settings={"storage.endpoint": endpoint})._snapshot() if roots else None


class Documents:
    """Those of one root, or of inputs, which are ingested into the work of the output folder."""

    def __init__(
        self,
        inputs: Location | Iterable[Location],
        folder: Storage,
        format: str | None,
        given: Json,
        fields: Sequence[str] = (),
    ) -> None:
        """`fields` are kept as columns, beside those that the settings name."""
        sources, self._folder = locations(inputs), folder
        self._root = self._snapshot = root_among(sources, endpoint_in(given))
        self._own = f"{folder.location}/{_WORK}/root"
        reading = {key: value for key, value in given.items() if key.startswith(READING)}
        reading["input.columns"] = [*Settings().changed(reading).input.columns, *fields]
        self._build = partial(
            build,
            sources,
            self._own,
            format=format,
            settings=reading,
            stages="ingest",
            replace=True,
        )
        if self._root is None:
            check_inputs(sources, self._own, format, reading)
            return
        unused = [key for key in given if key.startswith(("input.", "duplicates."))]
        for name in ["format"] * bool(format) + unused:
            log.warning("%s is ignored here: a root's documents have been read already", name)

    def read(self, spark: Any) -> Snapshot:
        if self._snapshot is None:
            self._build(spark=spark)
            self._snapshot = root_among([self._own], self._folder.endpoint)
        assert self._snapshot is not None
        return self._snapshot

    def keep_rejects(self) -> Json:
        """Returns the counts of records."""
        folder, snapshot = self._folder, self.read(None)
        records = snapshot.manifest("ingest").output.stats["records"]
        if _REJECTS in folder.names(""):  # `rm *` leaves that of an earlier run
            folder.delete(_REJECTS)
        if self._root is None and records["rejected"]:
            with folder.write(_REJECTS) as stream:
                for reject in list_rejects(snapshot.storage, snapshot):
                    stream.write(f"{json.dumps(reject)}\n".encode())
            log.warning("rejected records are listed in %s/%s", folder.location, _REJECTS)
        return records

    def deliver(self, scratch: Storage, names: dict[str, str]) -> Json:
        """Give files in `scratch` their names in the output folder, and mark it complete."""
        records = self.keep_rejects()
        for name, final in names.items():
            scratch.move(name, self._folder, final)
        self._folder.create("_SUCCESS", b"")
        return {"output": self._folder.location, "records": records}


@contextmanager
def job(
    folder: Storage, settings: Settings, spark: Any, java_computes: bool = False
) -> Iterator[tuple["Cluster", Storage]]:
    """Work lies hidden in the folder. It stays only where `corpusmill rejects` has to read it."""
    from corpusmill.spark.preflight import check_executors
    from corpusmill.spark.session import open_cluster

    scratch = replace(folder, location=f"{folder.location}/{_WORK}/{os.urandom(8).hex()}")
    leftover = _WORK
    try:
        try:
            with open_cluster(settings.spark, spark, java_computes) as cluster:
                check_executors(cluster, scratch, what="output")
                yield cluster, scratch
        except RejectsError:
            leftover = scratch.location.removeprefix(f"{folder.location}/")
            raise
        finally:
            folder.delete_folder(leftover)
    except OSError as error:
        raise CorpusmillError(f"cannot write {folder.location}: {error}") from None
