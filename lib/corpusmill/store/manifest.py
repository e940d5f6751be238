"""What a stage, or one part of a stage, has written. Readers trust this and never list files."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field

from corpusmill.store.records import Json, create_record, fingerprint, read_record, require_record
from corpusmill.store.storage import Storage
from corpusmill.store.table import DataFile


@dataclass(frozen=True)
class Output:
    """Files, a few statistics about them, and warnings for the user."""

    files: list[DataFile]
    stats: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def from_json(cls, record: Json) -> "Output":
        files = [DataFile.from_json(file) for file in record["files"]]
        return cls(files, record["stats"], record["warnings"])


def files_of(outputs: Iterable[Output]) -> list[DataFile]:
    """Join the files of several tasks, in order."""
    return [file for output in outputs for file in output.files]


def total_of(outputs: Iterable[Output], name: str) -> int:
    return sum(output.stats[name] for output in outputs)


def content_fingerprint(files: Iterable[DataFile]) -> str:
    """Equal for files that hold the same bytes, whichever attempt wrote them."""
    return fingerprint([(file.table, file.part, file.checksum) for file in files])


@dataclass(frozen=True)
class Manifest:
    """One build of a stage. `cache_key` holds everything that its result depends on."""

    stage: str
    cache_key: Json
    output: Output
    seconds: float
    name: str = field(default="", compare=False)
    """Its record in the root, once it is committed."""

    @classmethod
    def load(cls, storage: Storage, name: str) -> "Manifest":
        record = require_record(storage, name)
        output = Output.from_json(record["output"])
        return cls(record["stage"], record["recipe"], output, record["seconds"], name)

    def commit(self, storage: Storage) -> "Manifest":
        """Returns the manifest that has the name, which a racing writer may have written."""
        name, _ = _look_up(storage, "stages", self.stage, self.cache_key)
        record = {"stage": self.stage, "recipe": self.cache_key, "output": asdict(self.output)}
        create_record(storage, name, record | {"seconds": self.seconds})
        return Manifest.load(storage, name)


def missing_files(storage: Storage, output: Output) -> list[DataFile]:
    """Those that are not there at their size. Their bytes are checked when they are read."""
    sizes = storage.sizes([file.path for file in output.files])
    return [file for file, size in zip(output.files, sizes, strict=True) if size != file.size_bytes]


def is_intact(storage: Storage, output: Output) -> bool:
    return not missing_files(storage, output)


def _look_up(
    storage: Storage, folder: str, stage: str, cache_key: Json
) -> tuple[str, Output | None]:
    """The first name for the key that is free or whose files are intact, and what it holds."""
    attempt = 0
    while True:
        name = f"{folder}/{stage}/{fingerprint(cache_key)}-{attempt}.json"
        record = read_record(storage, name)
        output = None if record is None else Output.from_json(record["output"])
        if output is None or is_intact(storage, output):
            return name, output
        attempt += 1


def find_manifest(storage: Storage, stage: str, cache_key: Json) -> Manifest | None:
    name, output = _look_up(storage, "stages", stage, cache_key)
    return None if output is None else Manifest.load(storage, name)


def find_part(storage: Storage, stage: str, cache_key: Json) -> Output | None:
    return _look_up(storage, "parts", stage, cache_key)[1]


def reuse_part(storage: Storage, stage: str, cache_key: Json, make: Callable[[], Output]) -> Output:
    """The part with this cache key: one that an earlier run or attempt committed, or a new one."""
    name, output = _look_up(storage, "parts", stage, cache_key)
    if output is None:
        create_record(storage, name, {"output": asdict(make())})
        output = Output.from_json(require_record(storage, name)["output"])
    return output
