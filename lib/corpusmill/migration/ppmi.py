"""Format 1 stored PPMI twice, by word and by context. Its counts give the tables of today."""

from contextlib import suppress
from dataclasses import replace

from corpusmill.engine.inline_executor import InlineExecutor
from corpusmill.errors import CorpusmillError
from corpusmill.store.manifest import Manifest, find_manifest
from corpusmill.store.records import Json
from corpusmill.store.storage import Storage
from corpusmill.store.table_set import Tables
from corpusmill.vectors.ppmi_writer import write_ppmi
from corpusmill.vectors.settings import PpmiSettings
from corpusmill.vectors.tables import COOCCURRENCE, PPMI

_BUDGET_BYTES = 512 << 20


def reweighed(
    storage: Storage, counts: Manifest | None, ppmi: Manifest | None, svd: Manifest | None
) -> dict[str, str]:
    """The new names of the manifests of `ppmi` and `svd`, each if it was built from the one before.

    The vectors stay as they are. Where counts are damaged nothing changes, and `ppmi` is stale.
    """
    names = {}
    if counts and ppmi and _was_built_from(ppmi, counts, COOCCURRENCE.name):
        with suppress(CorpusmillError):  # the survey has listed a file that is damaged
            current = _current_ppmi(storage, counts, ppmi)
            names[ppmi.name] = current.name
            if svd and _was_built_from(svd, ppmi, PPMI.name):
                inputs = dict(svd.cache_key["inputs"])
                inputs[PPMI.name] = current.output.listing.fingerprint(PPMI.name)
                del inputs["ppmi_by_context"]
                rekeyed = replace(svd, cache_key=svd.cache_key | {"inputs": inputs})
                names[svd.name] = rekeyed.commit(storage).name
    return names


def _current_ppmi(storage: Storage, counts: Manifest, ppmi: Manifest) -> Manifest:
    """Snapshots that share a build of the stage share the work."""
    cache_key = ppmi.cache_key | {"version": 2}
    if found := find_manifest(storage, ppmi.stage, cache_key):
        return found
    section: Json = {k.removeprefix("ppmi."): v for k, v in cache_key["settings"].items()}
    tables, scale = Tables(storage, tuple(counts.output.files)), counts.output.stats["scale"]
    output = write_ppmi(InlineExecutor(_BUDGET_BYTES), tables, PpmiSettings(**section), scale)
    return replace(ppmi, cache_key=cache_key, output=output).commit(storage)


def _was_built_from(later: Manifest, earlier: Manifest, table: str) -> bool:
    return later.cache_key["inputs"][table] == earlier.output.listing.fingerprint(table)
