"""The views of documents, duplicates and rejects."""

from corpusmill.corpus.fields.catalog import fields_of, view_columns
from corpusmill.corpus.views import only_kept
from corpusmill.pipeline.views import View, as_stored
from corpusmill.store.snapshot import Snapshot


def _documents(snapshot: Snapshot) -> str:
    """The columns are those of this snapshot, since its fields add some."""
    columns = ", ".join(f"d.`{name}`" for name in view_columns(fields_of(snapshot)))
    return f"SELECT {columns} FROM {{documents}} d {only_kept('d')}"


VIEWS = (
    View(
        "documents",
        "`id`, `title`, `text`, `url`, `date`, `language`, `language_score` and the other fields",
        _documents,
        "ingest",
    ),
    as_stored(
        "duplicates",
        "`id`, `representative`, `reason`, `file`, `position`",
        "ingest",
        "id, representative, reason, file, position",
    ),
    as_stored("rejects", "As stored", "ingest"),
)
