"""What a stage, or one part of a stage, has written. Readers trust this and never list files."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field

from corpusmill.store.records import Json, commit_record, fingerprint, read_record
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


@dataclass(frozen=True)
class Output:
    """Files and a few figures about them."""

    files: list[DataFile]
    stats: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, record: Json) -> "Output":
        files = [DataFile.from_json(file) for file in record["files"]]
        return cls(files, record["stats"], record["warnings"])


def files_of(outputs: Iterable[Output]) -> list[DataFile]:
    return [file for output in outputs for file in output.files]


def total_of(outputs: Iterable[Output], figure: str) -> int:
    return sum(output.stats[figure] for output in outputs)


def content_fingerprint(files: Iterable[DataFile]) -> str:
    """Equal for files that hold the same bytes, whichever attempt wrote them."""
    return fingerprint([(file.table, file.part, file.checksum) for file in files])


@dataclass(frozen=True)
class Manifest:
    """One build of a stage. `recipe` holds everything that its result depends on."""

    stage: str
    recipe: Json
    output: Output
    seconds: float

    @property
    def name(self) -> str:
        return manifest_name(self.stage, self.recipe)

    @classmethod
    def from_json(cls, record: Json) -> "Manifest":
        output = Output.from_json(record["output"])
        return cls(record["stage"], record["recipe"], output, record["seconds"])

    def commit(self, storage: Storage) -> "Manifest":
        return Manifest.from_json(commit_record(storage, self.name, asdict(self)))


def manifest_name(stage: str, recipe: Json) -> str:
    return f"stages/{stage}/{fingerprint(recipe)}.json"


def find_manifest(storage: Storage, stage: str, recipe: Json) -> Manifest | None:
    record = read_record(storage, manifest_name(stage, recipe))
    return None if record is None else Manifest.from_json(record)


def reuse_part(storage: Storage, stage: str, recipe: Json, make: Callable[[], Output]) -> Output:
    """The part with this recipe: one that an earlier run or attempt committed, or a new one."""
    name = f"parts/{stage}/{fingerprint(recipe)}.json"
    record = read_record(storage, name) or commit_record(storage, name, asdict(make()))
    return Output.from_json(record)
