"""The documents that a job reads: those of one root, or of files, which it ingests first."""

import json
import logging
from collections.abc import Sequence

from corpusmill.corpus.kept import counts_of
from corpusmill.engine.executor import Executor
from corpusmill.errors import InputError
from corpusmill.ingest.root_status import list_rejects
from corpusmill.io.locations import OBJECT_STORES
from corpusmill.pipeline.context import StageContext
from corpusmill.pipeline.job_output import deliver_shards
from corpusmill.pipeline.options import BuildOptions
from corpusmill.pipeline.settings import endpoint_in
from corpusmill.store.blocklist import Blocklist, load_blocklist
from corpusmill.store.layout import MARKER, WORK_FOLDER
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json, fingerprint
from corpusmill.store.snapshot import Snapshot, latest_snapshot
from corpusmill.store.storage import Storage, storage_at

READING = ("input.", "duplicates.", "storage.", "spark.")
"""The starts of the settings that apply to reading a job's input."""

_REJECTS = ".rejects.jsonl"

log = logging.getLogger("corpusmill")


def root_among(sources: list[str], endpoint: str | None) -> tuple[Snapshot, Blocklist] | None:
    """If the sources are one root, its latest snapshot without what is blocked, and the blocks."""
    from corpusmill.ingest.takedown.masks import BlockMask

    if not sources:
        raise InputError("no input: name files, folders, patterns or a root")
    folders = (at for at in sources if "://" not in at or at.startswith(OBJECT_STORES))
    roots = [at for at in folders if storage_at(at, endpoint).sizes([MARKER])[0]]
    if not roots:
        return None
    root = roots[0]
    if len(sources) > 1:
        raise InputError(f"{root} is a root, which is read without other inputs")
    snapshot = latest_snapshot(storage_at(root, endpoint))
    if snapshot is None:
        raise InputError(f"nothing is published in {root}. See why: corpusmill status {root}")
    blocklist = load_blocklist(snapshot.storage)
    return BlockMask.over(snapshot, blocklist), blocklist


class JobInput:
    """Files go into a root in the work folder of `output`, where a rerun finds them again."""

    def __init__(
        self,
        sources: list[str],
        output: Storage,
        format: str | None,
        given: Json,
        fields: Sequence[str] = (),
    ) -> None:
        """If `fields` are given, only those are kept, as they are spelled."""
        from corpusmill.ingest.open_input import open_input
        from corpusmill.pipeline.planner import checked_plan
        from corpusmill.pipeline.resolve import resolve

        self.output, self.work = output, output.within(WORK_FOLDER)
        self.roots: list[Storage] = []
        """The one that it reads, if any."""
        self.config: Json = {}
        """For the job's cache key, so that a rerun writes nothing that has been blocked since."""
        self._snapshot: Snapshot | None = None
        if root := root_among(sources, endpoint_in(given)):
            self._snapshot, blocklist = root
            self.roots, self.config = [blocklist.storage], {"blocks": blocklist.version}
            ignored = [key for key in given if key.startswith(("input.", "duplicates."))]
            for name in ["format", *ignored] if format else ignored:
                log.warning("%s is ignored here: a root's documents have been read already", name)
            return
        reading = {key: value for key, value in given.items() if key.startswith(READING)}
        if fields:
            reading |= {"input.columns": list(fields), "input.typed": False}
        # A root remembers how it was read, so a rerun with other options needs another.
        shaping = {key: reading[key] for key in reading if not key.startswith("spark.")}
        name = fingerprint([sources, format, repr(sorted(shaping.items()))])[:8]
        options = BuildOptions(
            root=self.work.within(f"root-{name}").location,
            inputs=sources,
            format=format,
            settings=[reading],
            stages=["ingest"],
            replace=True,
        )
        self._build = resolve(options, open_input)
        checked_plan(self._build)  # bad input is refused before Spark starts

    def read(self, executor: Executor) -> Snapshot:
        from corpusmill.pipeline.build import run_build

        if self._snapshot is None:
            run_build(self._build, executor)
            self._snapshot = latest_snapshot(self._build.storage)
        assert self._snapshot is not None
        return self._snapshot

    def keep_rejects(self) -> Json:
        """After `read`, list the rejects in the output folder. Returns the counts of records."""
        folder, snapshot = self.output, self._snapshot
        assert snapshot is not None
        records = counts_of(snapshot)["records"]
        if _REJECTS in folder.names(""):  # `rm *` leaves that of an earlier run
            folder.delete(_REJECTS)
        if not self.roots and records["rejected"]:
            with folder.write(_REJECTS) as stream:
                for reject in list_rejects(snapshot.storage, snapshot):
                    stream.write(f"{json.dumps(reject)}\n".encode())
            log.warning("rejected records are listed in %s/%s", folder.location, _REJECTS)
        return records

    def deliver(self, context: StageContext, outputs: list[Output], extension: str) -> Json:
        records = self.keep_rejects()
        deliver_shards(context, self.output, outputs, extension)
        self.output.create("_SUCCESS", b"")
        return {"output": self.output.location, "records": records}
