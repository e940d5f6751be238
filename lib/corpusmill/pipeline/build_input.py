"""What a build knows of its input. The first stage, which reads no table, answers for it."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Protocol

from corpusmill.store.manifest import Manifest
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage

if TYPE_CHECKING:
    from corpusmill.pipeline.planner import Plan


class BuildInput(Protocol):
    """The input files of today, compared with those that the root has read."""

    @property
    def base(self) -> Manifest | None:
        """The build of the first stage that this run carries on from."""

    @property
    def is_unchanged(self) -> bool:
        """Whether the base already is the result."""

    @property
    def removes_records(self) -> bool:
        """Whether this run deletes or blocks anything."""

    @property
    def sources(self) -> Json:
        """Where the input lies, as the root will remember it."""

    @property
    def formats(self) -> Collection[str]:
        """The formats of all files that the root will hold."""

    @property
    def notes(self) -> list[str]:
        """What the user should know before the run starts."""

    @property
    def is_sample(self) -> bool:
        """Whether only some of the input is read."""

    def cache_key(self) -> Json:
        """The inputs in the cache key of the first stage."""

    def describe(self) -> str:
        """What has changed, in a few words."""

    def probe(self) -> None:
        """Try the first records, so that a slip is found before Spark starts."""

    def lacks(self, needs: Collection[str], read: Manifest | None) -> str:
        """Why a stage with these `needs` has nothing to do, or else an empty string."""

    def check(self, read: Manifest) -> None:
        """Raise if what the first stage has read must not be published."""

    def check_filtered(self, built: Mapping[str, Manifest]) -> None:
        """Raise if what a stage has just hidden must not be published."""

    def summary(self, built: Mapping[str, Manifest]) -> Json:
        """What the result of a build says of its input."""

    def run_record(self, read: Manifest | None) -> Json:
        """What the record of a run says of the input, also after a failure."""

    def space_needed(self, plan: "Plan", stale: list[str]) -> dict[str, Json]:
        """The bytes of output and of scratch for each stage that a sample can tell of."""

    def in_scratch(self, scratch: Storage, most_bytes: int) -> "BuildInput":
        """This input for a run in an empty root, or a sample of it if it has more bytes."""
