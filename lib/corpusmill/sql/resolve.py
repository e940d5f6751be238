"""From the name of a view to its SQL, and the stored tables that it selects from."""

from dataclasses import dataclass

from corpusmill.corpus.fields.reader import with_catalog
from corpusmill.errors import CorpusmillError, InputError
from corpusmill.ingest.root_status import require_text_for
from corpusmill.pipeline.catalog import known_tables, known_views, require_plugins
from corpusmill.pipeline.views import Decoded, tables_in
from corpusmill.store.reader import StoredTable
from corpusmill.store.snapshot import Snapshot


@dataclass(frozen=True)
class ResolvedView:
    stage: str
    sql: str
    tables: dict[str, StoredTable | Decoded]
    """The tables as the view's own stage saw them."""


def resolve(snapshot: Snapshot, name: str) -> ResolvedView:
    """For a view that is not built, the error says how to get it."""
    view = known_views(snapshot).get(name) or known_views().get(name)
    if view is None:
        require_plugins(snapshot, "stages")
        raise InputError(f"there is no view {name!r}. Choose from: {', '.join(known_views())}")
    require_text_for(snapshot, view.stage)
    tables = snapshot.tables_with(view.stage)
    sql = view.sql if isinstance(view.sql, str) else view.sql(snapshot)
    if view.decode:
        return ResolvedView(view.stage, sql, dict.fromkeys(tables_in(sql), view.decode(tables)))
    known = known_tables(snapshot)
    if unknown := set(tables_in(sql)) - known.keys():
        raise CorpusmillError(f"the view {name} selects from {min(unknown)}, which is no table")
    stored = {t: with_catalog(tables[known[t]], snapshot, view.stage) for t in tables_in(sql)}
    return ResolvedView(view.stage, sql, dict(stored))
