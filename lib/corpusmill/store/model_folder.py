"""A model that stands outside a root: a folder of tables, and one record that lists them."""

from dataclasses import dataclass

from corpusmill.errors import ConflictError
from corpusmill.io.outputs import failures_of_writing
from corpusmill.store.checksums import stored_paths
from corpusmill.store.delivery import RunTasks, deliver_files
from corpusmill.store.manifest import Output
from corpusmill.store.records import Json, create_record, read_entry_record
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables


@dataclass(frozen=True)
class StoredModel:
    tables: Tables
    metadata: Json
    text: Json
    """The `text` settings by which raw text is cut for it, unless its metadata says."""


@dataclass(frozen=True)
class ModelFolder:
    """One kind of model, known by the name of its record."""

    record_name: str

    def read(self, folder: Storage) -> StoredModel | None:
        """The model in the folder, or None if it has none of this kind."""
        record = None if folder.is_file() else read_entry_record(folder, self.record_name)
        if record is None:
            return None
        output = Output.from_json(record)
        tables = Tables(folder, tuple(output.files))
        return StoredModel(tables, output.stats, record.get("text", {}))

    def publish(
        self,
        work: Storage,
        folder: Storage,
        output: Output,
        run_tasks: RunTasks,
        text: Json | None = None,
    ) -> None:
        """Move the tables out of `work`. The record comes last, and makes the folder a model."""
        record = output.as_json() if text is None else output.as_json() | {"text": text}
        with failures_of_writing(folder.location):
            paths = [path for file in output.files for path in stored_paths(file)]
            deliver_files(work, folder, {path: path for path in paths}, run_tasks)
            if not create_record(folder, self.record_name, record):
                raise ConflictError(f"another job has written a model to {folder.location} first")
