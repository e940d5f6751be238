"""The views of word pairs and word vectors."""

from corpusmill.pipeline.views import View, as_stored, named_pairs
from corpusmill.store.snapshot import Snapshot
from corpusmill.vectors.tables import VECTORS


def _word_pairs(table: str, value: str) -> str:
    return named_pairs(table, ("word", "context"), "vocabulary", "id", "word", value)


def _cooccurrence(snapshot: Snapshot) -> str:
    """Weighted counts are stored as whole multiples of a fraction."""
    scale = snapshot.manifest("cooccurrence").output.stats.get("scale", 1)
    return _word_pairs("cooccurrence", "t.count" if scale == 1 else f"t.count / {scale} AS count")


VIEWS = (
    View(
        "cooccurrence",
        "`word`, `context`, and `count` as `ppmi` shows it",
        _cooccurrence,
        "cooccurrence",
    ),
    View("ppmi", "`word`, `context`, `ppmi`", _word_pairs("ppmi", "t.ppmi"), "ppmi"),
    *(as_stored(table.name, "`word`, `rank`, `vector`", stage) for stage, table in VECTORS.items()),
)
